package shell

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
)

// numbered returns n pieces of text, each with its number for every "#".
func numbered(n int, piece string) string {
	var text strings.Builder
	for i := range n {
		text.WriteString(strings.ReplaceAll(piece, "#", fmt.Sprint(i)))
	}
	return text.String()
}

// shapes make code whose size, or whose cost to a careless analyser, grows with n.
var shapes = map[string]func(n int) string{
	"script": func(n int) string {
		return numbered(n/5, "v#=out/#\nif [ -d \"$v#\" ]; then\n  cp a# \"$v#\" || exit 1\nfi\necho \"step #\" | tee -a log#\n")
	},
	"functions": func(n int) string { return numbered(n/2, "f#() { rm -f \"$1\"; }\nf# a#\n") },
	"appends":   func(n int) string { return numbered(n, "echo line # >> f\n") },
	"array":     func(n int) string { return numbered(n, "a+=(#)\n") },
	"string":    func(n int) string { return numbered(n, "a+=word#\n") },
	"moves":     func(n int) string { return numbered(n/2, "mv a# b#\nrm c#*\n") },
	"links":     func(n int) string { return numbered(n/2, "ln -s a# b#\ncat b#/../x/y/z\n") },
	"doubts": func(n int) string {
		return numbered(n/4, "grep -q a b && mkdir d#\ncp a d#\ngrep -q a b && echo # > f\ncat f\n")
	},
	"folders":  func(n int) string { return numbered(n, "cd a#\n") },
	"pushd":    func(n int) string { return numbered(n, "pushd /a#\n") },
	"traps":    func(n int) string { return numbered(n, "trap 'rm a#' EXIT\n") },
	"pipeline": func(n int) string { return numbered(n, "cat a# - |") + "cat" },
	"and":      func(n int) string { return numbered(n, "v=# && ") + "ls" },
	"operands": func(n int) string { return "cp " + numbered(n, "-v a# ") + "out" },
	"tar":      func(n int) string { return "tar -cf x " + numbered(n, "-C d a# ") },
	"xargs":    func(n int) string { return "echo " + numbered(n, "a# ") + "| xargs -n1 rm " + numbered(n, "b# ") },
	"find": func(n int) string {
		return "find " + numbered(n, "a# ") + numbered(n, "-name b# -delete -o ") + "-true"
	},
	"shift":     func(n int) string { return "set -- " + numbered(n, "a# ") + "\n" + numbered(n, "shift; echo $# $9\n") },
	"case":      func(n int) string { return "case $1 in\n" + numbered(n, "a#) v=#;;\n") + "esac" },
	"captured":  func(n int) string { return "x=$(" + numbered(n, "test -f a# && echo #\n") + ")" },
	"broken":    func(n int) string { return "fi\n" + numbered(n, "echo 'a# (\n") },
	"awk":       func(n int) string { return "awk '" + numbered(n, "{print > f#}") + "'" },
	"subshells": func(n int) string { return strings.Repeat("( ", n) + "ls" + strings.Repeat(" )", n) },
	"substitutions": func(n int) string {
		return strings.Repeat("echo $(", n) + "ls" + strings.Repeat(")", n)
	},
	"defaults":   func(n int) string { return "echo " + strings.Repeat("${a:-", n) + strings.Repeat("}", n) },
	"arithmetic": func(n int) string { return "echo $((" + strings.Repeat("a[", n) + "1" + strings.Repeat("]", n) + "))" },
	"signs":      func(n int) string { return "echo $((" + strings.Repeat("~", 40*n) + "1))" },
	"sums":       func(n int) string { return "echo $((" + strings.Repeat("1+", 20*n) + "1))" },
	"braces":     func(n int) string { return numbered(n, "rm {a,b}{a,b}{a,b}{a,b}{a,b}{a,b}{a,b}{a,b}#\n") },
	"globs":      func(n int) string { return "rm " + strings.Repeat("*/../", n) + strings.Repeat("*a", n) },
	"doubling":   func(n int) string { return "a=x; b=(x)\n" + numbered(n, "a=$a$a; b=(\"${b[@]}\" \"${b[@]}\")\n") },
	"recursion":  func(n int) string { return "f() { " + numbered(n, "f $1#; ") + "}; f" },
	"loops": func(n int) string {
		return "for a in " + numbered(n, "# ") + "; do " + numbered(n, "rm $a/#; ") + "done"
	},
}

// Ten times the size should cost at most about ten times the time and memory.
func BenchmarkScale(b *testing.B) {
	for _, name := range slices.Sorted(maps.Keys(shapes)) {
		for _, n := range []int{2000, 20_000} {
			code := shapes[name](n)
			b.Run(fmt.Sprint(name, "/", n), func(b *testing.B) {
				b.ReportAllocs()
				for b.Loop() {
					Analyze(code, nowhere)
				}
			})
		}
	}
}

func TestLongScriptIsFollowed(t *testing.T) {
	for _, shape := range []string{"script", "doubts"} {
		got := describe(Analyze(shapes[shape](20_000)+"rm /srv/last", nowhere))
		if !strings.Contains(got, "delete path /srv/last\n") || strings.Contains(got, "irreversible") {
			t.Errorf("%s: the effects end with:\n%s", shape, got[max(len(got)-300, 0):])
		}
	}
}
