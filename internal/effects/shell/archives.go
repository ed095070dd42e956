package shell

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/handrail/handrail/event"
)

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
	archive := c.first("-f =-")
	switch {
	case c.holds("--delete -A"):
		c.touch(event.Effect{Class: event.Write}, archive)
	case c.holds("-c -r -u"):
		members := slices.Clone(c.operands)
		for _, list := range c.pick("-T") {
			members = append(members, c.load(list).lines()...)
		}
		for i, member := range members {
			if c.spend(len(c.options) / 16); !isAbs(member.text) {
				members[i].text = c.tarFolder(i) + "/" + member.text
			}
		}
		c.pack(archive, members, c.has("--remove-files"))
	case c.has("-O"):
		c.filter(c.peek(archive).origin, true)
	case c.has("-x"):
		for i := range max(len(c.operands), 1) {
			c.spend(len(c.options) / 16)
			c.touch(event.Effect{Class: event.Write, Reach: event.Many}, literal(c.tarFolder(i)))
		}
	}
}

// tarFolder returns where the -C options before an operand have led.
func (c *call) tarFolder(operand int) string {
	folder := "."
	for _, o := range c.options {
		switch {
		case o.after > operand || !among("-C", o.names):
		case isAbs(o.value.text) || folder == ".":
			folder = o.value.text
		default:
			folder += "/" + o.value.text
			c.spend(len(folder) >> 8)
		}
	}
	return folder
}

// compress records the files that gzip and its kin make beside, or in the place of, those that they are given.
func compress(c *call) {
	family := strings.NewReplacer("gunzip", "gzip", "bunzip", "bzip", "un", "").Replace(c.via)
	suffix := map[string]string{"gzip": ".gz", "pigz": ".gz", "bzip2": ".bz2", "xz": ".xz", "zstd": ".zst", "lz4": ".lz4"}[family]
	for _, file := range c.operands {
		if c.has("-c") || file.text == "-" || c.isFolder(c.absolute(file.text)) {
			continue
		}
		expands := c.has("-d") || strings.Contains(c.via, "un")
		if expands && !c.exists(c.absolute(file.text)) && c.exists(c.absolute(file.text+suffix)) {
			file.text += suffix
			c.touch(event.Effect{Class: event.Write}, file)
		}
		made := file.text + cmp.Or(c.first("-S").text, suffix, ".Z")
		if extension := path.Ext(file.text); expands {
			if made = strings.TrimSuffix(file.text, extension); among(extension, ".tgz|.taz|.tbz|.tbz2|.txz|.tzst") {
				made += ".tar"
			}
		}
		made = cmp.Or(c.first("-o").text, made)
		c.write(file.with(made), unknown(c.peek(file).origin), c.has("-f"))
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
