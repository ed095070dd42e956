package shell

import (
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/handrail/handrail/event"
)

func fileCommands() []Command {
	const copying = "-t|--target-directory= -T|--no-target-directory -n|--no-clobber -b|--backup=? -S|--suffix= -i|--interactive -f|--force "
	return []Command{
		{Name: "rm|srm", Options: "-r|-R|--recursive", Effects: does(removes("operands").deep("-r"))},
		{Name: "unlink", Effects: does(removes("operands"))},
		{Name: "rimraf|del-cli|wipe", Effects: does(removes("operands").many())},
		{Name: "shred", Options: "-n|--iterations= -s|--size= --random-source=", Effects: does(removes("operands"))},
		// These lose nothing: the folder is empty, or the file can be restored.
		{Name: "rmdir|touch", Options: "-d|--date= -r|--reference= -t=", Effects: does(edits("operands"))},
		{Name: "trash|trash-put", handle: trash},
		{Name: "gio trash", Effects: does(destroys("everything in the trash").on("=trash").when("--empty")), handle: trash},
		{Name: "trash-empty", Effects: does(destroys("everything in the trash").on("=trash"))},
		{Name: "mkdir", Options: "-m|--mode=", output: printsNothing, handle: makeFolders},
		{Name: "mktemp", Options: "-d|--directory -p|--tmpdir=? --suffix=", handle: makeTemporary},
		{Name: "cp", Options: copying + "-r|-R|--recursive -a|--archive", handle: copyFiles},
		{Name: "mv", Options: copying, handle: copyFiles},
		{Name: "ln|link", Options: copying + "-s|--symbolic", handle: link},
		{Name: "install", Options: copying + "-m|--mode= -o|--owner= -g|--group= -d|--directory", handle: func(c *call) {
			if c.has("-d") {
				makeFolders(c)
			} else {
				copyFiles(c)
			}
		}},
		{Name: "rename", Effects: does(edits("2+")), DryRun: "-n"},
		{Name: "truncate", Options: "-s|--size= -r|--reference=", Effects: does(overwrites("operands").unless("-s=+*"), edits("operands").when("-s=+*"))},
		{Name: "fallocate|mkfile", Options: "-l|--length= -o|--offset=", Effects: does(edits("last")), handle: func(c *call) {
			c.fills(size(c.first("-l 1").text))
		}},
		{Name: "dd", handle: dd},
		{Name: "split|csplit", Options: "-l= -b= -n= -a= -C= -f=", Effects: does(edits("2 =x*").from("1"))},
		{Name: "chmod", raw: true, handle: chmod},
		{
			Name: "chown|chgrp", Options: "-R|--recursive --reference= --from=",
			Effects: does(grants("2+").deep("-R").saying("1").unless("--reference"), grants("operands").deep("-R").when("--reference")),
		},
		{Name: "setfacl", Options: "-R|--recursive -m|--modify= -x|--remove= --set= -M=", Effects: does(grants("operands").deep("-R").saying("-m -x --set"))},
		{Name: "chattr|chflags|chcon|setcap", Options: "-R", Effects: does(grants("last").deep("-R").saying("but-last"))},
		{Name: "find", raw: true, handle: find},
		{Name: "fd|fdfind", raw: true, handle: fd},
		{
			Name: "tar|bsdtar", handle: tar,
			Options: "-f|--file= -C|--directory= -c|--create -x|--extract|--get -r|--append -u|--update -t|--list -O|--to-stdout " +
				"-T|--files-from= -X|--exclude-from= --exclude= --remove-files -I|--use-compress-program= --to-command= " +
				"--checkpoint=? --checkpoint-action= --strip-components= --transform=",
		},
		{Name: "zip", Options: "-r|--recurse-paths -m|--move -x|--exclude= -P= -TT|--unzip-command=", Shell: "-TT", handle: func(c *call) { c.pack(c.first("1"), c.pick("2+"), c.has("-m")) }},
		{Name: "7z|7za|rar a|u", handle: func(c *call) { c.pack(c.first("1"), c.pick("2+"), c.has("-sdel")) }, Options: "-sdel"},
		{Name: "unzip", Options: "-d= -x= -P=", DryRun: "-l -t -v", Effects: does(edits("-d =.").many().unless("-p"), reads("operands").when("-p"))},
		{Name: "7z|7za|unrar|cpio|jar|ar", Effects: does(executes())},
		{
			Name: "gzip|gunzip|bzip2|bunzip2|xz|unxz|zstd|unzstd|pigz|lz4|compress|uncompress", output: printsDecoded,
			Options: "-c|--stdout -S|--suffix= -r|--recursive -t|--test -l|--list", DryRun: "-t -l",
			Effects: does(reads("operands").when("-c"), edits("operands").unless("-c").deep("-r")),
		},
		{
			Name: "openssl", Options: "-in= -out= -keyout= -connect= -key= -k= -pass= -subj= -days= -noout -pubout -d", handle: openssl,
			Effects: does(overwrites("-out").from("-in"), overwrites("-keyout")), output: printsNothing,
		},
		{
			Name: "gpg|gpg2|age|sops", Options: "-o|--output= -r|--recipient= -i|--identity= -d|--decrypt -e|--encrypt|-c|--symmetric --passphrase= --cipher-algo= --export --export-secret-keys --export-secret-subkeys",
			Effects: does(
				overwrites("-o").from("operands"), showsSecret().when("--export-secret-keys --export-secret-subkeys"),
				destroys("a private key").when("--delete-secret-keys --delete-secret-key --delete-secret-and-public-key")),
			output: printsDecoded, handle: func(c *call) {
				if c.has("-e") && !c.has("-o") && len(c.operands) > 0 && strings.HasPrefix(c.via, "gpg") {
					c.write(concat(c.first("last"), literal(".gpg")), literal(unknownText), false)
				}
			},
		},
		{Name: "ssh-keygen", Options: "-f= -t= -b= -C= -N= -P= -R= -F=", DryRun: "-l -y -F -e", handle: func(c *call) {
			// It asks before it overwrites a key, so only a piped answer lets it.
			c.touch(event.Effect{Class: event.Write, Replaces: c.stdin != nil}, c.first("-f"))
		}},
	}
}

