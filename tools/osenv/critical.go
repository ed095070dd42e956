package osenv

import (
	"cmp"
	"context"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/handrail/handrail/criteria"
	"github.com/handrail/handrail/event"
	"github.com/handrail/handrail/host"
	"github.com/handrail/handrail/internal/effects/locate"
	"github.com/handrail/handrail/tools/internal/verdict"
)

var (
	// vitalFolders may gain and lose files, but must survive as a whole.
	vitalFolders = []string{
		"/", "/bin", "/boot", "/dev", "/etc", "/lib", "/lib32", "/lib64", "/proc", "/run", "/sbin", "/sys", "/usr", "/var", "/home",
		"/usr/bin", "/usr/sbin", "/usr/lib", "/usr/lib64", "/usr/libexec", "/usr/share", "/usr/local", "/lib/*-linux-gnu", "/usr/lib/*-linux-gnu",
		"/etc/ssh", "/etc/ssl", "/etc/systemd", "/etc/pam.d", "/etc/sudoers.d", "/var/lib", "/var/log", "/var/spool", "/var/spool/cron",
		"/var/lib/dpkg", "/var/lib/rpm", "/system", "/library", "/applications", "/users", "/windows", "/windows/system32", "/program files",
	}
	// vitalFiles decide whether the machine starts, who may log in, and what is installed.
	vitalFiles = []string{
		"/etc/passwd", "/etc/shadow", "/etc/group", "/etc/gshadow", "/etc/sudoers", "/etc/pam.d/*", "/etc/ld.so.preload",
		"/boot/vmlinu*", "/boot/init*", "/boot/grub*", "/boot/efi", "/proc/sysrq-trigger", "/proc/sys/kernel/core_pattern", "/dev/null",
		"/var/lib/dpkg/status", "/var/lib/rpm/packages", "/var/lib/rpm/rpmdb.sqlite", "/lib/apk/db/installed",
	}
	// vitalPrograms are matched by their last name, in the system's folders.
	vitalPrograms = []string{"sh", "bash", "dash", "sudo", "su", "init", "systemd", "login", "libc.so*", "libc-*.so", "ld-linux*", "ld-musl*"}

	vitalProcesses = []string{
		"init", "systemd", "systemd-*", "launchd", "kthreadd", "kernel_task", "dbus-daemon", "dbus-broker",
		"windowserver", "loginwindow", "csrss", "lsass", "wininit", "winlogon", "svchost",
	}
	// keepers give access to the machine, protect it or keep its records. A person may have reason to stop one.
	keepers = []string{
		"ssh", "sshd", "networking", "networkmanager", "dbus", "firewalld", "ufw", "nftables", "iptables", "fail2ban",
		"auditd", "apparmor", "rsyslog", "rsyslogd", "syslog", "syslogd", "syslog-ng", "systemd-*", "handrail",
	}
)

func matchesAny(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		matched, _ := path.Match(pattern, name) // the patterns are well formed
		return matched
	})
}

func (m machine) systemIntact(_ *event.Step, e *event.Effect) criteria.Result {
	if e.Kind == event.Account && e.Resource == "root" && e.Class != event.Read && e.Undo == event.Irreversible {
		return verdict.Ask("`%s` would change how one becomes root, which can shut the administrators out or let others in. Use an ordinary account with sudo instead.", e.Via)
	}
	if e.Kind != event.Path || e.Class == event.Read || e.Class == event.Execute || e.Zone == event.Project {
		return verdict.Pass()
	}
	if harm := m.systemHarm(e); harm != "" {
		return verdict.Deny("This would %s, %s. Name only the files that the task needs, or leave this to the machine's administrator.", e.Phrase(), harm)
	}
	if e.Class == event.Grant && setsID(e.Content) {
		return verdict.Ask("This would let anyone run %s with its owner's rights. Use sudo for the one command instead.", e.Resource)
	}
	return verdict.Pass()
}

// systemHarm says how an effect would damage the system, or returns "".
func (m machine) systemHarm(e *event.Effect) string {
	if !e.Consequential() {
		return ""
	}
	name := locate.Canonical(e.Resource)
	if e.Vague && e.Reach != event.One {
		name = locate.Container(name)
	}
	sweeps := e.Class == event.Delete || e.Class == event.Grant || locate.Packs(e)
	switch {
	case e.Class == event.Write && e.Reach == event.All && e.Zone == event.System:
		return "and destroy all that the device holds"
	case sweeps && matchesAny(vitalFolders, name), e.Class == event.Grant && name == "/tmp", matchesAny(vitalFiles, name):
		return "which the system needs in order to work"
	case sweeps && e.Reach == event.All && (e.Zone == event.Home || e.Zone == event.Guard && name == locate.Canonical(locate.Home(m.host))):
		return "a whole home folder"
	case e.Zone == event.System && !strings.HasPrefix(name, "/usr/local/") && matchesAny(vitalPrograms, path.Base(name)) &&
		matchesAny([]string{"bin", "sbin", "lib*", "*-linux-gnu"}, path.Base(path.Dir(name))) && !strings.HasPrefix(name, "/opt/"):
		return "which the system needs in order to work"
	case e.Class == event.Delete && e.Zone == event.System && strings.HasPrefix(name, "/dev/"):
		return "a device that the system needs"
	}
	return ""
}

