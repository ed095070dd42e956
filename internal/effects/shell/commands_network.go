package shell

import (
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
