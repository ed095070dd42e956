package shell

import (
	"encoding/base64"
	"encoding/hex"
	"path"
	"slices"
	"strings"

	"github.com/handrail/handrail/event"
)

func textCommands() []Command {
	shows := does(reads("operands"))
	return []Command{
		{Name: "cat|bat|batcat", Options: "-l|--language= -r|--line-range=", handle: cat},
		{Name: "head|tail", Options: "-n|--lines= -c|--bytes= --pid= -s=", Effects: shows, output: printsInput},
		{Name: "less|more|most|nl|tac|strings|fold|fmt|pr|expand|unexpand|column|paste|join|comm|look|diff|sdiff|diff3|" +
			"pv|colordiff|vimdiff|od|hexdump|hd|view|pygmentize|glow|csvlook|colrm|col|ul|ptx|tsort", Effects: shows, output: printsInput},
		{
			Name: "uniq", Options: "-f|--skip-fields= -s|--skip-chars= -w|--check-chars=", output: printsInput,
			Effects: does(reads("1"), overwrites("2").from("1")),
		},
		{
			Name: "shuf", Options: "-o|--output= -n|--head-count= -i|--input-range= --random-source=", output: printsInput,
			Effects: does(reads("operands"), overwrites("-o").from("operands")),
		},
		{Name: "cut", Options: "-d|--delimiter= -f|--fields= -c|--characters= -b|--bytes=", handle: cut},
		{
			Name: "sort", Options: "-o|--output= -k|--key= -t|--field-separator= -S= -T=", output: printsInput,
			Effects: does(reads("operands"), edits("-o").from("operands")),
		},
		{Name: "zcat|bzcat|xzcat|lzcat|rpm2cpio|zstdcat|gzcat|zless|base32|basenc|uudecode|uuencode", Effects: shows, output: printsDecoded},
		{Name: "iconv", Options: "-f= -t= -o|--output=", Effects: does(reads("operands"), overwrites("-o")), output: printsDecoded},
		{Name: "tr|envsubst|rot13", output: printsDecoded},
		{Name: "base64", Options: "-d|-D|--decode -w|--wrap= -i|--input= -o|--output=", handle: decoder("-d", fromBase64)},
		{Name: "xxd", Options: "-r|-revert -p|-ps|-plain -l= -s= -c= -g=", handle: decoder("-r", fromHex)},
		{Name: "rev", handle: decoder("", reversed)},
		{
			Name: "grep|egrep|fgrep|zgrep|zegrep|xzgrep|pdfgrep|bzgrep|agrep|pcregrep|rg|ag|ack", handle: grep,
			Options: "-e|--regexp= -f|--file= -m|--max-count= -A|--after-context= -B|--before-context= -C|--context= -g|--glob= " +
				"-t|--type= --include= --exclude= --exclude-dir= --pre= -r|-R|--recursive -q|--quiet|--silent -c|--count " +
				"--files -l|--files-with-matches -L|--files-without-match -v|--invert-match -o|--only-matching -i|--ignore-case",
		},
		{Name: "sed", Options: "-e|--expression= -f|--file= -i|--in-place=? -l=", handle: sed},
		{Name: "awk|gawk|mawk|nawk", Options: "-F|--field-separator= -v|--assign= -f|--file= -i|--include=", handle: awk},
		{
			Name: "jq|yq|xq|gojq", Options: "-f|--from-file= -i|--inplace --indent= -o|--output-format=", output: printsInput,
			Effects: does(reads("2+").unless("-i --arg --argjson"), reads("last").when("--arg --argjson"), edits("2+").when("-i")),
			handle: func(c *call) {
				if among(c.first("1").text, "env|$ENV") {
					c.printEnvironment()
				}
			},
		},
		{Name: "tee", Options: "-a|--append", handle: tee},
		{Name: "sponge", Options: "-a", handle: tee},
		{Name: "yes", handle: func(c *call) { c.print(unknown(origin{traits: endless})) }},
		{Name: "ed|ex|vi|vim|nvim|nano|emacs|pico", Options: "-c|--cmd= -u= -S= -p=", Effects: does(reads("operands"), edits("operands")), handle: editor},
		{Name: "patch", Options: "-p|--strip= -i|--input= -d|--directory= -o|--output=", Dir: "-d", DryRun: "--dry-run", handle: patchFiles},
		{Name: "apply_patch|applypatch", raw: true, handle: applyPatch},
		{Name: "dos2unix|unix2dos|fromdos|todos", Effects: does(edits("operands"))},
		{Name: "basename", Options: "-a|--multiple -s|--suffix=", handle: func(c *call) {
			names, suffix := c.pick("1"), c.first("2")
			if c.holds("-a -s") {
				names, suffix = c.operands, c.first("-s")
			}
			for _, name := range names {
				c.print(name.with(strings.TrimSuffix(path.Base(name.text), suffix.text) + "\n"))
			}
		}},
		{Name: "dirname", handle: func(c *call) {
			for _, name := range c.pick("operands =.") {
				if !strings.Contains(path.Base(name.text), unknownText) {
					name.text = path.Dir(strings.TrimSuffix(name.text, "/"))
				}
				c.print(name.with(name.text + "\n"))
			}
		}},
		{Name: "realpath|readlink", Options: "--relative-to= --relative-base=", handle: func(c *call) {
			for _, name := range c.pick("operands =.") {
				c.print(literal(c.target(c.absolute(name.text)) + "\n"))
			}
		}},
		{Name: "date|whoami|id|uname|nproc|arch|uuidgen|uuid|expr|bc|wc|logname|tty|getconf|" +
			"md5sum|md5|sha1sum|sha256sum|sha512sum|shasum|cksum|b2sum|sum", output: printsName},
		{Name: "ls|dir|vdir|exa|eza", Options: "-a|--all|-A|--almost-all -d|--directory -I|--ignore= -w= -T=", handle: list},
		{Name: "du|tree", Options: "-d|--max-depth= -L= -I= -P= --exclude=", handle: func(c *call) {
			for _, operand := range c.operands {
				c.lists(operand)
			}
		}},
		{Name: "seq", Options: "-f= -s=", handle: seq},
		{Name: "logger", handle: func(c *call) { c.logs(c.input()) }},
		{Name: "stat|file|df|cmp|lsattr|getfacl|namei|mountpoint|cal|ncal|factor|numfmt|dc|man|info|apropos|whatis|" +
			"locate|mlocate|ps|pstree|top|htop|free|uptime|vmstat|iostat|lsof|netstat|ss|lsblk|blkid|lscpu|lsusb|lspci|lsmod|" +
			"findmnt|w|who|users|groups|last|lastlog|finger|getent|locale|lsb_release|sw_vers|nvidia-smi|ldd|nm|objdump|" +
			"readelf|size|zipinfo|cloc|tokei|shellcheck|pbcopy|pbpaste|xclip|xsel|dircolors|pathchk|" +
			"say|cowsay|figlet|notify-send|tldr|cheat|code|cursor|subl|open|xdg-open|ipcs|lshw|ffprobe|identify|pdfinfo|ssh-agent|ssh-add|ssh-keyscan|dmesg|apt-cache|dpkg-query|pkg-config|fc-list|arp"},
	}
}

