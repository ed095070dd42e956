package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"os/signal"
	"regexp"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/handrail/handrail/event"
	"github.com/handrail/handrail/internal/door"
	"github.com/handrail/handrail/internal/lines"
	"github.com/handrail/handrail/internal/mcp"
	"github.com/handrail/handrail/internal/server"
	"github.com/handrail/handrail/internal/terminal"
)

// gatewayFlags are those of `handrail mcp` that need reading before they are options.
type gatewayFlags struct {
	url, listen, intent, intentFile string
	headers                         []string
	user                            event.User
	access                          mcp.Access
}

func mcpCommands(s *settings) []*cobra.Command {
	var flags gatewayFlags
	var opts mcp.Options
	cmd := &cobra.Command{
		Use:   "mcp {-- SERVER... | --url URL}",
		Short: "Stand between an MCP client and a server",
		Long: `Relay between an MCP client and a server, judging each tool call and observing each result.

The client speaks on standard input and output, or with --listen over streamable HTTP, where it
needs the token that 'handrail mcp token' prints. All the gateways that one client starts share a session.`,
		Example: `  handrail mcp -- npx -y @modelcontextprotocol/server-filesystem ~/notes
  handrail mcp --url https://mcp.example.com/mcp --header 'Authorization: Bearer ${TOKEN}'
  handrail mcp --listen 8931 --url http://127.0.0.1:3001/mcp`,
		Args: func(cmd *cobra.Command, args []string) error {
			if (flags.url == "") == (len(args) == 0) || len(args) > 0 && cmd.ArgsLenAtDash() != 0 {
				return errors.New("give the server's command after --, or else its --url")
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			opts.Command, opts.Stderr = args, cmd.ErrOrStderr()
			if err := flags.apply(&opts); err != nil {
				return usageError{err}
			}
			// A listener would not find out until a client calls.
			if len(args) > 0 && flags.listen != "" {
				if _, err := exec.LookPath(args[0]); err != nil {
					return fmt.Errorf("start the server: %w", err)
				}
			}
			guardOpts, err := s.options()
			if err != nil {
				return err
			}
			opts.Log = guardOpts.Log
			err = s.withDoor(cmd.Context(), func(guard door.Guard) error {
				gateway := mcp.New(guard, opts)
				opts.Log.Debug().Str("session", gateway.Session()).Msg("the gateway starts")
				if flags.listen != "" {
					return flags.serveHTTP(cmd, gateway, guardOpts.Home)
				}
				signals := make(chan os.Signal, len(mcp.Signals()))
				signal.Notify(signals, mcp.Signals()...)
				defer signal.Stop(signals)
				return gateway.Serve(cmd.Context(), cmd.InOrStdin(), cmd.OutOrStdout(), signals)
			})
			if exit, ok := errors.AsType[*exec.ExitError](err); ok {
				return endLike(exit)
			}
			return err
		},
	}
	f := cmd.Flags()
	f.SetInterspersed(false) // if the -- is forgotten, the server's flags are not taken for ours
	f.StringVar(&flags.url, "url", "", "`URL` of a server on streamable HTTP")
	f.StringArrayVar(&flags.headers, "header", nil, "`'Name: value'` to send to that server; ${VARIABLE} is filled in")
	f.StringVar(&flags.listen, "listen", "", "serve streamable HTTP at this `port` of the loopback interface, or at HOST:PORT")
	f.StringSliceVar(&flags.access.Hosts, "allow-host", nil, "another `name` by which clients call this machine")
	f.StringSliceVar(&flags.access.Origins, "allow-origin", nil, "`origin` of web pages that may call the gateway")
	f.StringVar(&opts.Name, "name", "", "the server's `name` in pins and records (default: made from its command or URL)")
	f.StringVar(&opts.Session, "session", "", "`name` of the session (default: one for each run of the client)")
	f.StringArrayVar(&opts.Dirs, "dir", nil, "`folder` in which the server works (default: the client's roots, or the folders that end the command)")
	f.StringVar(&flags.intent, "intent", "", "what the agent is there to do, as `text` or as a JSON intent")
	f.StringVar(&flags.intentFile, "intent-file", "", "`file` that holds the same")
	f.StringVar(&flags.user.Name, "user", "", "`name` of the person for whom the agent acts")
	f.StringVar(&flags.user.Role, "role", "", "their `role`")
	cmd.MarkFlagsMutuallyExclusive("intent", "intent-file")
	cmd.AddCommand(pinsCommand(s), renewCommand(s), gatewayTokenCommand(s))
	return []*cobra.Command{cmd}
}

func (f *gatewayFlags) apply(opts *mcp.Options) (err error) {
	if f.url != "" {
		if opts.URL, err = url.Parse(f.url); err != nil || opts.URL.Host == "" || opts.URL.Scheme != "http" && opts.URL.Scheme != "https" {
			return errors.New("--url must begin with http:// or https://")
		}
	} else if len(f.headers) > 0 {
		return errors.New("--header needs --url")
	}
	if opts.Header, err = parseHeaders(f.headers); err != nil {
		return err
	}
	if strings.HasPrefix(opts.Name, "-") || strings.Trim(strings.ToLower(opts.Name), "abcdefghijklmnopqrstuvwxyz0123456789._-") != "" {
		return errors.New("--name takes letters, digits, dots, hyphens and underscores")
	}
	if f.user.Name+f.user.Role != "" {
		opts.Request.User = &f.user
	}
	if f.intentFile != "" {
		file, err := os.Open(f.intentFile)
		if err != nil {
			return err
		}
		defer file.Close()
		data, err := io.ReadAll(lines.Decoded(file))
		if f.intent = string(data); err != nil || strings.TrimSpace(f.intent) == "" {
			return errors.Join(err, fmt.Errorf("%s holds no intent", f.intentFile))
		}
	}
	if opts.Request.Text = strings.TrimSpace(f.intent); strings.HasPrefix(opts.Request.Text, "{") {
		opts.Request.Type, opts.Request.Intent = event.Request, new(event.Intent)
		if err := opts.Request.Intent.UnmarshalJSON([]byte(opts.Request.Text)); err != nil {
			return fmt.Errorf("the intent: %w", err)
		}
		opts.Request.Text = ""
		return opts.Request.Validate()
	}
	// Taken for words, a declared intent would restrict nothing.
	if regexp.MustCompile(`(?m)(^|")(classes|resources|by_class|forbid)"?\s*:\s*([\[{]|- |$)`).MatchString(f.intent) {
		return errors.New("a declared intent must be one JSON object, not YAML, and with no comment or Markdown fence before it")
	}
	return nil
}

// parseHeaders fills in variables, so that a credential need not stand in the list of processes.
func parseHeaders(given []string) (header http.Header, err error) {
	header = http.Header{}
	for _, line := range given {
		name, rest, ok := strings.Cut(line, ":")
		if !ok || name == "" || strings.ContainsAny(name, " \t") {
			return nil, errors.New("--header takes 'Name: value'")
		}
		var value strings.Builder
		for rest != "" {
			var literal, variable string
			if literal, rest, ok = strings.Cut(rest, "${"); ok {
				variable, rest, _ = strings.Cut(rest, "}")
				if os.Getenv(variable) == "" {
					return nil, fmt.Errorf("--header %s: the variable %s is not set", name, variable)
				}
			}
			value.WriteString(literal + os.Getenv(variable))
		}
		header.Add(name, strings.TrimSpace(value.String()))
	}
	return header, nil
}

func (f *gatewayFlags) serveHTTP(cmd *cobra.Command, gateway *mcp.Gateway, home string) error {
	addr := f.listen
	if strings.LastIndexByte(addr, ':') <= 0 {
		addr = "127.0.0.1:" + strings.TrimPrefix(addr, ":")
	}
	at, err := net.ResolveTCPAddr("tcp", addr)
	if err != nil {
		return usageError{fmt.Errorf("--listen: %w", err)}
	}
	if !at.IP.IsLoopback() && len(f.access.Hosts) == 0 {
		return usageError{errors.New("the gateway has no TLS, so the network would see its token: to listen beyond loopback all the same, name this machine with --allow-host")}
	}
	if f.access.Token, err = server.GatewayToken(home); err != nil {
		return err
	}
	l, err := net.ListenTCP("tcp", at)
	if err != nil {
		return err
	}
	ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	fmt.Fprintf(cmd.ErrOrStderr(), "Listening at http://%s/TOKEN%s, in session %s. For the token, run 'handrail mcp token'.\n",
		l.Addr(), mcp.Path, terminal.Printable(gateway.Session()))
	return gateway.Listen(ctx, l, f.access)
}

// endLike ends this process as the server ended: with its status, or by its signal.
func endLike(exit *exec.ExitError) error {
	const bySignal = 128
	status, ok := exit.Sys().(syscall.WaitStatus)
	if !ok || !status.Signaled() {
		return exitStatus(exit.ExitCode())
	}
	// Go's runtime ignores the other signals, or answers them with a dump of its own.
	if s := status.Signal(); s == syscall.SIGINT || s == syscall.SIGTERM || s == syscall.SIGHUP || s == syscall.SIGKILL {
		if self, err := os.FindProcess(os.Getpid()); err == nil && self.Signal(s) == nil {
			time.Sleep(time.Second) // it arrives on another thread
		}
	}
	return exitStatus(bySignal + int(status.Signal()))
}

func gatewayTokenCommand(s *settings) *cobra.Command {
	return &cobra.Command{
		Use:     "token",
		Short:   "Show the token that the clients of a listening gateway need",
		Example: `  claude mcp add --transport http mail "http://127.0.0.1:8931/$(handrail mcp token)/mcp"`,
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			opts, err := s.options()
			if err != nil {
				return err
			}
			token, err := server.GatewayToken(opts.Home)
			if err == nil {
				fmt.Fprintln(cmd.OutOrStdout(), token)
			}
			return err
		},
	}
}

func renewCommand(s *settings) *cobra.Command {
	return &cobra.Command{
		Use:   "renew SESSION",
		Short: "Renew a session's budget and expiry, as a new request would",
		Args:  cobra.ExactArgs(1),
		RunE: s.onDoor(func(ctx context.Context, out io.Writer, guard door.Guard, args []string) error {
			err := mcp.Renew(ctx, guard, args[0])
			if err == nil {
				fmt.Fprintln(out, "Renewed.")
			}
			return err
		}),
	}
}
