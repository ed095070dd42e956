package mcp

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/handrail/handrail/guardrail"
)

// serveText answers every line at once with a new text of some size.
func serveText(size int) {
	const sentence = "The quarterly figures are in the shared folder, and row %d has the totals.\\n"
	var body []byte
	for i := 0; len(body) < size; i++ {
		body = fmt.Appendf(body, sentence, i)
	}
	out := bufio.NewWriterSize(os.Stdout, 2*size)
	_ = eachLine(os.Stdin, func(line []byte) {
		id := member(line, "id")
		fmt.Fprintf(out, `{"jsonrpc":"2.0","id":%s,"result":{"content":[{"type":"text","text":"Page %[1]s. %s"}]}}`+"\n", id, body)
		out.Flush()
	})
}

// BenchmarkAdded calls a server on stdio directly and through the gateway by turns, with the store on disk.
func BenchmarkAdded(b *testing.B) {
	for name, size := range map[string]int{"200B": 200, "1MB": 1 << 20} {
		b.Run(name, func(b *testing.B) {
			guard := must(guardrail.Open(b.Context(), guardrail.Options{Home: b.TempDir()}))
			b.Cleanup(func() { guard.Close() })
			command := []string{os.Args[0], "text-server", strconv.Itoa(size)}

			server := exec.Command(command[0], command[1:]...)
			toServer, fromServer := must(server.StdinPipe()), must(server.StdoutPipe())
			if err := server.Start(); err != nil {
				b.Fatal(err)
			}
			b.Cleanup(func() { toServer.Close(); _ = server.Wait() })
			in, toGateway, _ := os.Pipe()
			fromGateway, out, _ := os.Pipe()
			background(b, func(ctx context.Context) { _ = New(guard, Options{Command: command}).Serve(ctx, in, out, nil) })

			caller := func(w io.Writer, r io.Reader) func() time.Duration {
				lines, id := bufio.NewReaderSize(r, 4<<20), 0
				return func() time.Duration {
					id++
					start := time.Now()
					fmt.Fprintf(w, `{"jsonrpc":"2.0","id":%d,"method":"tools/call","params":{"name":"get_page","arguments":{"page":%[1]d}}}`+"\n", id)
					line := must(lines.ReadSlice('\n'))
					took := time.Since(start)
					if !bytes.Contains(line, []byte("quarterly")) {
						b.Fatal(strings.TrimSpace(string(line)))
					}
					return took
				}
			}
			without, with := caller(toServer, fromServer), caller(toGateway, fromGateway)
			var direct, guarded []time.Duration
			for b.Loop() {
				direct, guarded = append(direct, without()), append(guarded, with())
			}
			slices.Sort(direct)
			slices.Sort(guarded)
			b.ReportMetric((guarded[len(guarded)/2]-direct[len(direct)/2]).Seconds()*1000, "added-p50-ms")
		})
	}
}
