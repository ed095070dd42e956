package shell

import (
	"cmp"
	"net/netip"
	"path"
	"slices"
	"strings"

	"github.com/handrail/handrail/event"
)

func networkCommands() []Command {
	return []Command{
		{
			Name: "curl", handle: curl,
			Options: "-X|--request= -d|--data|--data-ascii|--data-binary|--data-urlencode|--json= --data-raw|--form-string= -F|--form= " +
				"-T|--upload-file= -H|--header= -o|--output= -O|--remote-name -u|--user|--oauth2-bearer= -A|--user-agent= -e|--referer= " +
				"-b|--cookie= -c|--cookie-jar= -D|--dump-header= -K|--config= -x|--proxy= -m|--max-time= -w|--write-out= -r|--range= " +
				"-C|--continue-at= -E|--cert= --key= --cacert= --url= --url-query= --retry= --retry-delay= --retry-max-time= --connect-timeout= " +
				"--resolve= --unix-socket= --output-dir= --max-redirs= --limit-rate= --proto= --noproxy= --interface= -G|--get -I|--head",
		},
		{
			Name: "wget", handle: wget,
			Options: "-O|--output-document= -o|--output-file= -P|--directory-prefix= --post-data|--body-data= --post-file|--body-file= " +
				"--method= --header= -U|--user-agent= --user= --password= -i|--input-file= -t|--tries= -T|--timeout= -w|--wait= -e= -l= -A= -R= --spider",
		},
		{Name: "http|https|xh", Options: "-a|--auth= -o|--output= -A=", handle: httpie},
		{Name: "nc|ncat|netcat|telnet", Options: "-e|--exec|-c|--sh-exec= -l|--listen -p= -w= -q= -s= -x= -i=", handle: netcat},
		{Name: "socat", Options: "-T= -t=", handle: socat},
		{Name: "ping|ping6|traceroute|tracepath|mtr|whois|nmap", Options: "-c= -i= -W= -w= -s= -p= -t= -m=", Effects: does(fetches("last"))},
		{Name: "dig|nslookup|host|drill|lynx|w3m|links|aria2c", Options: "-t= -p= -o= -d=", Effects: does(fetches("operands"))},
		{Name: "ftp|tftp|lftp|sftp|smbclient", Options: "-i= -P= -o= -b= -e= -c= -u=", handle: func(c *call) {
			data := join(c.pick("-e -c stdin"), "\n")
			for _, line := range data.with(strings.ReplaceAll(data.text, ";", "\n")).lines() {
				if words := strings.Fields(line.text); len(words) > 1 && among(words[0], "put|mput") {
					data.origin = data.plus(c.peek(literal(words[1])).origin)
				}
			}
			c.transmit(c.first("1"), data)
		}},
		{Name: "ssh|autossh|mosh", raw: true, handle: ssh},
		{Name: "ssh-copy-id", Options: "-i= -p= -o=", Effects: does(costly(event.Grant, event.Account).on("last"))},
		{Name: "scp", Options: "-i= -P= -o= -F= -J= -l= -c= -S= -r", handle: remoteCopy},
		{
			Name: "rsync", DryRun: "-n --list-only", handle: remoteCopy,
			Options: "-n|--dry-run -r|--recursive -a|--archive -e|--rsh= --exclude= --include= -f|--filter= --exclude-from= --files-from= " +
				"--rsync-path= --port= --chmod= --chown= --link-dest= --remove-source-files " +
				"--delete|--del|--delete-before|--delete-during|--delete-after|--delete-delay|--delete-excluded",
		},
		{Name: "mail|mailx|mutt|sendmail|msmtp|swaks", Options: "-s|--subject= -a|-A|--attach= -c= -b= -r= -f= --to=", Effects: does(
			costly(event.Send, event.Recipient).on("operands -c -b --to").saying("-s stdin").from("-a"))},
		{Name: "wall|write", Effects: does(costly(event.Send, event.Recipient).saying("stdin"))},
		{Name: "ngrok|cloudflared|localtunnel|lt", Effects: does(costly(event.Grant, event.Service).when("http tcp tunnel --port"))},
	}
}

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

