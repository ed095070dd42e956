package secrets

import (
	"slices"
	"strings"
)

// optionValues finds the passwords that command lines pass as options.
func optionValues(text string) (found []Match) {
	for at := 0; ; {
		i := strings.Index(text[at:], " -")
		if i < 0 {
			return found
		}
		start := at + i + 1
		for at = start; at < len(text) && (isAlnum(text[at]) || text[at] == '-' || text[at] == '_'); {
			at++
		}
		// A short option means a password only to some programs.
		const reach = 200
		before := text[max(0, start-reach):start]
		before = before[strings.LastIndexAny(before, "\n;|&")+1:]
		after := func(programs ...string) bool {
			return slices.ContainsFunc(programs, func(name string) bool { return strings.Contains(before, name) })
		}
		var m Match
		switch option := text[start:at]; {
		case strings.HasPrefix(option, "--") && SecretLabel(option) != "",
			option == "-p" && (strings.HasSuffix(before, "sshpass ") || after("login ", "mongo")), option == "-a" && after("redis-cli"):
			m = valueAt(text, at)
		case strings.HasPrefix(option, "-p") && after("mysql", "mariadb") && !strings.HasPrefix(text[start+2:], " "):
			m = valueAt(text, start+2)
		case (option == "-u" || option == "--user") && after("curl"):
			m = valueAt(text, at)
			user, password, _ := strings.Cut(m.Value, ":")
			m.Value, m.start = password, m.start+len(user)+1
		}
		if credible(m.Value, true) && m.Value[0] != '-' && m.Value[0] != '=' {
			m.Kind, m.Labelled = "password", true
			found = append(found, m)
		}
	}
}
