package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/signal"
	"runtime"
	"syscall"

	"github.com/rs/zerolog"
	"github.com/spf13/cobra"

	"github.com/handrail/handrail/event"
	"github.com/handrail/handrail/guardrail"
	"github.com/handrail/handrail/internal/console"
	"github.com/handrail/handrail/internal/server"
)

func serveCommands(s *settings) []*cobra.Command {
	return []*cobra.Command{serveCommand(s), tokensCommand(s)}
}

type serveFlags struct {
	listen, cert, key, webhook string
	behindTLS                  bool
	config                     server.Config
	proxy                      proxyFlags
}

func serveCommand(s *settings) *cobra.Command {
	var f serveFlags
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Serve the guard over HTTP, for a team or any framework",
		Long: `Serve the guard over HTTP. Every request but those for health needs a token, which handrail tokens shows.

SIGHUP reloads the policy, the tokens and the certificate. SIGINT and SIGTERM let the requests under way finish.`,
		Example: `  handrail serve
  handrail serve --listen :7878 --tls-cert cert.pem --tls-key key.pem`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return f.serve(cmd, s) },
	}
	flags := cmd.Flags()
	flags.StringVar(&f.listen, "listen", "127.0.0.1:7878", "`address` to listen on; one that is not loopback needs TLS")
	flags.StringVar(&f.cert, "tls-cert", "", "PEM `file` of the certificate chain")
	flags.StringVar(&f.key, "tls-key", "", "PEM `file` of its key")
	flags.BoolVar(&f.behindTLS, "behind-tls", false, "allow plain HTTP on any address, because a front that ends TLS is the only way to it")
	flags.StringSliceVar(&f.config.Names, "name", nil, "host `names` to answer to, besides localhost, addresses and the certificate's")
	flags.BoolVar(&f.config.LocalAgents, "local-agents", false, "agents that send no facts run on this machine, so look at its files")
	flags.IntVar(&f.config.Rate, "rate", server.DefaultRate, "most `requests` per second for one token")
	flags.StringVar(&f.webhook, "webhook", "", "`URL` that is told of each waiting approval ($HANDRAIL_WEBHOOK_URL)")
	f.proxy.register(cmd)
	cmd.MarkFlagsRequiredTogether("tls-cert", "tls-key")
	return cmd
}

func (f *serveFlags) serve(cmd *cobra.Command, s *settings) (err error) {
	ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // a second signal ends the process at once
	hangups := make(chan os.Signal, 1)
	signal.Notify(hangups, syscall.SIGHUP)
	defer signal.Stop(hangups)

	// The live heap is so small that the collector would run all the time. Untouched, this takes no memory.
	defer runtime.KeepAlive(make([]byte, 64<<20))

	opts, err := s.options()
	if err != nil {
		return err
	}
	listener, err := f.listener()
	if err != nil {
		return err
	}
	defer listener.Close()
	cfg := &f.config
	cfg.Console, cfg.Log = console.Handler(), opts.Log.Level(min(opts.Log.GetLevel(), zerolog.InfoLevel))

	var srv *server.Server
	opts.OnDecision = func(e event.Event, d event.Decision) { srv.Decided(e, d) }
	if cfg.Guard, err = guardrail.Open(ctx, opts); err != nil {
		return err
	}
	defer func() { err = cmp.Or(err, cfg.Guard.Close()) }()
	if cfg.Trail, err = s.openTrail(ctx); err != nil {
		return err
	}
	defer cfg.Trail.Store.Close()
	if err := f.loadSecrets(&opts); err != nil {
		return err
	}
	srv = server.New(*cfg)
	proxy, err := f.proxy.handler(cfg.Guard, cfg.Log)
	if err != nil {
		return err
	} else if proxy != nil {
		srv.MountProxy(proxy)
	}

	go reloadOn(ctx, hangups, srv, cfg.Log)
	f.greet(cmd.OutOrStdout(), listener.Addr().(*net.TCPAddr), proxy != nil)
	return srv.Serve(ctx, listener)
}

// listener refuses an address at which tokens would cross a network in the clear.
func (f *serveFlags) listener() (net.Listener, error) {
	addr, err := net.ResolveTCPAddr("tcp", f.listen)
	switch {
	case err != nil:
		return nil, usageError{fmt.Errorf("--listen takes an address such as 127.0.0.1:7878: %w", err)}
	case f.config.Rate < 1:
		return nil, usageError{errors.New("--rate must be at least 1")}
	case !addr.IP.IsLoopback() && f.cert == "" && !f.behindTLS:
		return nil, usageError{fmt.Errorf("other machines could reach %q, so it needs --tls-cert and --tls-key, or --behind-tls; for this machine alone, use 127.0.0.1:%d", f.listen, addr.Port)}
	}
	return net.Listen("tcp", addr.String())
}

func (f *serveFlags) loadSecrets(opts *guardrail.Options) (err error) {
	cfg := &f.config
	if f.cert != "" {
		if cfg.Certificate, err = server.LoadCertificate(f.cert, f.key); err != nil {
			return err
		}
	}
	if cfg.Tokens, err = loadTokens(opts, cfg.Trail.Store); err != nil {
		return err
	}
	address := cmp.Or(f.webhook, os.Getenv("HANDRAIL_WEBHOOK_URL"))
	if address == "" {
		return nil
	}
	secret, err := cfg.Tokens.WebhookSecret()
	if err == nil {
		cfg.Webhook, err = server.NewWebhook(address, secret)
	}
	return err
}

func reloadOn(ctx context.Context, signals <-chan os.Signal, srv *server.Server, log zerolog.Logger) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-signals:
		}
		if err := srv.Reload(); err != nil {
			log.Error().Err(err).Msg("the reload failed, so what was in force stays so")
		} else {
			log.Info().Msg("reloaded")
		}
	}
}

// greet says what a user needs next. It names no token, since it ends up in logs.
func (f *serveFlags) greet(w io.Writer, addr *net.TCPAddr, proxied bool) {
	base := "http://" + addr.String()
	if addr.IP.IsUnspecified() {
		base = fmt.Sprint("http://localhost:", addr.Port)
	}
	if f.cert != "" {
		base = "https" + base[len("http"):]
	}
	fmt.Fprintf(w, "Handrail is listening on %s\n\n", base)
	fmt.Fprintf(w, "  Console    %s/, with the token from: handrail tokens approver\n", base)
	fmt.Fprintf(w, "  Agents     HANDRAIL_SERVER=%s HANDRAIL_TOKEN=$(handrail tokens agent)\n", base)
	fmt.Fprintf(w, "  API        POST %s/v1/events, as %[1]s/v1/openapi.yaml describes\n", base)
	if proxied {
		fmt.Fprintf(w, "  Proxy      OPENAI_BASE_URL=%s/proxy/$(handrail tokens agent)/openai/v1\n", base)
		fmt.Fprintf(w, "             ANTHROPIC_BASE_URL=%s/proxy/$(handrail tokens agent)/anthropic\n", base)
	}
	if f.config.Webhook != nil {
		fmt.Fprintln(w, "  Webhook    signed with the secret from: handrail tokens webhook")
	}
	if !f.config.LocalAgents {
		fmt.Fprintln(w, "\nHooks and the gateway report on their own machine. Events posted directly are judged without\nlooking at any files: if those agents run on this machine, add --local-agents.")
	}
}