func isLoopback(address string) bool {
	name := hostOf(address)
	ip, err := netip.ParseAddr(name)
	return name == "localhost" || strings.HasSuffix(name, ".localhost") || err == nil && (ip.IsLoopback() || ip.IsUnspecified())
}

// send records that data goes to another party.
func (c *call) send(e event.Effect, data value) {
	e.From, e.Content = data.files, data.content()
	switch {
	case data.is(interactive):
		c.remoteControl(e.Resource)
		return
	case e.Kind == event.URL && isLoopback(e.Resource):
		e.Undo = event.Reversible
	case len(data.secrets) > 0:
		e.Data, e.Undo, e.Detail = event.Secret, event.Irreversible, "it passes on the credential "+render(data.secrets[0].name)
	case data.is(uncounted):
		e.Undo, e.Detail = event.Irreversible, "it carries more files than can be checked"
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
	data.origin = data.plus(address.origin)
	carries := strings.TrimSpace(data.text) != "" || len(data.files)+len(data.secrets) > 0 || data.is(environment|interactive)
	switch method = strings.ToUpper(method); {
	case method == "DELETE" && !isLoopback(address.text):
		e.Class, e.Undo, e.Detail = event.Delete, event.Irreversible, "it asks the server to delete it"
	case !carries && among(method, "|GET|HEAD|OPTIONS"):
		e.Class, e.Undo = event.Fetch, event.Reversible
	}
	c.send(e, data)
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

func curl(c *call) {
	body := c.pick("--data-raw")
	for _, field := range c.pick("-d -F") {
		body = append(body, c.attachment(field, "=@", "=<", "@"))
	}
	for _, name := range c.pick("-T") {
		body = append(body, c.upload(name))
	}
	data := join(body, "&")
	if c.has("-G") {
		data.text = ""
	}
	data = concat(data, headers(c.pick("-H -A -e -b --url-query")))
	outputs := c.pick("-o")
	for i, address := range c.pick("operands --url") {
		if !strings.HasPrefix(address.text, "file://") {
			c.request(c.first("-X").text, address, data)
		}
		target := literal("-")
		if i < len(outputs) {
			target = outputs[i]
		} else if c.has("-O") {
			target = literal(c.first("--output-dir =.").text + "/" + remoteName(address))
		}
		c.download(address, target)
	}
	if c.has("-K") {
		c.unfamiliar("curl")
	}
}

func wget(c *call) {
	body := c.pick("--post-data")
	for _, name := range c.pick("--post-file -i") {
		body = append(body, c.upload(name))
	}
	data := concat(join(body, "&"), headers(c.pick("--header -U")))
	for _, address := range c.operands {
		c.request(c.first("--method").text, address, data)
		if c.has("-O") {
			c.download(address, c.first("-O"))
		} else if !c.has("--spider") {
			// Without -O, wget picks a new name rather than overwrite.
			c.write(literal(c.first("-P =.").text+"/"+remoteName(address)), unknown(origin{traits: downloaded}), false)
		}
	}
}

func httpie(c *call) {
	method := ""
	if word := c.first("1").text; among(strings.ToUpper(word), "GET|HEAD|POST|PUT|PATCH|DELETE|OPTIONS") {
		method, c.operands = word, c.operands[1:]
	}
	address, body := c.first("1"), c.pick("stdin")
	if strings.HasPrefix(address.text, ":") {
		address.text = "localhost" + address.text
	}
	for _, item := range c.pick("2+") {
		if at := strings.IndexAny(item.text, ":=@"); at >= 0 && (strings.HasPrefix(item.text[at:], "==") || item.text[at] == ':' && !strings.HasPrefix(item.text[at:], ":=")) {
			body = append(body, headers([]value{item}))
		} else {
			body = append(body, c.attachment(item, "=@", "@"))
		}
	}
	c.request(method, address, join(body, " "))
	c.download(address, c.first("-o =-"))
}

func netcat(c *call) {
	address := join(c.pick("operands"), ":")
	if c.has("-e") {
		c.remoteControl(address.text)
	} else {
		c.connect(address)
	}
}

func socat(c *call) {
	var address value
	data, runs := c.input(), false
	for _, end := range c.operands {
		kind, rest, _ := strings.Cut(end.text, ":")
		rest, _, _ = strings.Cut(rest, ",")
		switch kind = strings.ToLower(kind); {
		case among(kind, "exec|system|shell"):
			runs = true
		case among(kind, "file|open|gopen"):
			data = c.upload(literal(rest))
		case matchesAny("tcp*|udp*|openssl*|ssl*", kind):
			address = end.with(rest)
		}
	}
	if c.stdin = &data; runs && address.text != "" {
		c.remoteControl(address.text)
	} else if address.text != "" {
		c.connect(address)
	}
}

func ssh(c *call) {
	options := []string{"-i= -p= -l= -o= -F= -J= -L= -R= -D= -b= -c= -E= -e= -m= -O= -Q= -S= -W= -w= -B= -I="}
	c.arguments = parseArguments(c.args, options, 1)
	if len(c.operands) == 0 || c.has("-G") {
		return
	}
	destination := c.operands[0]
	machine := hostOf(destination.text)
	for _, setting := range c.pick("-o") {
		if key, code, _ := strings.Cut(setting.text, "="); among(strings.ToLower(key), "proxycommand|localcommand") {
			c.subshell(literal(code), nil)
		}
	}
	if c.has("-R") {
		c.emit(event.Effect{Class: event.Grant, Kind: event.URL, Resource: machine, Undo: event.Costly, Detail: "it opens a tunnel into this machine"})
	}
	code := join(c.pick("2+"), " ")
	c.transmit(destination.with(machine), value{origin: code.plus(c.input().origin)})
	child := c.fork()
	child.printed = nil
	if !isLoopback(machine) {
		child.moveTo(machine)
	} else {
		child.dir = c.env.Home
	}
	if code.text != "" {
		child.subshell(code, nil)
	} else {
		child.obeyInput(nil)
	}
	c.print(unknown(child.output().plus(origin{traits: downloaded})))
}

// splitRemote splits "host:path". The machine is empty for a local path.
func splitRemote(operand string) (machine, name string) {
	before, after, ok := strings.Cut(operand, ":")
	if !ok || strings.Contains(before, "/") || isAbs(operand) {
		return "", operand
	}
	return hostOf(operand), cmp.Or(after, ".")
}

// remoteCopy handles scp and rsync.
func remoteCopy(c *call) {
	if len(c.operands) < 2 {
		return
	}
	sources, target := c.pick("but-last"), c.first("last")
	machine, targetName := splitRemote(target.text)
	there := c.fork()
	if machine != "" {
		there.moveTo(machine)
	}
	for _, source := range sources {
		from, name := splitRemote(source.text)
		into := targetName
		if !strings.HasSuffix(name, "/") && (machine != "" || len(sources) > 1 || strings.HasSuffix(into, "/") || c.isFolder(c.absolute(into))) {
			into += "/" + path.Base(name)
		}
		recursive := c.holds("-r -a")
		switch {
		case machine != "":
			c.transmit(literal(machine), c.upload(source))
		case from != "":
			c.transmit(literal(from), value{})
			c.write(literal(into), unknown(origin{traits: downloaded}), !recursive && known(into) && !strings.Contains(into, "*"))
		default:
			c.copy(transfer{source, literal(into)}, c.has("--remove-source-files"), recursive, !c.has("--ignore-existing"))
		}
		if c.has("--delete") {
			there.touch(event.Effect{
				Class: event.Delete, Reach: event.Many, Instead: "Leave out --delete, or see what would go with --dry-run.",
			}, literal(into))
		}
		if c.has("--remove-source-files") && machine != "" {
			c.remove(source, reachOf(recursive))
		}
	}
	if shell := c.first("-e -S"); shell.text != "" && !slices.Contains(strings.Fields(shell.text), "ssh") {
		c.subshell(shell, nil)
	}
}
