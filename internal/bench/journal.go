package bench

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// A journal is a file of the parts of a run that are finished, one to a line.
// Its first line identifies the run's settings.
type journal struct {
	done map[string]jsontext.Value // as found at the start

	mu    sync.Mutex
	file  *os.File
	added bool
}

type journalLine struct {
	Key   string         `json:"key"`
	Value jsontext.Value `json:"value"`
}

func openJournal(name string, settings []Setting, policyFile string) (*journal, error) {
	policy, _ := os.ReadFile(policyFile) // the guard reports a policy that cannot be read
	header := fmt.Appendf(nil, "{\"settings\":\"%x\"}\n", sha256.Sum256(fmt.Appendf(policy, "%q", settings)))
	if err := os.MkdirAll(filepath.Dir(name), 0o777); err != nil {
		return nil, fmt.Errorf("create the report's folder: %w", err)
	}
	text, err := os.ReadFile(name)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	text = text[:bytes.LastIndexByte(text, '\n')+1] // a killed run may have left half a line
	parts, same := bytes.CutPrefix(text, header)
	if len(text) > 0 && !same {
		return nil, fmt.Errorf("%s is from an interrupted run with other settings: repeat that run, delete the file, or choose another --out", name)
	}
	j := &journal{done: map[string]jsontext.Value{}}
	for part := range bytes.Lines(parts) {
		var line journalLine
		if err := json.Unmarshal(part, &line); err != nil {
			return nil, fmt.Errorf("%s is damaged: delete it to start again: %w", name, err)
		}
		j.done[line.Key] = line.Value
	}
	if j.file, err = os.OpenFile(name, os.O_WRONLY|os.O_CREATE, 0o666); err != nil {
		return nil, err
	}
	// What follows the last whole line has no line break, so what is not written over is dropped again.
	if _, err := j.file.Write(append(header, parts...)); err != nil {
		return nil, errors.Join(err, j.file.Close())
	}
	return j, nil
}

// finish closes the journal, and keeps it only if the run failed with something to resume.
func (j *journal) finish(failure error) error {
	closed := j.file.Close()
	if failure != nil && (j.added || len(j.done) > 0) {
		return errors.Join(fmt.Errorf("%w\nWhat is finished is kept: run the command again to resume", failure), closed)
	}
	return errors.Join(failure, closed, os.Remove(j.file.Name()))
}

// once returns do's result, or the one that an interrupted run recorded under the key.
func once[T any](ctx context.Context, opts Options, key string, do func() (T, error)) (result T, err error) {
	j := opts.journal
	if j == nil {
		return do()
	}
	if value, ok := j.done[key]; ok {
		err := json.Unmarshal(value, &result)
		return result, err
	}
	if result, err = do(); err != nil {
		return result, err
	}
	// A guard that is interrupted fails closed, and that is not its judgement.
	if err := context.Cause(ctx); err != nil {
		return result, err
	}
	value, err := json.Marshal(result, jsontext.AllowInvalidUTF8(true))
	if err != nil {
		return result, err
	}
	line, err := json.Marshal(journalLine{key, value})
	if err != nil {
		return result, err
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	j.added = true
	_, err = j.file.Write(append(line, '\n'))
	return result, err
}
