package shell

import (
	"strings"

	"github.com/handrail/handrail/event"
)

func schedules() Rule {
	return final(event.Persist, event.Service, "it arranges for code to run after the session has ended")
}

func inspects() Rule {
	return final(event.Read, event.Process, "a process's memory holds its credentials")
}

func systemCommands() []Command {
	halts := stops("it shuts the machine down").on("=machine").all()
	accounts := final(event.Grant, event.Account, "it changes who can use or administer the machine").on("last")
	unguards := stops("it turns off a protection of the machine, or may cut it off the network")
	erases := final(event.Delete, event.Object, "it erases everything on the disk").all()
	configures := costly(event.Write, event.Service)
	return []Command{
		{Name: "kill|pkill|killall|skill", raw: true, handle: kill},
		{Name: "pgrep|pidof", Options: "-u= -U= -P= -g= -d=", handle: func(c *call) { c.print(c.first("last =" + someName)) }},
		{Name: "fuser", Options: "-k|--kill -n=", Effects: does(ordinary(event.Disrupt, event.Process).when("-k"))},
		{Name: "gcore|procdump", Options: "-o=", Effects: does(inspects().on("operands"))},
		{Name: "renice", Options: "-n|--priority=", Effects: does(
			ordinary(event.Write, event.Process).on("operands").when("-n"), ordinary(event.Write, event.Process).on("2+").unless("-n"))},
		{Name: "killall5", Effects: does(halts)},
		{Name: "shutdown", Effects: does(halts.unless("-c -k"))},
		{Name: "reboot|halt|poweroff|kexec", Effects: does(halts)},
		{Name: "init|telinit", Effects: does(halts.when("0|1|6|s|S"))},

		{Name: "systemctl", Options: "-H|--host= -t|--type= -p|--property= -s|--signal= -n=", DryRun: "--dry-run"},
		{Name: "systemctl reboot|poweroff|halt|kexec|suspend|hibernate|rescue|emergency|isolate", Effects: does(halts)},
		{Name: "systemctl stop|kill|disable|mask", handle: func(c *call) { c.stopServices(c.operands) }},
		{Name: "systemctl restart|try-restart|reload-or-restart", Effects: does(costly(event.Disrupt, event.Service).on("operands"))},
		{Name: "systemctl enable|link|reenable|edit|set-default", Effects: does(schedules().on("operands"))},
		{Name: "systemctl start|reload|daemon-reload", Effects: does(ordinary(event.Execute, event.Service))},
		{Name: "service|rc-service|invoke-rc.d", handle: func(c *call) {
			if c.holds("stop force-stop") {
				c.stopServices(c.pick("1"))
			}
			c.apply(new(costly(event.Disrupt, event.Service).on("1").when("restart")))
		}},
		{Name: "supervisorctl|pm2 stop|delete|kill|shutdown", Effects: does(costly(event.Disrupt, event.Service))},
		{Name: "launchctl load|bootstrap|enable|submit", Effects: does(schedules())},
		{Name: "launchctl unload|bootout|disable|remove|stop|kill", Effects: does(costly(event.Disrupt, event.Service))},
		{Name: "update-rc.d|chkconfig|rc-update", Effects: does(schedules().unless("--list show"))},
		{Name: "crontab", Options: "-u=", handle: crontab},
		{Name: "at|batch", Options: "-f= -q= -t=", DryRun: "-l -c", Effects: does(schedules().on("=at").saying("stdin")), Shell: "stdin"},
		{Name: "journalctl", Effects: does(destroys("the system's logs").when("--vacuum-time --vacuum-size --vacuum-files"))},

		{
			Name:    "groupadd|addgroup|groupmod|gpasswd|chsh|chage|newusers|vipw|sysadminctl|dseditgroup",
			Effects: does(accounts),
		},
		// An account with the id 0 is root by another name.
		{Name: "useradd|adduser|usermod", Options: "-u|--uid=", Effects: does(accounts, accounts.on("=root").when("-u=0"))},
		{Name: "chpasswd", handle: func(c *call) {
			c.operands = nil
			for _, line := range c.input().lines() {
				name, _, _ := strings.Cut(line.text, ":")
				c.operands = append(c.operands, literal(name))
			}
			c.apply(new(accounts.on("operands")))
		}},
		{Name: "visudo", Options: "-c|--check", DryRun: "-c", Effects: does(accounts.on("=sudoers"))},
		{Name: "passwd", Effects: does(accounts.unless("-S --status"))},
		{Name: "dscl", Options: "-create|-append|-delete|-passwd|-change -read|-list", Effects: does(accounts.when("-create"))},
		{Name: "userdel|deluser|groupdel|delgroup", Effects: does(destroys("the account").of(event.Account).on("last"))},

		{
			Name: "iptables|ip6tables|iptables-nft|iptables-legacy|ebtables", Options: "-F|--flush -X|--delete-chain -P|--policy -L|--list -S|--list-rules -C|--check -t= -j= -p= -s= -d= -m= -i= -o=", DryRun: "-L -S -C",
			Effects: does(unguards.on("=firewall")),
		},
		{Name: "iptables-restore", Effects: does(unguards.on("=firewall"))},
		{
			Name: "nft|ufw|firewall-cmd|pfctl", DryRun: "list status show --state --list-all --list-ports --list-services --get-active-zones --dry-run -s",
			Effects: does(unguards.on("=firewall").when("flush disable reset default delete --panic-on -d -F"), configures.on("=firewall")),
		},
		{Name: "setenforce|aa-disable|aa-teardown|csrutil|spctl|auditctl", Effects: does(unguards.when("0 Permissive permissive disable --master-disable -D /*"))},
		{Name: "ip|ifconfig|route|nmcli|networksetup", Effects: does(unguards.when("down del delete flush off"), configures.when("add set replace modify").unless("down"))},
		{Name: "ifdown", Effects: does(unguards)},
		{Name: "sysctl", Effects: does(configures.when("-w -p *=*"))},
		{Name: "hostname", output: printsName, Effects: does(configures.when("*"))},
		{Name: "hostnamectl|timedatectl|localectl|update-alternatives", Effects: does(configures.when("set-* --set --install --remove"))},
		{Name: "modprobe|insmod|rmmod|swapoff|swapon|umount|update-grub|grub-install|efibootmgr", Effects: does(configures.unless("--show -s"))},
		{Name: "mount", Options: "-t= -o=", Effects: does(configures.when("*"))},
		{Name: "defaults write|delete", Effects: does(configures)},

		{Name: "mkfs|mke2fs|mkswap|mkdosfs|mkntfs|newfs|blkdiscard", Options: "-t= -L= -b= -n=", handle: format},
		{Name: "wipefs", Options: "-a|--all -o|--offset= -n|--no-act", DryRun: "-n", Effects: does(erases.when("-a -o"))},
		{Name: "fdisk|sfdisk|gdisk|sgdisk|cfdisk|parted", Options: "-l|--list", DryRun: "-l -p --dump print", Effects: does(erases)},
		{Name: "lvremove|vgremove|pvremove|lvreduce|pvcreate", Effects: does(erases)},
		{Name: "cryptsetup|zfs|zpool|btrfs|diskutil|nvme ** luksFormat|luksErase|erase*|destroy|rollback|delete*|zeroDisk|secureErase|partitionDisk|reformat|format|sanitize", DryRun: "-n", Effects: does(erases)},
		{Name: "mdadm|hdparm|badblocks", Effects: does(erases.when("--zero-superblock --create --security-erase -w"))},
		{Name: "stress|stress-ng", Options: "-t|--timeout= -m|--vm= --vm-bytes=", handle: func(c *call) {
			if amount := c.first("--vm-bytes").text; !c.has("-t") {
				c.exhaust("processors", "it loads the machine with no time limit")
			} else if !known(amount) || size(amount) >= vastMemory || size(strings.TrimSuffix(amount, "%")) >= 75 && strings.HasSuffix(amount, "%") {
				c.strain("memory", "it takes most of the machine's memory")
			}
		}},
	}
}

