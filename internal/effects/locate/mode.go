package locate

import (
	"strconv"
	"strings"
)

// opensToAll reports whether a chmod mode, such as 644 or go+r, gives every user one of the rights: "w" or "rw".
func opensToAll(mode, rights string) bool {
	if bits, err := strconv.ParseUint(strings.TrimPrefix(mode, "+"), 8, 16); err == nil {
		return bits&0o002 != 0 || bits&0o004 != 0 && strings.Contains(rights, "r")
	}
	for clause := range strings.SplitSeq(mode, ",") {
		if i := strings.IndexAny(clause, "+="); i >= 0 && (i == 0 || strings.ContainsAny(clause[:i], "oa")) {
			added, _, _ := strings.Cut(clause[i:], "-")
			if strings.ContainsAny(added, rights+"ug") {
				return true
			}
		}
	}
	return false
}
