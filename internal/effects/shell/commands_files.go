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
		{Name: "shred", Options: "-n|--iterations= -s|--size= --random-source=", handle: func(c *call) {
			for _, operand := range c.operands {
				c.remove(operand.with(c.target(c.absolute(operand.text))), event.One)
				c.remove(operand, event.One)
			}
		}},
		// These lose nothing: the folder is empty, or the file can be restored.
		{Name: "rmdir|touch", Options: "-d|--date= -r|--reference= -t=", Effects: does(edits("operands"))},
		{Name: "mkfifo", Options: "-m|--mode=", Effects: does(edits("operands"))},
		{Name: "trash|trash-put", handle: trash},
		{Name: "gio trash", Effects: does(destroys("everything in the trash").on("=trash").when("--empty")), handle: trash},
		{Name: "trash-empty", Effects: does(destroys("everything in the trash").on("=trash"))},
		{Name: "mkdir", Options: "-m|--mode=", output: printsNothing, handle: makeFolders},
		{Name: "mktemp", Options: "-d|--directory -u|--dry-run -p= --tmpdir=? --suffix=", handle: makeTemporary},
		{Name: "cp", Options: copying + "-r|-R|--recursive -a|--archive -P|-d|--no-dereference -L|--dereference -s|--symbolic-link -l|--link --parents", handle: copyFiles},
		{Name: "mv", Options: copying, handle: copyFiles},
		{Name: "ln|link", Options: copying + "-s|--symbolic -r|--relative", handle: link},
		{Name: "install", Options: copying + "-m|--mode= -o|--owner= -g|--group= -d|--directory", handle: func(c *call) {
			if c.has("-d") {
				makeFolders(c)
				c.apply(new(grants("operands").when("-m -o -g").saying("-m -o -g")))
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
		{
			Name: "split", handle: splitter("2 =x"),
			Options: "-l|--lines= -b|--bytes= -n|--number= -a|--suffix-length= -C|--line-bytes= -t|--separator= --additional-suffix= --filter=",
		},
		{Name: "csplit", Options: "-f|--prefix= -b|--suffix-format= -n|--digits=", handle: splitter("-f =xx")},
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
			Name: "tar|bsdtar|gnutar", handle: tar,
			Options: "-f|--file= -C|--directory= -c|--create -x|--extract|--get -r|--append -u|--update --delete -A|--concatenate -t|--list -O|--to-stdout " +
				"-T|--files-from= -X|--exclude-from= --exclude= --remove-files -I|--use-compress-program= --to-command= " +
				"--checkpoint=? --checkpoint-action= --strip-components= --transform= -g|--listed-incremental= --index-file=",
			Effects: does(edits("-g"), overwrites("--index-file")),
		},
		{Name: "zip", Options: "-r|--recurse-paths -m|--move -x|--exclude= -P= -TT|--unzip-command=", Shell: "-TT", handle: func(c *call) { c.pack(c.first("1"), c.pick("2+"), c.has("-m")) }},
		{Name: "7z|7za|rar a|u", handle: func(c *call) { c.pack(c.first("1"), c.pick("2+"), c.has("-sdel")) }, Options: "-sdel"},
		{Name: "unzip", Options: "-d= -x= -P=", DryRun: "-l -t -v", Effects: does(edits("-d =.").many().unless("-p"), reads("operands").when("-p"))},
		{Name: "7z|7za|unrar|cpio|jar|ar", Effects: does(executes())},
		{
			Name: "gzip|gunzip|bzip2|bunzip2|xz|unxz|zstd|unzstd|pigz|lz4|compress|uncompress", output: printsDecoded,
			Options: "-c|--stdout -S|--suffix= -r|--recursive -t|--test -l|--list -d|--decompress -k|--keep -f|--force -T|--threads= -o=",
			DryRun:  "-t -l", handle: compress,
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
			if v := c.look(name, sameKind); v.folder {
				c.amend(name, v.file) // it is there now, whichever branch made it
			}
			continue
		}
		c.touch(event.Effect{Class: event.Write}, operand)
		var missing []string
		for ; len(name) > 1 && len(name) < maxPath && !c.exists(name); name = path.Dir(name) {
			if missing = append(missing, name); !c.onDisk() || !known(name) {
				break
			}
		}
		c.mayFail = c.mayFail || len(missing) > 1 && c.inSight() && !c.holds("-p --parents")
		for _, name := range slices.Backward(missing) {
			c.put(name, file{folder: true})
		}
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
	name := c.first("1 =tmp.XXXXXXXXX").text
	if folder := c.first("-p --tmpdir").text; folder != "" && known(folder) {
		name = folder + "/" + name
	} else if len(c.operands) == 0 || c.holds("-p -t --tmpdir") {
		name = "/tmp/" + name
	}
	pattern := strings.TrimRight(name, "X") + someName
	name += strconv.Itoa(len(c.disk.files))
	if !strings.HasPrefix(c.absolute(name), "/tmp/") && !c.has("-u") {
		// The invented name stands for the real one in the rest of the command line.
		c.touch(event.Effect{Class: event.Write}, literal(pattern))
		c.touch(event.Effect{Class: event.Write}, literal(name))
	}
	c.disk.invent(c.key(c.absolute(name)), file{folder: c.has("-d")})
	c.print(literal(name + "\n"))
}

// splitter returns the handler of a program that writes the parts of a file under the selected prefix.
func splitter(prefix string) func(*call) {
	return func(c *call) {
		parts := concat(c.first(prefix), literal(someName), c.first("--additional-suffix"))
		c.write(parts, unknown(c.peek(c.first("1 =-")).origin), false)
		for _, code := range c.pick("--filter") {
			c.subshell(code, nil)
		}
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
		if spares := matchesAny("+*|?+*|g*|o*|7??|07??", mode.text); !spares || strings.Contains(mode.text, ",") {
			c.disturb(c.absolute(file.text)) // its owner may lose a right
		}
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