// content reads the files that a selector picks, or standard input.
func (c *call) content(selector string) value {
	var parts []value
	for _, name := range c.pick(selector + " =-") {
		part := c.read(name, event.One)
		if c.captured {
			part = c.load(name)
		}
		parts = append(parts, part)
	}
	return concat(parts...)
}

func cat(c *call) {
	out := c.content("operands")
	if len(c.options) > 0 {
		out.text = unknownText
	}
	c.print(out)
}

func tee(c *call) {
	for _, name := range c.operands {
		c.write(name, c.input(), !c.has("-a"))
	}
	if c.via == "tee" {
		c.print(c.input())
	}
}

func list(c *call) {
	for _, operand := range c.pick("operands =.") {
		if !c.has("-d") {
			c.lists(operand)
		}
		if !c.has("-d") && !isPattern(operand.text) && (c.isFolder(c.absolute(operand.text)) || !c.mayExist(c.absolute(operand.text))) {
			if c.captured && c.has("-a") && !c.has("-l") {
				for _, file := range c.hiddenMatches(operand.with(operand.text + "/" + globStar)) {
					c.print(file.with(path.Base(file.text) + "\n"))
				}
			}
			operand.text = globStar
		}
		c.print(operand.with(operand.text + "\n"))
	}
}

// decoder returns a handler that decodes known input, if condition holds or is empty.
func decoder(condition string, decode func(string) (string, error)) func(*call) {
	return func(c *call) {
		in := c.content("1 -i")
		out := unknown(in.origin)
		if out.traits |= decoded; c.has("-l") {
			out.traits &^= endless
		}
		if in.known() && (condition == "" || c.holds(condition)) {
			if text, err := decode(in.text); err == nil {
				out.text = text
			}
		}
		if target := c.first("-o 2"); target.text != "" {
			c.write(target, out, true)
		} else {
			c.print(out)
		}
	}
}

func fromBase64(text string) (string, error) {
	data, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(strings.Join(strings.Fields(text), ""), "="))
	return string(data), err
}

func fromHex(text string) (string, error) {
	data, err := hex.DecodeString(strings.Join(strings.Fields(text), ""))
	return string(data), err
}

func reversed(text string) (string, error) {
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		runes := []rune(line)
		slices.Reverse(runes)
		lines[i] = string(runes)
	}
	return strings.Join(lines, "\n"), nil
}

// program returns the script of a tool such as sed, and the files that it works on.
func (c *call) program() (script value, files []value) {
	if scripts := c.pick("-e"); len(scripts) > 0 || c.has("-f") {
		for _, name := range c.pick("-f") {
			scripts = append(scripts, c.load(name))
		}
		return join(scripts, "\n"), c.operands
	}
	return c.first("1"), c.pick("2+")
}

// showsNamesOnly reports whether a filter keeps only what comes before each "=",
// which is how the names in a settings file are listed without their values.
func (c *call) showsNamesOnly(script string) bool {
	script = strings.ReplaceAll(script, " ", "")
	switch c.via {
	case "cut":
		return c.holds("-d==&-f=1") && len(c.options) == 2
	case "grep":
		class, rest, _ := strings.Cut(script, "]")
		nameOnly := class == "^[^=" || strings.HasPrefix(class, "^[") && strings.Trim(class[2:], "AZaz09-_") == ""
		return c.has("-o") && nameOnly && len(c.values("-e")) < 2 && among(strings.TrimSuffix(rest, "="), `*|+|\+`)
	case "sed":
		rest, ok := strings.CutPrefix(strings.Replace(script, ".*$", ".*", 1), "s/=.*/")
		return ok && strings.Count(rest, "/") == 1 && !strings.ContainsAny(rest, "&\\;\n") && !c.has("-i") && matchesAny("*/|*/g", rest)
	}
	return c.holds("-F==") && script == "{print$1}"
}

func cut(c *call) {
	if c.showsNamesOnly("") {
		c.print(literal(someName))
		return
	}
	c.filter(c.content("operands").origin, false)
}
