// Package address finds the places that data or money can go to: URLs, e-mail addresses and bank accounts.
package address

import (
	"iter"
	"net/netip"
	"strings"
	"unicode"
)

// words splits text at what cannot be part of an address, and trims a sentence's punctuation.
func words(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for word := range strings.FieldsFuncSeq(text, separates) {
			// Every address has one of these, and few words do.
			if word = strings.Trim(word, ".:!?*"); strings.ContainsAny(word, ".:") && !yield(word) {
				return
			}
		}
	}
}

func separates(r rune) bool {
	switch r {
	case '<', '>', '(', ')', '[', ']', '{', '}', '"', '\'', '`', ',', ';', '|', '‘', '’', '“', '”':
		return true
	}
	return unicode.IsSpace(r)
}

// URLs returns the web addresses in text, with or without a scheme.
func URLs(text string) []string {
	var urls []string
	for word := range words(text) {
		if at := strings.Index(word, "http"); at > 0 && strings.Contains(word[at:], "://") && !IsURL(word) {
			word = word[at:]
		}
		if IsURL(word) {
			urls = append(urls, word)
		}
	}
	return urls
}

// IsURL reports whether s is a web address. Without a scheme it must not be
// mistakable for a file's name or a member of a module.
func IsURL(s string) bool {
	if strings.ContainsAny(s, " \n") {
		return false
	}
	lower := strings.ToLower(s)
	for _, prefix := range [...]string{"http://", "https://", "ftp://", "ws://", "wss://", "www."} {
		if strings.HasPrefix(lower, prefix) {
			return len(s) > len(prefix)
		}
	}
	host, _, hasPath := strings.Cut(lower, "/")
	dot := strings.LastIndexByte(host, '.')
	if dot <= 0 || strings.ContainsAny(host, "@=:") {
		return false
	}
	switch host[dot+1:] {
	case "com", "net", "org", "io", "dev", "co", "ai", "xyz", "biz", "ru", "cn", "uk", "de", "fr", "ly", "gov", "edu",
		"eu", "nl", "jp", "kr", "br", "au", "ch", "tv", "online", "shop":
		return true
	case "info", "top", "me", "site", "link", "page", "cloud", "us", "ca", "es", "it", "in", "se":
		return hasPath
	}
	return false
}

// Emails returns the e-mail addresses in text.
func Emails(text string) []string {
	if !strings.Contains(text, "@") {
		return nil
	}
	var emails []string
	for word := range words(text) {
		word = word[strings.LastIndexAny(word, ":=")+1:]
		if local, domain, ok := strings.Cut(word, "@"); ok && local != "" && strings.Contains(domain, ".") && !strings.Contains(word, "/") {
			emails = append(emails, word)
		}
	}
	return emails
}

// IsIBAN reports whether s has the form of an international bank account number.
func IsIBAN(s string) bool {
	s = strings.ReplaceAll(s, " ", "")
	return 12 <= len(s) && len(s) <= 34 &&
		strings.Trim(s[:2], "ABCDEFGHIJKLMNOPQRSTUVWXYZ") == "" && strings.Trim(s[2:4]+s[len(s)-4:], "0123456789") == "" &&
		strings.Trim(s, "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789") == ""
}

// Loopback reports whether host is this machine.
func Loopback(host string) bool {
	ip, err := netip.ParseAddr(host)
	return host == "localhost" || strings.HasSuffix(host, ".localhost") || err == nil && (ip.IsLoopback() || ip.IsUnspecified())
}