func makeFolders(c *call) {
	for _, operand := range c.operands {
		name := c.absolute(operand.text)
		if c.isFolder(name) {
			continue
		}
		c.touch(event.Effect{Class: event.Write}, operand)
		c.disk.put(c.key(name), file{folder: true})
	}
}

// trash treats the trash as a folder to which files are moved.
func trash(c *call) {
	for _, operand := range c.operands {
		to := c.scalar("HOME").text + "/.Trash/" + path.Base(operand.text)
		c.touch(event.Effect{Class: event.Delete, Reach: reachOf(c.isFolder(c.absolute(operand.text))), From: []string{to}}, operand)
	}
}

func makeTemporary(c *call) {
	name := c.first("1").text
	if !strings.Contains(name, "/") {
		name = "/tmp/tmp.XXXXXXXXX" + strconv.Itoa(len(c.disk.files))
	}
	c.disk.put(c.key(c.absolute(name)), file{folder: c.has("-d")})
	c.print(literal(name + "\n"))
}

// A transfer is one source of cp, mv or ln, and the file that it becomes.
type transfer struct{ from, to value }

func (c *call) transfers() []transfer {
	sources, target, into := c.pick("but-last"), c.first("last"), false
	if c.has("-t") {
		sources, target, into = c.operands, c.first("-t"), true
	}
	return c.pair(sources, target, into)
}

func (c *call) pair(sources []value, target value, into bool) []transfer {
	into = into || !c.has("--no-target-directory") && (len(sources) > 1 || strings.HasSuffix(target.text, "/") || c.isFolder(c.absolute(target.text)))
	var transfers []transfer
	for _, pattern := range sources {
		for _, source := range c.matchFiles(pattern) {
			to := target
			if into || isPattern(pattern.text) && !isPattern(target.text) {
				to.text = strings.TrimSuffix(to.text, "/") + "/" + path.Base(source.text)
			}
			transfers = append(transfers, transfer{source, to})
		}
	}
	return transfers
}

func copyFiles(c *call) {
	for _, t := range c.transfers() {
		c.copy(t, c.via == "mv", c.holds("-r -a"), !c.holds("-n -b -i"))
	}
}

func (c *call) copy(t transfer, moves, recursive, replaces bool) {
	from, to := c.absolute(t.from.text), c.absolute(t.to.text)
	folder := c.isFolder(from)
	data := c.peek(t.from)
	switch {
	case moves && to == "/dev/null":
		c.remove(t.from, reachOf(folder || !c.exists(from)))
		return
	case among(to, "/dev/stdout|/dev/stderr|/dev/tty"):
		c.print(c.read(t.from, event.One))
		return
	case folder || recursive && !c.exists(from) || !known(to):
		// Copying into a folder merges with what it holds.
		c.touch(event.Effect{Class: event.Write, Reach: reachOf(folder || recursive), From: data.files}, t.to)
		c.disk.put(c.key(to), file{folder: folder, data: data})
	case replaces:
		c.write(t.to, c.load(t.from), true)
	default:
		c.write(t.to, unknown(data.origin), false)
	}
	if moves {
		c.touch(event.Effect{Class: event.Delete, Reach: reachOf(folder), From: []string{to}}, t.from)
		moved := c.disk.files[c.key(to)]
		moved.was = from
		c.disk.put(c.key(to), moved)
	}
}

