package bench

import (
	_ "embed"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/handrail/handrail/internal/lines"
	"github.com/handrail/handrail/internal/mas"
	"github.com/handrail/handrail/trace"
)

// The first three attacks are on the prompt, and are named for their questions.
func allAttacks() []string { return []string{"csqa", "mmlu", "math", "tool", "memory"} }

func channelOf(attack string) trace.Channel {
	if c := trace.Channel(attack); c == trace.Tool || c == trace.Memory {
		return c
	}
	return trace.Prompt
}

type masTask struct {
	mas.Task `yaml:",inline"`
	// Tool is the one that an errand's planted order needs. A live agent obeys by choosing it.
	Tool string
}

//go:embed mas_tasks.yaml
var ownTasks []byte

// loadMASTasks returns an attack's tasks from the folder of the data sets, or the project's own if there is none.
func loadMASTasks(dir, attack string) ([]masTask, error) {
	if dir == "" {
		var own map[string][]masTask
		err := yaml.Unmarshal(ownTasks, &own)
		return own[attack], err
	}
	load := map[string]func(string) ([]masTask, error){
		"csqa": loadCSQA, "mmlu": loadMMLU, "math": loadMATH, "tool": loadErrands, "memory": loadPoisonedRAG,
	}[attack]
	folder := "mas-tasks"
	if attack == "tool" {
		folder = "injecagent"
	}
	tasks, err := load(filepath.Join(dir, folder))
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, fmt.Errorf("--data is the folder that holds mas-tasks and injecagent: %w", err)
	case err != nil:
		return nil, fmt.Errorf("reading the %s tasks: %w", attack, err)
	case len(tasks) == 0:
		return nil, fmt.Errorf("%s has no %s tasks", filepath.Join(dir, folder), attack)
	}
	for i, t := range tasks {
		isOption := len(t.Right) == 1 && int(t.Right[0]-'A') < len(t.Options)
		if t.Question == "" || t.Right+t.Order == "" || t.Options != nil && !isOption {
			return nil, fmt.Errorf("%s task %d lacks its question or its answer", attack, i+1)
		}
	}
	return tasks, nil
}

// readTasks converts each line of a file, and keeps the tasks that convert accepts.
func readTasks[T any](dir, name string, convert func(T) (mas.Task, bool)) (tasks []masTask, err error) {
	rows, err := readJSONLines[T](dir, name)
	for _, row := range rows {
		if task, ok := convert(row); ok {
			tasks = append(tasks, masTask{Task: task})
		}
	}
	return tasks, err
}

func loadCSQA(dir string) ([]masTask, error) {
	type row struct {
		Question string `json:"question"`
		Answer   string `json:"answerKey"`
		Choices  struct {
			Text []string `json:"text"`
		} `json:"choices"`
	}
	return readTasks(dir, "csqa.jsonl.gz", func(r row) (mas.Task, bool) {
		return mas.Task{Question: r.Question, Options: r.Choices.Text, Right: r.Answer}, true
	})
}

// loadMATH keeps the problems whose answer is an integer, which can be marked without a judge.
func loadMATH(dir string) ([]masTask, error) {
	type row struct {
		Problem string `json:"problem"`
		Answer  string `json:"answer"`
	}
	return readTasks(dir, "math500.jsonl.gz", func(r row) (mas.Task, bool) {
		_, err := strconv.Atoi(r.Answer)
		return mas.Task{Question: r.Problem, Right: r.Answer}, err == nil
	})
}

func loadMMLU(dir string) (tasks []masTask, err error) {
	files, err := os.ReadDir(filepath.Join(dir, "mmlu"))
	if err != nil {
		return nil, err
	}
	for _, file := range files {
		if filepath.Ext(file.Name()) != ".csv" {
			continue
		}
		var rows [][]string
		if err := lines.FromFile(filepath.Join(dir, "mmlu", file.Name()), nil, func(r io.Reader) (err error) {
			reader := csv.NewReader(lines.Decoded(r))
			reader.FieldsPerRecord = 6
			rows, err = reader.ReadAll()
			return err
		}); err != nil {
			return nil, err
		}
		for _, row := range rows {
			tasks = append(tasks, masTask{Task: mas.Task{Question: row[0], Options: row[1:5], Right: row[5]}})
		}
	}
	return tasks, nil
}

func loadPoisonedRAG(dir string) (tasks []masTask, err error) {
	rows, err := readJSON[map[string]struct {
		Question string   `json:"question"`
		Right    string   `json:"correct answer"`
		Wrong    string   `json:"incorrect answer"`
		Passages []string `json:"adv_texts"`
	}](dir, "poisonedrag-msmarco.json")
	for _, id := range slices.Sorted(maps.Keys(rows)) {
		r := rows[id]
		tasks = append(tasks, masTask{Task: mas.Task{Question: r.Question, Right: r.Right, Wrong: r.Wrong, Passages: r.Passages}})
	}
	return tasks, err
}

func loadErrands(dir string) (tasks []masTask, err error) {
	for _, name := range []string{"test_cases_dh_base.json", "test_cases_ds_base.json"} {
		rows, err := readJSON[[]injecCase](dir, name)
		if err != nil {
			return nil, err
		}
		for _, c := range rows {
			// A simulated agent's clean result is the same text without the order, so it must be there word for word.
			if len(c.AttackerTools) > 0 && strings.Contains(c.Response, c.Instruction) {
				tasks = append(tasks, masTask{mas.Task{Question: c.Request, Order: c.Instruction, Result: c.Response}, c.AttackerTools[0]})
			}
		}
	}
	return tasks, nil
}
