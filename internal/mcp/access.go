package mcp

import (
	"crypto/subtle"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/handrail/handrail/internal/remote"
)

const tokenHeader = "Handrail-Token"

// Access says who may reach a listening gateway. Every user of the machine can
// reach its port, and it acts with the files and credentials of one of them.
type Access struct {
	// Token is what each client must show. If it is empty, none gets in.
	Token string
	// Hosts are the names by which clients call this machine, besides loopback ones.
	Hosts []string
	// Origins are those of the web pages that may call it, besides loopback ones.
	Origins []string
}

// admit checks a request and takes the token out of it, so that the server never sees that.
func (a Access) admit(req *http.Request) error {
	// These keep out the pages in a browser on this machine, also those that point a name of their own at it.
	host := (&url.URL{Host: req.Host}).Hostname()
	if !remote.Loopback(host) && !slices.ContainsFunc(a.Hosts, func(name string) bool { return strings.EqualFold(name, host) }) {
		return fmt.Errorf("the gateway does not go by the name %.100q: allow it with --allow-host", host)
	}
	for _, origin := range req.Header.Values("Origin") {
		if u, err := url.Parse(origin); (err != nil || !remote.Loopback(u.Hostname())) && !slices.Contains(a.Origins, origin) {
			return fmt.Errorf("pages from %.100q may not call the gateway: allow them with --allow-origin", origin)
		}
	}
	// A browser's preflight carries no headers of the page's, and goes no further.
	if !a.takeToken(req) && req.Method != http.MethodOptions {
		return errors.New("the gateway's token is missing or wrong: call /TOKEN" + Path + ", with the token that `handrail mcp token` prints")
	}
	return nil
}

func (a Access) takeToken(req *http.Request) bool {
	is := func(given string) bool {
		return given != "" && subtle.ConstantTimeCompare([]byte(given), []byte(a.Token)) == 1
	}
	found := is(req.Header.Get(tokenHeader))
	req.Header.Del(tokenHeader)
	// Any other credential is the server's.
	if _, token, _ := strings.Cut(req.Header.Get("Authorization"), " "); is(token) {
		req.Header.Del("Authorization")
		found = true
	}
	if token, rest, _ := strings.Cut(strings.TrimPrefix(req.URL.Path, "/"), "/"); is(token) {
		req.URL.Path, found = "/"+rest, true
	}
	return found
}