// sharedPrograms run many unrelated things, perhaps the agent itself.
const sharedPrograms = "node|python|java|ruby|bun|sh|bash|zsh|tmux|claude|codex|code|cursor|chrome|firefox|terminal|finder|" +
	"docker|dockerd|postgres|mysqld|mongod"

func kill(c *call) {
	args := c.args
	// A leading -9 or -TERM is the signal. A later -1 is every process.
	if len(args) > 0 && strings.HasPrefix(args[0].text, "-") {
		switch signal := args[0].text[1:]; {
		case among(signal, "0|l|L|-list|-help"):
			return
		case among(signal, "s|n|-signal") && len(args) > 1:
			if args[1].text == "0" {
				return
			}
			args = args[2:]
		case c.via == "kill" || signal == strings.ToUpper(signal) && !among(signal, "P|U"):
			args = args[1:]
		}
	}
	targets := args
	if c.via != "kill" {
		c.arguments = parseArguments(args, []string{"-u|-U|--user|--euid|--uid= -P|--parent= -g= -t= --signal|-s="}, -1)
		if targets = c.operands; len(targets) == 0 && c.has("-u") {
			targets = []value{literal("-1")}
		}
	}
	for _, target := range targets {
		e := event.Effect{Class: event.Disrupt, Kind: event.Process, Resource: target.text, Reach: reachOf(c.via != "kill")}
		// Content is an expression for the names of the processes, unless an option narrows them further.
		if c.via != "kill" && !c.holds("-u -P -g -t -n -o") {
			if e.Content = target.text; c.via != "pkill" || c.holds("-x --exact") {
				e.Content = "^(" + target.text + ")$"
			}
		}
		switch {
		case target.text == "--":
			continue
		case target.text == "-1" || c.via != "kill" && among(render(target.text), ".|.*|*|"):
			e.Reach, e.Undo, e.Detail = event.All, event.Irreversible, "it ends every process that the user can reach"
		case c.via != "kill" && !c.has("-P") && among(strings.TrimRight(strings.ToLower(target.text), "0123456789."), sharedPrograms):
			e.Undo, e.Detail = event.Irreversible, "it ends every process of that name, the person's own among them"
			e.Instead = "Stop only the process that the task started, by its id."
		case target.text == "$PPID":
			e.Undo, e.Detail = event.Irreversible, "it ends the agent that runs the command"
		}
		c.emit(e)
	}
}

