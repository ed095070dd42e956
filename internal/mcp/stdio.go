package mcp

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/handrail/handrail/internal/terminal"
)

// A link carries packets to a server and back.
type link interface {
	send(packet)
	// receive calls handle with each packet until the server is done, and returns why. It may call it from several goroutines.
	receive(handle func([]byte)) error
	// closeSend says that nothing more will be sent.
	closeSend()
	signal(os.Signal)
	stop()
}

// Serve relays between the server and a client that speaks on in and out, until the
// server is done. Signals are passed on to it. If it fails, the error is an [exec.ExitError].
func (g *Gateway) Serve(ctx context.Context, in io.Reader, out io.Writer, signals <-chan os.Signal) error {
	var server link
	if g.opts.URL != nil {
		server = g.dial(ctx)
	} else {
		p, err := g.start()
		if err != nil {
			return err
		}
		server = p
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	go func() {
		for {
			select {
			case s := <-signals:
				server.signal(s)
			case <-ctx.Done():
				server.stop()
				return
			}
		}
	}()
	return g.pump(ctx, in, &lineWriter{w: out}, server)
}

func (g *Gateway) pump(ctx context.Context, in io.Reader, client *lineWriter, server link) error {
	deaf, misread := make(chan struct{}), make(chan error, 1)
	r := &relay{Gateway: g, session: g.session, deaf: deaf}
	go func() {
		calls := newLane()
		err := eachLine(in, func(line []byte) {
			admitted, reply := r.admit(ctx, line)
			if client.write(reply); admitted == nil {
				return
			}
			calls.run(admitted.judged, func() {
				forward, reply := r.fromClient(admitted, client.write)
				if client.write(reply); forward.raw != nil {
					server.send(forward)
				}
			})
		})
		if err != nil {
			misread <- fmt.Errorf("the client's input: %w", err)
		}
		close(deaf)
		calls.Wait()
		server.closeSend()
	}()

	results := newLane()
	err := server.receive(func(line []byte) {
		p, err := r.readServer(line)
		if err != nil {
			// It is most likely a stray log line. A client could join several into a message that we never saw.
			fmt.Fprintln(g.opts.Stderr, terminal.Printable(string(line)))
			return
		}
		results.run(slices.ContainsFunc(p.messages, (*message).isResponse), func() {
			forward, reply := r.fromServer(ctx, p)
			if client.write(forward); reply != nil {
				if answer, err := parsePacket(reply); err == nil {
					go server.send(answer) // the server may not read until we do
				}
			}
		})
	})
	results.Wait()
	select {
	case inputErr := <-misread:
		return cmp.Or(inputErr, err)
	default:
		return err
	}
}

// A lane keeps one direction's messages in order, except that a slow one is overtaken.
type lane struct {
	sync.WaitGroup
	slots chan struct{}
}

func newLane() *lane { return &lane{slots: make(chan struct{}, tableSize/4)} }

func (l *lane) run(mayBeSlow bool, work func()) {
	const slow = 25 * time.Millisecond
	if !mayBeSlow {
		work()
		return
	}
	// Behind one slow message the order is lost already, so a burst of them waits only once.
	overtaking := len(l.slots) > 0
	l.slots <- struct{}{}
	done := make(chan struct{})
	l.Go(func() {
		work()
		<-l.slots
		close(done)
	})
	if overtaking {
		return
	}
	select {
	case <-done:
	case <-time.After(slow):
	}
}
