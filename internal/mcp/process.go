package mcp

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/handrail/handrail/internal/terminal"
)

// A process is a server that speaks on its standard input and output.
type process struct {
	cmd    *exec.Cmd
	stdin  io.Closer
	input  lineWriter
	stdout *os.File
	// exited is closed once err is set.
	exited chan struct{}
	err    error
}

const (
	// lingering is how long the output of a server that has exited may be silent. A child of its own can keep it open.
	lingering = 200 * time.Millisecond
	// patience is how long a server gets to exit, at each step of stopping it.
	patience = 2 * time.Second
)

func (g *Gateway) start() (*process, error) {
	cmd := exec.Command(g.opts.Command[0], g.opts.Command[1:]...)
	// These hold the model's key, the database's password and the guard's token, or say where they are.
	cmd.Env = slices.DeleteFunc(os.Environ(), func(entry string) bool { return strings.HasPrefix(strings.ToUpper(entry), "HANDRAIL_") })
	cmd.Stderr, cmd.SysProcAttr, cmd.WaitDelay = &terminal.Writer{To: g.opts.Stderr}, diesWithUs(), lingering
	stdout, theirs, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer theirs.Close()
	cmd.Stdout = theirs
	stdin, err := cmd.StdinPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		stdout.Close()
		return nil, fmt.Errorf("start the server: %w", err)
	}
	p := &process{cmd: cmd, stdin: stdin, input: lineWriter{w: stdin}, stdout: stdout, exited: make(chan struct{})}
	go func() {
		if p.err = cmd.Wait(); errors.Is(p.err, exec.ErrWaitDelay) {
			p.err = nil
		}
		close(p.exited)
		_ = stdout.SetReadDeadline(time.Now().Add(lingering)) // not every system can
	}()
	return p, nil
}

// Read reads the server's output.
func (p *process) Read(b []byte) (int, error) {
	select {
	case <-p.exited:
		_ = p.stdout.SetReadDeadline(time.Now().Add(lingering))
	default:
	}
	n, err := p.stdout.Read(b)
	if errors.Is(err, os.ErrDeadlineExceeded) {
		// The silence may have been ours: a deadline that has passed hides what waits in the pipe.
		_ = p.stdout.SetReadDeadline(time.Now().Add(lingering))
		n, err = p.stdout.Read(b)
	}
	if errors.Is(err, os.ErrDeadlineExceeded) {
		err = io.EOF
	}
	return n, err
}

func (p *process) send(out packet) { p.input.write(out.raw) }

func (p *process) receive(handle func([]byte)) error {
	defer p.stdout.Close()
	if err := eachLine(p, handle); err != nil {
		p.stop()
		return fmt.Errorf("the server's output: %w", err)
	}
	<-p.exited
	return p.err
}

func (p *process) closeSend() { p.stdin.Close() }

func (p *process) signal(s os.Signal) {
	if p.cmd.Process.Signal(s) != nil {
		_ = p.cmd.Process.Kill() // Windows sends no other signal, or it has gone
	}
}

// stop ends the server as the protocol says: by closing its input, then by ever firmer signals.
func (p *process) stop() {
	p.closeSend()
	for _, next := range []os.Signal{syscall.SIGTERM, os.Kill} {
		select {
		case <-p.exited:
			return
		case <-time.After(patience):
			p.signal(next)
		}
	}
	<-p.exited
}
