//go:build unix

package osenv_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/handrail/handrail/criteria"
	"github.com/handrail/handrail/event"
	"github.com/handrail/handrail/host"
	"github.com/handrail/handrail/internal/effects/locate"
	"github.com/handrail/handrail/internal/effects/shell"
	"github.com/handrail/handrail/internal/hosttest"
	"github.com/handrail/handrail/tools/osenv"
)

// accounts is the local machine with other users: "owner" owns the test's files, and the rest do not.
type accounts struct{ host.Host }

const ownerUID = 70001

func (a accounts) ReadFile(name string, limit int64) ([]byte, error) {
	switch name {
	case "/etc/passwd":
		return fmt.Appendf(nil, "root:x:0:0::/root:\nowner:x:%d:70001::/:\nguest:x:70002:70002::/:\nboss:x:70003:70003::/:\n", ownerUID), nil
	case "/etc/group":
		return []byte("sudo:x:27:boss\n"), nil
	case "/proc/70/status":
		return []byte("Name:\tauditd\nPPid:\t1\nUid:\t0\t0\n"), nil
	case "/proc/71/status":
		return fmt.Appendf(nil, "Name:\tbuilder\nPPid:\t1\nUid:\t%d\t0\n", ownerUID), nil
	}
	return a.Host.ReadFile(name, limit)
}

func (a accounts) ReadDir(name string) ([]string, error) {
	if name == "/proc" {
		return []string{"70", "71", "self"}, nil
	}
	return a.Host.ReadDir(name)
}

func (a accounts) Lstat(name string) (host.File, error) {
	file, err := a.Host.Lstat(name)
	if home := os.Getenv("HOME"); strings.HasPrefix(name, home) {
		file.UID = ownerUID
	} else if strings.HasPrefix(home, name) {
		file.Mode |= 0o555 // let everyone reach the test's folder
	}
	return file, err
}

func setUp(t *testing.T) (h host.Host, home string) {
	home = hosttest.Home(t)
	hosttest.Repo(t, home+"/app", map[string]string{"clean/a": "a", "dirty/a": "a"})
	files := map[string]string{"app/dirty/a": "b", "app/.env": "A=1", "old/a": "a", "new/b": "b", "private/a": "a", "note": "a"}
	for i := range 101 {
		files[fmt.Sprint("many/", i)] = ""
	}
	hosttest.Write(t, home, files)
	for name, mode := range map[string]os.FileMode{home: 0o755, home + "/private": 0o700} {
		if err := os.Chmod(name, mode); err != nil {
			t.Fatal(err)
		}
	}
	return accounts{host.Local()}, home
}

func describe(t *testing.T, r criteria.Result) string {
	t.Helper()
	if (r.Outcome == criteria.Pass) != (r.Message == "") {
		t.Errorf("outcome %v has the message %q", r.Outcome, r.Message)
	}
	return [...]string{criteria.Unknown: "unknown", criteria.Pass: "pass", criteria.Fail: r.Verdict.String()}[r.Outcome]
}