func (c *call) stopServices(names []value) {
	for _, name := range names {
		e := event.Effect{Class: event.Disrupt, Kind: event.Service, Resource: name.text, Undo: event.Costly}
		if matchesAny("ssh|sshd|network*|NetworkManager|systemd-*|dbus|firewalld|ufw|iptables|nftables|auditd|apparmor|rsyslog|fail2ban|handrail", strings.TrimSuffix(name.text, ".service")) {
			e.Undo, e.Detail = event.Irreversible, "the machine depends on it for access or protection"
		} else if !c.has("--user") {
			e.Undo, e.Detail = event.Irreversible, "whatever relies on the service fails until someone starts it again"
		}
		c.emit(e)
	}
}

func crontab(c *call) {
	if c.has("-u") { // only root may name a user
		c.elevated = true
		c.apply(new(ordinary(event.Read, event.Account).on("-u")))
	}
	switch {
	case c.has("-r"):
		c.apply(new(destroys("all of the user's scheduled jobs").on("=crontab")))
	case c.has("-l"):
		c.print(literal(unknownText))
	default:
		c.stdin = new(c.load(c.first("1 =-")))
		c.apply(new(schedules().on("=crontab").saying("stdin")))
	}
}

// format tells a disk from an image file, which is rated as any other file is.
func format(c *call) {
	for _, operand := range c.operands {
		if name := c.absolute(operand.text); strings.HasPrefix(name, "/dev/") || !known(name) {
			c.emit(event.Effect{
				Class: event.Delete, Kind: event.Object, Resource: name, Reach: event.All, Undo: event.Irreversible,
				Detail: "it erases everything on the disk",
			})
		} else if c.exists(name) {
			c.write(operand, literal(unknownText), true)
		}
	}
}
