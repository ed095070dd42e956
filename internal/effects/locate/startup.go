package locate

import (
	"path"
	"strings"

	"github.com/handrail/handrail/event"
)

const (
	// homeStartup is relative to a home folder.
	homeStartup list = `/.bashrc /.bash_profile /.bash_login /.bash_logout /.bash_aliases /.bashrc.d /.profile /.zshrc /.zshenv /.zprofile
		/.zlogin /.zlogout /.cshrc /.tcshrc /.kshrc /.login /.xinitrc /.xprofile /.xsession /.pam_environment /.oh-my-zsh/custom
		/.config/fish/config.fish /.config/fish/conf.d /.config/autostart /.config/systemd /.config/environment.d /.local/share/systemd
		/.ssh/authorized_keys /.ssh/authorized_keys2 /.ssh/rc /.ssh/environment /.ssh/config /.rhosts /.gitconfig /.config/git/config
		/library/launchagents /.config/powershell /documents/powershell /documents/windowspowershell`
	systemStartup list = `/etc/profile /etc/profile.d /etc/bash.bashrc /etc/bashrc /etc/zsh /etc/zshrc /etc/zshenv /etc/zprofile /etc/environment
		/etc/crontab /etc/anacrontab /etc/cron.d /etc/cron.hourly /etc/cron.daily /etc/cron.weekly /etc/cron.monthly /var/spool/cron /var/at
		/etc/systemd /lib/systemd /usr/lib/systemd /etc/init /etc/init.d /etc/rc.d /etc/rc.local /etc/xdg/autostart /etc/update-motd.d
		/etc/udev/rules.d /etc/modules-load.d /etc/ld.so.preload /etc/ssh/sshrc /etc/skel /library/launchagents /library/launchdaemons`
)

// startup judges a write to a file that runs code or admits people later, and reports whether the file is one.
func (l *locator) startup(name string, zone event.Zone) (stake, bool) {
	canon := Canonical(name)
	rest, _ := l.inHome(name)
	inGit := endsIn(path.Dir(canon), ".git/hooks") && path.Ext(canon) != ".sample" || endsIn(canon, ".git/config")
	switch {
	case inGit && zone == event.Scratch:
		return stake{}, false
	case inGit && zone == event.Project:
		return costly("git runs what this file names, after the session too"), true
	case inGit, under(rest, homeStartup), under(canon, systemStartup), strings.Contains(canon, "/start menu/programs/startup/"):
		return final("what this file says takes effect unattended, after the session too",
			"Show the person the lines to add, or set them for one command only."), true
	}
	return stake{}, false
}
