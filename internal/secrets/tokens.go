package secrets

import "strings"

// tokenFormats are credentials that their issuer marks with a prefix.
var tokenFormats = []struct {
	prefix string
	length int // the least that a real one has
}{
	{"AKIA", 20},
	{"ASIA", 20},
	{"AIza", 35},
	{"ya29.", 30},
	{"GOCSPX-", 25},
	{"ghp_", 24},
	{"gho_", 24},
	{"ghu_", 24},
	{"ghs_", 24},
	{"ghr_", 24},
	{"github_pat_", 30},
	{"glpat-", 24},
	{"sk-", 20},
	{"sk_live_", 18},
	{"sk_test_", 18},
	{"rk_live_", 18},
	{"whsec_", 24},
	{"xoxb-", 20},
	{"xoxp-", 20},
	{"xoxa-", 20},
	{"xapp-", 20},
	{"SG.", 40},
	{"npm_", 36},
	{"pypi-", 50},
	{"hf_", 30},
	{"dop_v1_", 40},
	{"shpat_", 30},
	{"hvs.", 24},
	{"AGE-SECRET-KEY-", 60},
	{"eyJ", 40},
}

func tokens(text string) []Match {
	var found []Match
	for i := 0; i < len(text); i++ {
		start := i
		for i < len(text) && (isAlnum(text[i]) || text[i] == '_' || text[i] == '-' || text[i] == '.') {
			i++
		}
		if i-start < 12 {
			continue
		}
		word := strings.TrimRight(text[start:i], ".")
		if strings.ContainsAny(word, "0123456789") && (hasTokenPrefix(word) || followsScheme(text[:start])) {
			found = append(found, Match{Kind: "token", Value: word, start: start})
		}
	}
	return found
}

func hasTokenPrefix(word string) bool {
	for _, f := range tokenFormats {
		if len(word) >= f.length && strings.HasPrefix(word, f.prefix) {
			// Any base64 JSON starts with eyJ; a signed token has three parts.
			return f.prefix != "eyJ" || strings.Count(word, ".") == 2
		}
	}
	return false
}

func followsScheme(before string) bool {
	return strings.HasSuffix(before, "Bearer ") || strings.HasSuffix(before, ": Basic ") || strings.HasSuffix(before, ": token ")
}

// privateKeys finds the bodies of PEM private keys, even if cut short.
func privateKeys(text string) []Match {
	var found []Match
	for at := 0; ; {
		i := strings.Index(text[at:], "-----BEGIN ")
		if i < 0 {
			return found
		}
		at += i + len("-----BEGIN ")
		label, _, ok := strings.Cut(text[at:min(at+40, len(text))], "-----")
		if !ok || !strings.Contains(label, "PRIVATE KEY") {
			continue
		}
		at += len(label) + len("-----")
		body, _, closed := strings.Cut(text[at:], "-----END ")
		if !closed {
			body = body[:len(body)-len(strings.TrimLeftFunc(body, isKeyRune))]
		}
		if len(body) >= 16 {
			found = append(found, Match{Kind: "private key", Value: body, start: at})
		}
		at += len(body)
	}
}

func isKeyRune(r rune) bool {
	return r < 128 && isAlnum(byte(r)) || strings.ContainsRune("+/=\r\n\\", r)
}

// urlPasswords finds the password in scheme://user:password@host.
func urlPasswords(text string) []Match {
	var found []Match
	for at := 0; ; {
		i := strings.Index(text[at:], "://")
		if i < 0 {
			return found
		}
		at += i + len("://")
		authority := text[at:]
		if end := strings.IndexAny(authority, "/ \t\r\n\"'"); end >= 0 {
			authority = authority[:end]
		}
		colon, host := strings.IndexByte(authority, ':'), strings.LastIndexByte(authority, '@')
		if 0 <= colon && colon < host && credible(authority[colon+1:host], true) {
			found = append(found, Match{Kind: "password", Value: authority[colon+1 : host], start: at + colon + 1})
		}
	}
}