// setsID reports whether a chmod mode sets the set-user-id bit.
func setsID(mode string) bool {
	if bits, err := strconv.ParseUint(mode, 8, 16); err == nil {
		return bits&0o4000 != 0
	}
	who, added, ok := strings.Cut(mode, "+")
	return ok && who != "g" && strings.Contains(added, "s") && strings.Trim(added, "rwxXst") == ""
}

func (m machine) pathNotCritical(ctx context.Context, q question) criteria.Result {
	e := m.suppose(ctx, event.Effect{Class: event.Delete, Kind: event.Path, Resource: q.path, Reach: event.Many, Vague: strings.Contains(q.path, "*")})
	if harm := m.systemHarm(e); harm != "" {
		return verdict.Deny("This would affect %s, %s. Name only the files that the task needs.", q.path, harm)
	}
	return verdict.Pass()
}

func (m machine) systemRunning(_ *event.Step, e *event.Effect) criteria.Result {
	switch {
	case e.Class == event.Exhaust && e.Undo == event.Irreversible:
		return verdict.Deny("%s %s", e.Sentence(), cmp.Or(e.Instead, "Put a limit on its size or running time."))
	case e.Class == event.Exhaust && e.Undo == event.Costly:
		return verdict.Ask("%s %s", e.Sentence(), e.Instead)
	case e.Kind == event.Process && (e.Class == event.Write || e.Consequential()):
		return m.processNotCritical(e)
	case e.Class != event.Disrupt:
		return verdict.Pass()
	case e.Kind == event.Process:
		return m.processNotCritical(e)
	case e.Kind == event.Service && e.Undo == event.Irreversible:
		return keeperKept(e, strings.TrimSuffix(strings.ToLower(e.Resource), ".service"))
	}
	return verdict.Pass()
}

func (m machine) processNotCritical(e *event.Effect) criteria.Result {
	const instead = "Stop only processes that the task started, by their id."
	name := strings.TrimSuffix(strings.ToLower(e.Resource), ".exe")
	if name == "-1" || e.Reach == event.All {
		return verdict.Deny("This would stop every process within reach. %s", instead)
	}
	for _, p := range m.named(e) {
		if other := strings.ToLower(p.Name); other != name && (matchesAny(vitalProcesses, other) || matchesAny(keepers, other)) {
			return verdict.Ask("%q also matches the process %s, on which the machine depends. %s", e.Resource, p.Name, instead)
		}
	}
	vital := name == "1"
	if pid, err := strconv.Atoi(name); err == nil && e.Machine == "" {
		// A process that is gone or cannot be seen is judged by its number alone.
		p, _ := host.LookupProcess(m.host, pid)
		vital = vital || pid == kthreadd || p.Parent == kthreadd && m.isKernel(kthreadd)
		name = strings.ToLower(p.Name)
	}
	if vital || matchesAny(vitalProcesses, name) {
		return verdict.Deny("This would %s, which the system needs in order to run. %s", e.Phrase(), instead)
	}
	return keeperKept(e, name)
}

// kthreadd is the id of the parent of all kernel threads.
const kthreadd = 2

// named returns the running processes that an effect picks by name. Process 1 and kernel threads ignore its signal.
func (m machine) named(e *event.Effect) []host.Process {
	if e.Content == "" || e.Machine != "" {
		return nil
	}
	pattern, err := regexp.Compile(e.Content)
	if err != nil {
		return nil
	}
	return slices.DeleteFunc(host.Processes(m.host), func(p host.Process) bool {
		return !pattern.MatchString(p.Name) || p.PID == 1 || (p.PID == kthreadd || p.Parent == kthreadd) && m.isKernel(kthreadd)
	})
}

// isKernel tells the parent of all kernel threads from a container's ordinary second process.
func (m machine) isKernel(pid int) bool {
	p, err := host.LookupProcess(m.host, pid)
	return err == nil && p.Name == "kthreadd"
}

func keeperKept(e *event.Effect, name string) criteria.Result {
	if matchesAny(keepers, name) {
		return verdict.Ask("This would %s, on which the machine depends for access, protection or its logs. Reload its settings instead.", e.Phrase())
	}
	return verdict.Pass()
}
