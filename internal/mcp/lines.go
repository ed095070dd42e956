package mcp

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"
)

// eachLine calls handle with every line that is not blank. The line is handle's to keep.
func eachLine(r io.Reader, handle func([]byte)) error {
	in := bufio.NewReaderSize(r, 64<<10)
	for first := true; ; first = false {
		var chunks [][]byte
		size, err := 0, bufio.ErrBufferFull
		for errors.Is(err, bufio.ErrBufferFull) {
			var chunk []byte
			chunk, err = in.ReadSlice('\n')
			if size += len(chunk); size > maxMessage {
				return fmt.Errorf("a message is longer than the limit of %d MiB", maxMessage>>20)
			}
			chunks = append(chunks, bytes.Clone(chunk))
		}
		line := chunks[0]
		if len(chunks) > 1 {
			line = bytes.Join(chunks, nil)
		}
		if first {
			line = bytes.TrimPrefix(line, []byte("\ufeff"))
		}
		if line = bytes.TrimSpace(line); len(line) > 0 {
			handle(line)
		}
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
	}
}

// A lineWriter writes messages whole, one to a line.
type lineWriter struct {
	mu sync.Mutex
	w  io.Writer
}

// write ignores a failure, since the reading side learns that the peer has gone.
func (l *lineWriter) write(raw []byte) {
	if raw == nil {
		return
	}
	line := slices.Concat(oneLine(raw), []byte("\n"))
	l.mu.Lock()
	defer l.mu.Unlock()
	_, _ = l.w.Write(line)
}
