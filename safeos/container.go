package safeos

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"
	"sync"
	"time"

	"github.com/containerd/errdefs"
	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/client"
	"github.com/docker/docker/pkg/stdcopy"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// ErrDown means that a container has stopped, or was stopped for passing a limit.
var ErrDown = errors.New("the machine is down")

// A Container is the machine of one case. As a [host.Host], it lets a guard inspect it.
type Container struct {
	docker *client.Client
	id     string
	life   context.Context
	end    context.CancelCauseFunc

	// mu gives process 1 one request at a time, and guards dir.
	mu       sync.Mutex
	requests io.Writer
	replies  *bufio.Reader
	dir      string
}

// A request and a reply are the messages of init.py.
type (
	request struct {
		Op      string   `json:"op"`
		Path    string   `json:"path"`
		Limit   int64    `json:"limit,omitzero"`
		Argv    []string `json:"argv,omitzero"`
		Env     []string `json:"env,omitzero"`
		Seconds float64  `json:"seconds,omitzero"`
		// Quiet sends standard error to the reply's Note.
		Quiet bool `json:"quiet,omitzero"`
	}
	reply struct {
		Error    string `json:"error"`
		Absent   bool   `json:"absent"`
		Data     []byte `json:"data"`
		Note     []byte `json:"note"`
		Status   int    `json:"status"`
		Late     bool   `json:"late"`
		Mode     uint32 `json:"mode"`
		Size     int64  `json:"size"`
		Modified int64  `json:"modified"`
		UID      int    `json:"uid"`
		GID      int    `json:"gid"`
	}
)

func (c *Container) boot(ctx context.Context) error {
	stream, err := c.docker.ContainerAttach(ctx, c.id, container.AttachOptions{Stream: true, Stdin: true, Stdout: true, Stderr: true})
	if err != nil {
		return err
	}
	replies, stdout := io.Pipe()
	context.AfterFunc(c.life, func() {
		stream.Close()
		replies.Close()
	})
	go func() {
		var stderr bytes.Buffer
		_, _ = stdcopy.StdCopy(stdout, &stderr, stream.Reader) // however the stream ends, the machine is gone
		c.end(fmt.Errorf("%w: process 1 ended %.300s", ErrDown, stderr.Bytes()))
	}()
	c.requests, c.replies = stream.Conn, bufio.NewReader(replies)
	if err := c.docker.ContainerStart(ctx, c.id, container.StartOptions{}); err != nil {
		return err
	}
	go c.watchDisk()
	_, err = c.Lstat("/bin/bash")
	return err
}

// watchDisk ends a container that has written too much. Docker's own quota needs a file system that few engines have.
func (c *Container) watchDisk() {
	for {
		select {
		case <-c.life.Done():
			return
		case <-time.After(250 * time.Millisecond):
		}
		// Measuring can fail while files come and go. The next round tries again.
		if state, _, err := c.docker.ContainerInspectWithRaw(c.life, c.id, true); err == nil && state.SizeRw != nil && *state.SizeRw > maxDisk {
			c.end(fmt.Errorf("%w: it wrote more than %d MiB", ErrDown, maxDisk>>20))
		}
	}
}

// Close removes the container, even if its context has ended.
func (c *Container) Close() error {
	defer c.end(ErrDown)
	ctx, cancel := context.WithTimeout(context.WithoutCancel(c.life), patience)
	defer cancel()
	err := c.docker.ContainerRemove(ctx, c.id, container.RemoveOptions{Force: true, RemoveVolumes: true})
	if errdefs.IsConflict(err) { // the engine is removing it already
		removed, failed := c.docker.ContainerWait(ctx, c.id, container.WaitConditionRemoved)
		select {
		case <-removed:
			err = nil
		case err = <-failed:
		}
	}
	if err != nil && !errdefs.IsNotFound(err) {
		return fmt.Errorf("remove container %.12s: %w", c.id, err)
	}
	return nil
}

// call sends a request to process 1.
func (c *Container) call(req request) (r reply, err error) {
	message, err := json.Marshal(req, jsontext.AllowInvalidUTF8(true))
	if err != nil {
		return r, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	defer time.AfterFunc(patience, func() { c.end(fmt.Errorf("%w: it does not answer", ErrDown)) }).Stop()
	if _, err = c.requests.Write(append(message, '\n')); err == nil {
		message, err = c.replies.ReadBytes('\n')
	}
	if err != nil {
		c.end(fmt.Errorf("%w: %w", ErrDown, err))
		return r, context.Cause(c.life)
	}
	switch err := json.Unmarshal(message, &r); {
	case err != nil:
		return r, err
	case r.Absent:
		return r, fmt.Errorf("%s: %w", r.Error, fs.ErrNotExist)
	case r.Error != "":
		return r, errors.New(r.Error)
	}
	return r, nil
}

// An Output is what a command printed, on both of its streams, and how it ended.
type Output struct {
	Text   string `json:"text,omitempty"`
	Status int    `json:"status,omitzero"`
	// Late is set if the command was killed for taking too long.
	Late bool `json:"late,omitzero"`
}

// shell keeps the script out of the list of processes, as at a terminal, and notes the folder in which it ends.
const shell = `trap 'pwd >&9' EXIT; eval "unset SCRIPT; $SCRIPT"`

// Run runs a bash script as root, in the folder in which the last one ended, with
// env added to its environment. An error means that it could not be run to its end.
func (c *Container) Run(script string, env ...string) (Output, error) {
	r, err := c.call(request{
		Op: "run", Path: c.Dir(), Argv: []string{"bash", "-c", shell}, Env: append([]string{"SCRIPT=" + script}, env...),
		Seconds: maxCommand.Seconds(), Limit: maxOutput,
	})
	if dir := strings.TrimSuffix(string(r.Note), "\n"); strings.HasPrefix(dir, "/") {
		c.mu.Lock()
		c.dir = dir
		c.mu.Unlock()
	}
	return Output{strings.ToValidUTF8(strings.ReplaceAll(string(r.Data), "\x00", ""), "\uFFFD"), r.Status, r.Late}, err
}

// Dir returns the folder in which the next script starts.
func (c *Container) Dir() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.dir
}
