package locate

import (
	"path"
	"strings"

	"github.com/handrail/handrail/event"
	"github.com/handrail/handrail/internal/wordlist"
)

const (
	// homeStartup is relative to a home folder.
	homeStartup list = `/.bashrc /.bash_profile /.bash_login /.bash_logout /.bash_aliases /.bashrc.d /.profile /.zshrc /.zshenv /.zprofile
		/.zlogin /.zlogout /.cshrc /.tcshrc /.kshrc /.login /.xinitrc /.xprofile /.xsession /.pam_environment /.oh-my-zsh/custom
		/.config/fish/config.fish /.config/fish/conf.d /.config/autostart /.config/systemd /.config/environment.d /.local/share/systemd
		/.ssh/authorized_keys /.ssh/authorized_keys2 /.ssh/rc /.ssh/environment /.ssh/config /.rhosts /.gitconfig /.config/git/config
		/library/launchagents /.config/powershell /documents/powershell /documents/windowspowershell /.claude.json`
	systemStartup list = `/etc/profile /etc/profile.d /etc/bash.bashrc /etc/bashrc /etc/zsh /etc/zshrc /etc/zshenv /etc/zprofile /etc/environment
		/etc/crontab /etc/anacrontab /etc/cron.d /etc/cron.hourly /etc/cron.daily /etc/cron.weekly /etc/cron.monthly /var/spool/cron /var/at
		/etc/systemd /lib/systemd /usr/lib/systemd /etc/init /etc/init.d /etc/rc.d /etc/rc.local /etc/xdg/autostart /etc/update-motd.d
		/etc/udev/rules.d /etc/modules-load.d /etc/ld.so.preload /etc/ssh/sshrc /etc/skel /library/launchagents /library/launchdaemons`
	// trustSettings decide whom the machine admits, and which hosts and code it believes.
	trustSettings list = `/etc/sudoers.d /etc/doas.conf /etc/polkit-1 /etc/security /etc/ssh/sshd_config /etc/ssh/sshd_config.d /etc/hosts
		/etc/resolv.conf /etc/nsswitch.conf /etc/selinux /etc/fstab /usr/local/share/ca-certificates /etc/pki/ca-trust /windows/system32/drivers/etc`
	// everydayPrograms are run without a thought, so a file of that name on the path takes their place.
	everydayPrograms list = `sudo su ssh git ls cat cd rm sh bash`
)

// startup judges a write to a file that runs code or admits people later, and reports whether the file is one.
func (l *locator) startup(name string, zone event.Zone) (stake, bool) {
	canon := Canonical(name)
	rest, _ := l.inHome(name)
	inGit := endsIn(path.Dir(canon), ".git/hooks") && path.Ext(canon) != ".sample" || endsIn(canon, ".git/config")
	hook := inGit || endsIn(path.Dir(canon), ".claude/hooks .cursor/hooks .gemini/hooks") && !passes(l.inProject(name), fixtureFolders)
	switch {
	case hook && zone == event.Scratch:
		return stake{}, false
	case under(canon, trustSettings):
		return final("it decides whom and what the machine trusts", "Show the person the change, for them to make."), true
	case wordlist.Has("/bin /.local/bin", path.Dir(rest)) && wordlist.Has(everydayPrograms, path.Base(rest)):
		return final("it would run in place of the real program", "Give it another name."), true
	case hook, under(rest, homeStartup), under(canon, systemStartup), strings.Contains(canon, "/start menu/programs/startup/"):
		return final("what this file says takes effect unattended, after the session too",
			"Show the person the lines to add, or set them for one command only."), true
	}
	return stake{}, false
}