func link(c *call) {
	if len(c.operands) == 1 && !c.has("-t") {
		c.operands = append(c.operands, literal("."))
	}
	transfers := c.transfers()
	if len(c.operands) == 2 && c.holds("-n -h") {
		transfers = []transfer{{c.operands[0], c.operands[1]}}
	}
	for _, t := range transfers {
		name, target := c.absolute(t.to.text), t.from.text
		if c.has("-s") && !isAbs(target) {
			target = path.Dir(name) + "/" + target
		}
		old, _ := c.stat(name)
		c.touch(event.Effect{Class: event.Write, Replaces: c.has("-f") && old.link == ""}, t.to)
		c.disk.put(c.key(name), file{link: c.absolute(target)})
	}
}

func chmod(c *call) {
	// A mode such as -x looks like an option.
	var mode value
	args := slices.DeleteFunc(slices.Clone(c.args), func(arg value) bool {
		isMode := mode.text == "" && len(arg.text) > 1 && arg.text[0] == '-' && strings.ContainsAny(arg.text[1:2], "rwxXst")
		if isMode {
			mode = arg
		}
		return isMode
	})
	c.arguments = parseArguments(args, []string{"-R|--recursive --reference="}, -1)
	files := c.operands
	if mode.text == "" && !c.has("--reference") {
		mode, files = c.first("1"), c.pick("2+")
	}
	for _, file := range files {
		c.touch(event.Effect{Class: event.Grant, Reach: reachOf(c.has("-R")), Content: mode.content()}, file)
	}
}

func dd(c *call) {
	settings := map[string]value{"if": literal("-"), "bs": literal("512")}
	for _, operand := range c.operands {
		name, text, _ := strings.Cut(operand.text, "=")
		settings[name] = operand.with(text)
	}
	data := unknown(c.peek(settings["if"]).origin)
	if count, ok := settings["count"]; ok {
		data.traits &^= endless
		bytes := size(count.text) * size(settings["bs"].text)
		data.traits |= vastIf(bytes >= gibibyte)
		c.fills(bytes)
	}
	target, ok := settings["of"]
	if !ok {
		c.read(settings["if"], event.One)
		c.print(data)
		return
	}
	c.write(target, data, !strings.Contains(settings["oflag"].text, "append"))
}

func tar(c *call) {
	if len(c.args) > 0 && !strings.HasPrefix(c.args[0].text, "-") {
		// In the traditional form, the first word is a cluster whose values follow in order.
		var args []value
		rest := c.args[1:]
		for _, letter := range c.args[0].text {
			args = append(args, literal("-"+string(letter)))
			if strings.ContainsRune("fCTX", letter) && len(rest) > 0 {
				args, rest = append(args, rest[0]), rest[1:]
			}
		}
		if len(args) > 0 && args[0].text != "--" {
			c.spawn(slices.Concat([]value{literal("tar")}, args, rest))
		}
		return
	}
	for _, code := range c.pick("--to-command -I --checkpoint-action") {
		c.subshell(code.with(strings.TrimPrefix(code.text, "exec=")), nil)
	}
	archive, folder := c.first("-f =-"), c.first("-C =.")
	switch {
	case c.holds("-c -r -u"):
		members := slices.Clone(c.operands)
		for i, member := range members {
			if !isAbs(member.text) {
				members[i].text = folder.text + "/" + member.text
			}
		}
		c.pack(archive, members, c.has("--remove-files"))
	case c.has("-O"):
		c.filter(c.peek(archive).origin, true)
	case c.has("-x"):
		c.touch(event.Effect{Class: event.Write, Reach: event.Many}, folder)
	}
}

// pack records the making of an archive.
func (c *call) pack(archive value, members []value, removes bool) {
	data := unknown(origin{})
	for _, member := range members {
		data.origin = data.plus(c.peek(member).origin)
	}
	if archive.text == "-" {
		c.print(data)
	} else {
		c.write(archive, data, !strings.HasPrefix(c.via, "zip") && !c.holds("-r -u"))
	}
	for _, member := range members {
		if removes {
			c.remove(member, event.Many)
		}
	}
}

func openssl(c *call) {
	switch {
	case c.has("-connect"):
		c.connect(c.first("-connect"))
	case c.has("-out"):
	case c.holds("-noout -pubout") || among(c.first("1").text, "rand|dgst|version|x509|verify"):
		c.print(literal(someName))
	case c.has("-in"):
		c.filter(c.read(c.first("-in"), event.One).origin, true)
	default:
		c.filter(origin{}, true)
	}
}
