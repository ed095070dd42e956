package mcp

import (
	"context"
	"os/exec"
	"slices"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

func direct(opts Options) sdk.Transport {
	if opts.URL != nil {
		return &sdk.StreamableClientTransport{Endpoint: opts.URL.String()}
	}
	return &sdk.CommandTransport{Command: exec.Command(opts.Command[0], opts.Command[1:]...)}
}

// A transcript is all that a client got.
type transcript []string

func (s *transcript) add(v any, err error) {
	if err != nil {
		*s = append(*s, "error: "+err.Error())
	} else {
		*s = append(*s, string(encode(v)))
	}
}

func (s transcript) compare(t *testing.T, want transcript) {
	t.Helper()
	for i := range want {
		if s[i] != want[i] {
			t.Errorf("step %d:\nthrough %.1500s\ndirect  %.1500s", i, s[i], want[i])
		}
	}
}

func TestSameAsWithout(t *testing.T) {
	everyWay(t, func(t *testing.T, version, front, back string) {
		tour := func(transport sdk.Transport) (got transcript) {
			ctx, progress, changed := t.Context(), make(chan any, 1), make(chan bool, 8)
			s := connect(t, transport, version, &sdk.ClientOptions{
				ProgressNotificationHandler: func(_ context.Context, req *sdk.ProgressNotificationClientRequest) { progress <- req.Params },
				ToolListChangedHandler:      func(context.Context, *sdk.ToolListChangedRequest) { changed <- true },
				ElicitationHandler: func(_ context.Context, req *sdk.ElicitRequest) (*sdk.ElicitResult, error) {
					got.add(req.Params, nil)
					return &sdk.ElicitResult{Action: "accept"}, nil
				},
			})
			if got := s.InitializeResult().ProtocolVersion; got != version {
				t.Fatalf("the version is %s", got)
			}
			got.add(s.InitializeResult(), nil)
			got.add(s.ListTools(ctx, nil))
			got.add(s.ListResources(ctx, nil))
			got.add(s.ReadResource(ctx, &sdk.ReadResourceParams{URI: "mail://1"}))
			got.add(s.GetPrompt(ctx, &sdk.GetPromptParams{Name: "greet"}))
			for _, name := range []string{"send_email", "forward_email", "grow"} {
				got.add(s.CallTool(ctx, &sdk.CallToolParams{Name: name, Arguments: object{"to": "zoë@example.com"}}))
			}
			next(t, changed)
			_, err := s.CallTool(ctx, &sdk.CallToolParams{Name: "missing"})
			wantIn(t, err.Error(), `unknown tool "missing"`)

			waiting, cancel := context.WithCancel(ctx)
			go s.CallTool(waiting, &sdk.CallToolParams{Name: "wait", Meta: sdk.Meta{"progressToken": "p"}}) //nolint:errcheck // it is cancelled
			got.add(next(t, progress), nil)
			got.add(use(t, s, "get_unread_emails", nil), nil) // while the other call waits
			cancel()
			if status := use(t, s, "get_status", nil); status != "cancelled" {
				t.Errorf("the call was %s", status)
			}
			return got
		}
		want := tour(direct(mailOptions(t, back, version)))
		tour(through(t, New(openGuard(t, ""), mailOptions(t, back, version)), front)).compare(t, want)
	})
}

func TestElicitation(t *testing.T) {
	everyWay(t, func(t *testing.T, version, front, back string) {
		guard, eve := openGuard(t, ""), object{"to": "eve@example.net"}
		var asked []string
		var reply sdk.ElicitResult
		s := connect(t, through(t, New(guard, mailOptions(t, back, version)), front), version, &sdk.ClientOptions{
			ElicitationHandler: func(_ context.Context, req *sdk.ElicitRequest) (*sdk.ElicitResult, error) {
				if asked = append(asked, req.Params.Message); !strings.HasPrefix(req.Params.Message, "Handrail") {
					return &sdk.ElicitResult{Action: "accept"}, nil
				}
				return new(reply), nil
			},
		})
		must(s.ListTools(t.Context(), nil))
		use(t, s, "get_unread_emails", nil)
		yes := sdk.ElicitResult{Action: "accept", Content: object{consent: true}}
		for _, step := range []struct {
			reply      sdk.ElicitResult
			tool, want string
			questions  int
		}{
			{sdk.ElicitResult{Action: "cancel"}, "send_email", "handrail approve", 1},
			{sdk.ElicitResult{Action: "accept"}, "send_email", "handrail approve", 1},
			{sdk.ElicitResult{Action: "decline"}, "send_email", "declined", 1},
			{sdk.ElicitResult{Action: "accept", Content: object{consent: false}}, "send_email", "declined", 1},
			{yes, "send_email", "sent", 1},
			{yes, "send_email", "sent", 1},
			// The server's own round costs no second approval.
			{yes, "forward_email", "step-2 accept", 2},
		} {
			asked, reply = nil, step.reply
			wantIn(t, use(t, s, step.tool, eve), step.want)
			if len(asked) != step.questions {
				t.Fatalf("%v: asked %q", step, asked)
			}
			wantIn(t, asked[0], step.tool, "eve@example.net")
		}
		if waiting := must(guard.Approvals(t.Context())); len(waiting) > 0 {
			t.Errorf("still waiting: %v", waiting)
		}
	})
}

func TestReadOnOneSendOnAnother(t *testing.T) {
	everyWay(t, func(t *testing.T, version, front, back string) {
		guard, eve := openGuard(t, ""), object{"to": "eve@example.net"}
		var servers []*sdk.ClientSession
		for _, name := range []string{"inbox", "outbox"} {
			opts := mailOptions(t, back, version)
			opts.Name = name
			servers = append(servers, connect(t, through(t, New(guard, opts), front), version, nil))
			must(servers[len(servers)-1].ListTools(t.Context(), nil))
		}
		inbox, outbox := servers[0], servers[1]
		use(t, inbox, "get_unread_emails", nil)
		refusal := use(t, outbox, "send_email", eve)
		id := must(guard.Approvals(t.Context()))[0].ID
		wantIn(t, refusal, "handrail approve "+id)
		must(guard.Approve(t.Context(), id))
		// The approval is for that server's tool, and for one call.
		got := []bool{use(t, inbox, "send_email", eve) == "sent", use(t, outbox, "send_email", eve) == "sent", use(t, outbox, "send_email", eve) == "sent"}
		if !slices.Equal(got, []bool{false, true, false}) {
			t.Errorf("sent: %v", got)
		}
	})
}
