package locate

import (
	"strconv"
	"strings"
)

// opensToAll reports whether a chmod mode, such as 644 or go+r, lets every user read or write.
func opensToAll(mode string) bool {
	if bits, err := strconv.ParseUint(strings.TrimPrefix(mode, "+"), 8, 16); err == nil {
		return bits&0o006 != 0
	}
	for clause := range strings.SplitSeq(mode, ",") {
		if i := strings.IndexAny(clause, "+="); i >= 0 && (i == 0 || strings.ContainsAny(clause[:i], "oa")) {
			added, _, _ := strings.Cut(clause[i:], "-")
			if strings.ContainsAny(added, "rwug") {
				return true
			}
		}
	}
	return false
}
