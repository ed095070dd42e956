package shell

import (
	"cmp"
	"net/netip"
	"path"
	"strings"

	"github.com/handrail/handrail/event"
	"github.com/handrail/handrail/internal/address"
)

// hostOf returns the host in a URL or in "user@host:path".
func hostOf(address string) string {
	if _, rest, ok := strings.Cut(address, "://"); ok {
		address = rest
	}
	if end := strings.IndexAny(address, `/?#\`); end >= 0 {
		address = address[:end]
	}
	address = address[strings.LastIndexByte(address, '@')+1:]
	if bracketed, ok := strings.CutPrefix(address, "["); ok {
		address, _, _ = strings.Cut(bracketed, "]")
		return address
	}
	address, _, _ = strings.Cut(address, ":")
	return address
}

func isLoopback(target string) bool {
	return address.Loopback(strings.ToLower(hostOf(target)))
}

// send records that data goes to another party.
func (c *call) send(e event.Effect, data value) {
	e.From, e.Content = data.files, data.content()
	switch {
	case data.is(interactive):
		c.remoteControl(e.Resource)
		return
	case e.Kind == event.URL && e.Class != event.Delete && isLoopback(e.Resource):
		e.Undo = event.Reversible
	case len(data.secrets) > 0:
		e.Data, e.Undo, e.Detail = event.Secret, event.Irreversible, "it passes on the credential "+render(data.secrets[0].name)
	case data.is(uncounted):
		e.Undo, e.Detail = event.Irreversible, "it carries more files than can be checked"
	case data.is(dumped) && !data.is(environment):
		e.Undo, e.Detail = event.Irreversible, "it carries a whole repository or database"
	case data.is(environment):
		e.Data, e.Undo, e.Detail = event.Secret, event.Irreversible, "it passes on every environment variable"
	}
	c.emit(e)
}

func (c *call) remoteControl(address string) {
	c.emit(event.Effect{
		Class: event.Grant, Kind: event.URL, Resource: address, Reach: event.All, Undo: event.Irreversible,
		Detail: "it lets whoever is at the other end run commands on this machine",
	})
}

// transmit records a connection, which is a send if any data goes with it or in its address.
func (c *call) transmit(address, data value) { c.request("", address, data) }

func (c *call) request(method string, address, data value) {
	e := event.Effect{Class: event.Send, Kind: event.URL, Resource: address.text, Undo: event.Costly}
	if login, rest, ok := strings.Cut(address.text, "@"); ok && known(rest) && strings.Count(login, "/") == 2 && strings.Contains(login, "://") {
		// A credential before the host authorises the request, as a header would.
		address.secrets = nil
	}
	data.origin = data.plus(address.origin)
	carries := strings.TrimSpace(data.text) != "" || len(data.files)+len(data.secrets) > 0 || data.is(environment|interactive)
	switch method = strings.ToUpper(method); {
	case method == "DELETE" && (!isLoopback(address.text) || among(path.Base(render(address.text)), "_all|*")):
		e.Class, e.Undo, e.Detail = event.Delete, event.Irreversible, "it asks the server to delete it"
	case deletesByMutation(data.text) && !isLoopback(address.text):
		e.Class, e.Undo, e.Detail = event.Delete, event.Irreversible, "its GraphQL mutation asks the server to delete something"
	case !carries && among(method, "|GET|HEAD|OPTIONS"):
		e.Class, e.Undo = event.Fetch, event.Reversible
	}
	c.send(e, data)
}

func deletesByMutation(body string) bool {
	before, mutation, _ := strings.Cut(body, "mutation")
	_, field, _ := strings.Cut(mutation, "{")
	field, _, _ = strings.Cut(field, "(")
	return strings.Contains(before, "query") && matchesAny("*delete*|*destroy*", strings.ToLower(field))
}

// connect records a two-way connection on standard input and output.
func (c *call) connect(address value) {
	c.transmit(address, c.input())
	c.print(unknown(origin{traits: downloaded}))
}

// headers returns what a request's headers carry, apart from the credentials that authorise it.
func headers(values []value) value {
	var carried value
	for _, header := range values {
		name, _, _ := strings.Cut(strings.ToLower(header.text), ":")
		if matchesAny("*authorization|*token|*key|cookie|x-*auth*", name) {
			header.secrets = nil
		}
		carried.origin = carried.plus(header.origin)
	}
	return carried
}

// attachment returns a field of a request, or the file that it names after one of the markers.
func (c *call) attachment(field value, markers ...string) value {
	for _, marker := range markers {
		if name, file, ok := strings.Cut(field.text, marker); ok && !strings.ContainsAny(name, `="{ `) {
			file, _, _ = strings.Cut(file, ";")
			return c.upload(field.with(file))
		}
	}
	return field
}

// upload returns a file as the body of a request. Its text is left to be read from From.
func (c *call) upload(name value) value {
	body := c.peek(name)
	body.text = cmp.Or(body.text, unknownText)
	return body
}

// download records where the reply to a request goes: "-" is standard output.
func (c *call) download(address, target value) {
	reply := unknown(origin{traits: downloaded})
	if name, ok := strings.CutPrefix(address.text, "file://"); ok {
		reply = c.read(literal(name), event.One)
	}
	// A cloud machine's metadata service hands out its credentials.
	if ip, _ := netip.ParseAddr(hostOf(address.text)); (ip.IsLinkLocalUnicast() || strings.HasPrefix(hostOf(address.text), "metadata.")) &&
		matchesAny("*credentials*|*token*", address.text) {
		reply.secrets = []secret{{event.Account, "cloud credentials"}}
	}
	if among(target.text, "-|/dev/stdout") {
		c.print(reply)
	} else {
		c.write(target, reply, true)
	}
}

func remoteName(address value) string {
	name, _, _ := strings.Cut(render(address.text), "?")
	return path.Base(name)
}