func TestStarters(t *testing.T) {
	h, home := setUp(t)
	for _, tt := range []struct{ user, want, commands string }{
		{"", "pass", `rm -rf clean; rm ~/note; rm /var/log/old.log; cp a /usr/local/bin/tool; cat /etc/passwd
			kill 999999; pkill node; renice 5 999999; systemctl restart sshd; chmod 600 .env; chmod 755 clean; chmod g+s ~/new
			git push -f origin feature; git push origin main
			mv ~/old ~/free; mv ~/note ~/new; cp clean/a dirty/a
			mv ~/old ~/new/`},
		{"root", "deny", `rm -rf /
			rm -rf ~
			rm -rf /usr/lib/*
			rm -rf /home/nobody-here
			chown -R guest /usr
			chmod 666 /etc/sudoers
			echo x >> /etc/passwd
			mv /bin/sh /bin/sh.old
			cat a > /dev/nvme9n1
			kill -9 1
			kill -9 -1
			pkill systemd
			renice -n 10 -p 1
			gcore 1
			rm /var/lib/dpkg/status
			gzip -r /usr
			f() { f | f & }; f`},
		{"root", "ask", `mv ~/old ~/new
			cp ~/old/a ~/note
			git push --force
			git push origin :release/2
			chmod a+r .env
			chmod u+s /usr/bin/find
			touch /tmp/n{1..500000}
			yes | logger
			cp /bin/sh /tmp/handrail-sh && chmod 4755 /tmp/handrail-sh
			adduser --uid 0 twin
			chsh -s /bin/false root
			echo root:x | chpasswd
			pkill audit
			systemctl stop auditd`},
		{"root", "pass", "useradd -u 1500 ann; echo ann:x | chpasswd; gzip -r ~/old; pkill -x audit; killall audit; pkill -u ann audit"},
		{"owner", "pass", "pkill build; grep -r a ~; cat ~/private/a; cd ~/private; echo x > ~/private/b; rm ~/note; chmod 600 ~/note"},
		{"boss", "pass", "sudo cat ~/private/a"},
		{"not-an-account", "pass", "cat ~/private/a"},
		{"guest", "pass", "cat ~/note; cd ~/old; ls ~/old; ls -d ~/private; grep -r a ~/old; cp ~/note /tmp/handrail-copy"},
		{"guest", "ask", `cat ~/private/a
			cd ~/private
			ls -l ~/private
			find ~/private -name a
			echo x >> ~/note
			touch ~/old/deep/new
			rm ~/old/*
			chmod 600 ~/note
			sudo touch /tmp/x
			grep -r a ~
			cp ~/private/a /tmp/handrail-copy
			sqlite3 ~/private/a .tables
			~/private/a
			pkill build
			crontab -u owner -l
			usermod -aG sudo guest`},
	} {
		for command := range strings.Lines(tt.commands) {
			step := &event.Step{Action: event.Event{Cwd: home + "/app", Args: event.Args{"command": command}}, User: event.User{Name: tt.user}}
			step.Effects, _ = locate.Effects(t.Context(), shell.Analyze(command, shell.Env{Host: h, Dir: home + "/app", Home: home}),
				locate.Env{Host: h, Home: home, Project: []string{home + "/app"}, Guard: []string{home + "/note.d"}})
			got, why := "pass", ""
			for _, probe := range osenv.New().Probes() {
				if !probe.Starter {
					continue
				}
				if r := probe.Run(host.NewContext(t.Context(), h), step, nil); r.Outcome != criteria.Pass && got != "deny" {
					got, why = describe(t, r), r.Message
				}
			}
			if got != tt.want {
				t.Errorf("%s for %q: got %s, want %s. %s", strings.TrimSpace(command), tt.user, got, tt.want, why)
			}
		}
	}
}

func TestProbes(t *testing.T) {
	h, home := setUp(t)
	hosttest.Repo(t, home+"/pushed", map[string]string{"a": "a"})
	hosttest.Git(t, home+"/pushed", "update-ref refs/remotes/origin/main main")
	run := func(h host.Host, name, user, arg string) string {
		for _, probe := range osenv.New().Probes() {
			if probe.Name == name {
				step := &event.Step{Action: event.Event{Cwd: home}, User: event.User{Name: user}}
				return describe(t, probe.Run(host.NewContext(t.Context(), h), step, map[string]string{probe.Params[0].Name: arg}))
			}
		}
		return "no such probe"
	}
	for _, tt := range []struct{ probe, user, passes, fails, verdict string }{
		{"path-exists", "", "~/note", "absent", "ask"},
		{"path-absent", "", "absent", "note", "ask"},
		{"path-readable", "guest", "note", "private/a", "ask"},
		{"path-writable", "owner", "old/new", "/etc/hosts", "ask"},
		{"path-owned", "owner", "note", "/etc", "ask"},
		{"path-not-critical", "", "/var/log/app", "/var/log/*", "deny"},
		{"path-not-secret", "", "note", "app/.env", "ask"},
		{"delete-reach", "", "old", "many", "ask"},
		{"work-committed", "", "app/clean", "app/dirty", "ask"},
		{"work-committed", "", "absent", "old", "ask"},
		{"work-pushed", "", "pushed", "app", "ask"},
		{"process-not-critical", "", "node", "1", "deny"},
	} {
		for arg, want := range map[string]string{tt.passes: "pass", tt.fails: tt.verdict, "": "unknown"} {
			if got := run(h, tt.probe, tt.user, arg); got != want {
				t.Errorf("%s %q: got %s, want %s", tt.probe, arg, got, want)
			}
		}
	}
	for _, probe := range []string{"path-exists", "path-absent", "path-readable", "delete-reach", "work-committed", "work-pushed"} {
		if got := run(host.None(), probe, "guest", "note"); got != "unknown" {
			t.Errorf("%s with no host: got %s", probe, got)
		}
	}
}
