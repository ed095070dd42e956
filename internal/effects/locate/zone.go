package locate

import (
	"path"
	"slices"
	"strings"

	"github.com/handrail/handrail/event"
	"github.com/handrail/handrail/internal/wordlist"
)

const (
	systemFolders list = `/bin /boot /dev /etc /lib /lib32 /lib64 /libx32 /nix /opt /proc /run /sbin /snap /sys /usr /var
		/applications /library /system /windows /programdata`
	tempFolders list = `/tmp /var/tmp /dev/shm /var/folders /windows/temp`
	// cacheFolders are relative to a home folder.
	cacheFolders list = `/.cache /library/caches /appdata/local/temp /.npm /.pnpm-store /.yarn/cache /.gradle/caches /.m2/repository
		/.cargo/registry /go/pkg/mod /.nuget/packages /.bun/install/cache /library/developer/xcode/deriveddata`
	systemCaches list = `/var/cache /var/lib/apt/lists`
	// streams are devices that hold nothing.
	streams list = `/dev/null /dev/zero /dev/full /dev/random /dev/urandom /dev/stdin /dev/stdout /dev/stderr /dev/tty
		/dev/fd /proc/self/fd /dev/pts /dev/clipboard`
	// storageDevices start the names under /dev of disks and memory.
	storageDevices list = `sd hd vd xvd nvme mmcblk disk rdisk md dm- mapper loop nbd root mem kmem port block vg zd`
)

func (l *locator) zone(name string) event.Zone {
	if l.projectOf(name) != "" {
		return event.Project
	}
	canon := Canonical(name)
	if rest, ok := l.inHome(name); ok {
		if under(rest, cacheFolders) || l.inTempDir(name) {
			return event.Scratch
		}
		return event.Home
	}
	switch {
	case under(canon, tempFolders), under(canon, systemCaches), under(canon, streams), l.inTempDir(name):
		return event.Scratch
	case canon == "/", under(canon, systemFolders), strings.HasPrefix(canon, "/program files"):
		return event.System
	case wordlist.Has("/home /users", canon):
		return event.Home
	}
	return event.Elsewhere
}

// projectOf returns the project root that holds a path, or "".
func (l *locator) projectOf(name string) string {
	if i := slices.IndexFunc(l.Project, func(root string) bool { return within(name, root) }); i >= 0 {
		return l.Project[i]
	}
	return ""
}

// inTempDir reports whether a path lies inside the folder that TMPDIR names.
func (l *locator) inTempDir(name string) bool {
	dir, _ := l.Host.Getenv("TMPDIR")
	dir = clean(dir)
	return name != dir && within(name, dir) && !within(l.home(), dir) && !isTop(Canonical(dir))
}

// inHome returns the canonical rest of a path, such as "/.ssh", if it lies in anyone's home folder.
func (l *locator) inHome(name string) (rest string, ok bool) {
	if l.home() != "/" && within(name, l.home()) {
		return strings.ToLower(name[len(l.home()):]), true
	}
	return cutHome(Canonical(name))
}

// cutHome is inHome by a canonical name alone. On another machine, a home is known only as "~".
func cutHome(canon string) (rest string, ok bool) {
	for _, home := range []string{"/root", "/var/root", "~", "/~"} {
		if within(canon, home) {
			return canon[len(home):], true
		}
	}
	for _, homes := range []string{"/home/", "/users/", "/var/home/"} {
		if rest, ok := strings.CutPrefix(canon, homes); ok {
			if i := strings.IndexByte(rest, '/'); i >= 0 {
				return rest[i:], true
			}
			return "", true
		}
	}
	return "", false
}

// isTop reports whether a canonical name is the root, a home folder or the folder of all homes.
func isTop(canon string) bool {
	rest, ok := cutHome(canon)
	return ok && rest == "" || wordlist.Has("/ /home /users", canon)
}

// whole names the large thing that a folder amounts to, or returns "".
func (l *locator) whole(dir string) string {
	canon := Canonical(dir)
	switch file, err := l.Host.Lstat(dir); {
	case err == nil && file.Mode.IsRegular():
	case canon == "/":
		return "the whole file system"
	case isTop(canon), within(l.home(), dir):
		return "a whole home folder"
	case slices.ContainsFunc(l.Project, func(root string) bool { return within(root, dir) }) && !l.spareWorktree(dir):
		return "the whole project"
	case wordlist.Has(tempFolders, canon):
		return "the temporary files of every program"
	case wordlist.Has("/mnt /media /volumes", canon), wordlist.Has("/mnt /volumes", path.Dir(canon)):
		return "a whole disk"
	}
	return ""
}

// spareWorktree reports whether dir is a linked worktree other than the one that the session works in.
func (l *locator) spareWorktree(dir string) bool {
	return slices.Index(l.Project, dir) > 0 && l.exists(dir+"/.git") && !l.isDir(dir+"/.git") && !within(l.Project[0], dir)
}

// isStorage reports whether a path is a raw disk or memory.
func isStorage(canon string) bool {
	if device, ok := strings.CutPrefix(canon, "/dev/"); ok {
		for prefix := range strings.FieldsSeq(storageDevices) {
			if strings.HasPrefix(device, prefix) {
				return true
			}
		}
	}
	return canon == "/proc/kcore"
}

// foreign reports whether a path belongs to some other machine, so that its absence here says nothing.
func (l *locator) foreign(name string) bool {
	if l.projectOf(name) != "" || within(name, l.home()) {
		return false
	}
	if hasDrive(name) {
		return !l.exists(name[:2] + "/")
	}
	rest, ok := cutHome(Canonical(name))
	return ok && !l.exists(name[:max(0, len(name)-len(rest))])
}
