package host

import (
	"io/fs"
	"path"
	"slices"
	"strconv"
	"strings"
)

// A User is an account on a host.
type User struct {
	Name string
	UID  int
	GIDs []int
	// Admin is set for root, and for members of a group that may usually act as root.
	Admin bool
}

// LookupUser finds an account in /etc/passwd, and its groups in /etc/group.
func LookupUser(h Host, name string) (User, bool) {
	accounts := table(h, "/etc/passwd")
	i := slices.IndexFunc(accounts, func(row []string) bool { return row[0] == name })
	if i < 0 {
		return User{}, false
	}
	u := User{Name: name, UID: number(accounts[i][2]), GIDs: []int{number(accounts[i][3])}}
	u.Admin = u.UID == 0
	for _, group := range table(h, "/etc/group") {
		if gid := number(group[2]); gid == u.GIDs[0] || slices.Contains(strings.Split(group[3], ","), name) {
			u.GIDs = append(u.GIDs, gid)
			u.Admin = u.Admin || slices.Contains([]string{"sudo", "wheel", "admin"}, group[0])
		}
	}
	return u, true
}

// table returns the rows of a colon-separated file that have at least four fields.
func table(h Host, name string) (rows [][]string) {
	data, _ := h.ReadFile(name, 8<<20) // an unreadable table has no rows
	for line := range strings.Lines(string(data)) {
		if row := strings.Split(strings.TrimSpace(line), ":"); len(row) >= 4 {
			rows = append(rows, row)
		}
	}
	return rows
}

// number parses an id. A malformed one is -1, never root's.
func number(text string) int {
	if n, err := strconv.Atoi(text); err == nil {
		return n
	}
	return -1
}

// Access is a set of permission bits.
type Access fs.FileMode

// The permissions.
const (
	Search Access = 1 << iota // to enter a folder or run a file
	Write
	Read
)

// May reports whether a file's mode gives the user this access. Access control lists are not consulted.
func (u User) May(access Access, file File) bool {
	granted := Access(file.Mode.Perm())
	switch {
	case u.UID == 0:
		return true
	case u.UID == file.UID:
		granted >>= 6
	case slices.Contains(u.GIDs, file.GID):
		granted >>= 3
	}
	return granted&access == access
}

// Barrier returns the outermost folder above name that the user may not enter, or "".
func (u User) Barrier(h Host, name string) (barrier string) {
	for dir := path.Dir(name); dir != name; name, dir = dir, path.Dir(dir) {
		if file, err := h.Lstat(dir); err == nil && file.Mode.IsDir() && !u.May(Search, file) {
			barrier = dir
		}
	}
	return barrier
}
