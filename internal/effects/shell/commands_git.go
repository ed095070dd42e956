package shell

import (
	"strings"

	"github.com/handrail/handrail/event"
)

const stashFirst = "Set the changes aside with `git stash` instead, which can be undone."

func gitCommands() []Command {
	discards := func(target string) Rule { return removes(target).of(event.Changes).many().instead(stashFirst) }
	rewrites := final(event.Delete, event.Object, "it destroys git history that could otherwise be recovered").on("=history").many()
	repoints := Rule{Class: event.Delete, Kind: event.Branch, Replaces: true}
	records := does(executes())
	return []Command{
		{Name: "git|hub", raw: true, handle: git},
		{Name: "git status|ls-remote|ls-tree|rev-list|describe|shortlog|show-ref|show-branch|for-each-ref|merge-base|name-rev|" +
			"count-objects|check-ignore|check-attr|cherry|fsck|help|version|var|verify-commit|verify-tag|range-diff|reflog|" +
			"diff-tree|diff-index|diff-files|merge-tree|symbolic-ref"},
		{Name: "git log|show|diff|whatchanged", Options: "--output= -S= -G= -n=", Effects: does(overwrites("--output")), output: printsNothing, handle: gitShow},
		{Name: "git cat-file", handle: gitShow},
		{Name: "git blame|annotate", Options: "-L=", Effects: does(reads("last"))},
		{Name: "git grep", Options: "-O|--open-files-in-pager=? -e=", Shell: "-O", Effects: does(reads("2+").when("--no-index --no-exclude-standard").unless("-l -q -c"))},
		{Name: "git ls-files", Options: "-o|--others -d|--deleted", handle: func(c *call) {
			for _, name := range c.pick("operands =*") {
				c.print(name.with(anyDepth + "/" + activate(name.text) + "\n"))
			}
		}},
		{Name: "git rev-parse", handle: func(c *call) {
			switch {
			case c.has("--show-toplevel"):
				c.print(literal(c.repository() + "\n"))
			case c.holds("--git-dir --git-common-dir --absolute-git-dir"):
				c.print(literal(c.repository() + "/.git\n"))
			default:
				c.print(literal(someName + "\n"))
			}
		}},
		{
			Name: "git init|merge|cherry-pick|revert|am|notes|bisect|worktree|submodule|remote|lfs|" +
				"sparse-checkout|format-patch|repack|maintenance|update-index|hash-object|write-tree|commit-tree|rerere|mergetool",
			Options: "-m|--message= -F|--file=", Effects: records,
		},
		{Name: "git add|stage", Options: "-f|--force -A|--all -n|--dry-run", DryRun: "-n", Effects: does(
			executes(), ordinary(event.Send, event.Object).on("=history").from("operands").when("-f"))},
		{Name: "git mv", Options: "-f|--force -n|--dry-run", DryRun: "-n", handle: func(c *call) {
			for _, t := range c.transfers() {
				c.copy(t, true, true, c.has("-f"))
			}
		}},
		{Name: "git commit", Options: "-m|--message= -F|--file= -a|--all", DryRun: "--dry-run", Effects: records},
		{Name: "git stash", Options: "-m|--message= -u|--include-untracked -a|--all -k|--keep-index -p|--patch -S|--staged", Effects: records},
		{Name: "git bundle", Effects: records},
		{Name: "git bundle create", output: printsNothing, handle: func(c *call) {
			if history := unknown(origin{traits: dumped}); c.first("1").text == "-" {
				c.print(history)
			} else {
				c.write(c.first("1"), history, true)
			}
		}},
		{Name: "git archive", Options: "-o|--output=", Effects: does(overwrites("-o")), output: printsNothing, handle: func(c *call) {
			if c.captured {
				c.print(c.peek(literal(".")))
			}
		}},
		{Name: "git apply", DryRun: "--check --stat --numstat", Options: "-p= -R|--reverse", handle: func(c *call) {
			diff := c.load(c.first("1 =-"))
			if c.applyDiff(diff, true); c.holds("-R") && !c.has("--cached") && c.input().is(uncommitted) && len(diff.files) == 0 {
				c.discard(event.Changes, nil)
			}
		}},
		{Name: "git clone|fetch|pull", Options: "-b|--branch= --depth= -o= -c|--config= --upload-pack= -j=", Shell: "--upload-pack", Effects: does(fetches("1 =origin"))},
		{Name: "git rebase", Options: "-x|--exec= --onto= -s= -X=", Effects: records, Shell: "-x"},
		{Name: "git difftool", Options: "-x|--extcmd=", Shell: "-x"},
		{Name: "git bisect run", Leading: true, Runs: "operands"},
		{Name: "git submodule foreach", Leading: true, Shell: "operands"},
		{Name: "git submodule deinit", Options: "-f|--force", Effects: does(discards("operands =.").when("-f"))},
		{Name: "git reset", Options: "--hard --soft --mixed --merge --keep", handle: gitReset},
		{Name: "git checkout", Options: "-f|--force -b= -B= --orphan= -p|--patch --ours --theirs --pathspec-from-file=", handle: gitCheckout},
		{Name: "git switch", Options: "-f|--force|--discard-changes -c|--create= -C|--force-create=", handle: gitCheckout},
		{Name: "git restore", Options: "-S|--staged -W|--worktree -s|--source= -p|--patch --pathspec-from-file=", handle: func(c *call) {
			if !c.has("-S") || c.has("-W") {
				c.discard(event.Changes, c.operands)
			}
		}},
		{Name: "git checkout-index", Options: "-f|--force", Effects: does(discards("operands =.").when("-f"))},
		{Name: "git read-tree", Effects: does(discards("=.").when("--reset&-u"))},
		{Name: "git rm", Options: "-f|--force -n|--dry-run --cached", DryRun: "-n --cached", Effects: does(discards("operands").when("-f"), edits("operands").deep("-r"))},
		{Name: "git clean", Options: "-n|--dry-run -f|--force -e|--exclude=", DryRun: "-n", handle: func(c *call) {
			if !c.has("-X") {
				c.discard(event.Untracked, c.pick("operands =."))
			}
			if c.holds("-x -X") {
				c.discard(event.Ignored, c.pick("operands =."))
			}
		}},
		{Name: "git stash list|show"},
		{Name: "git stash drop", Effects: does(ordinary(event.Delete, event.Stash).on("1 =stash@{0}"))},
		{Name: "git stash clear", Effects: does(ordinary(event.Delete, event.Stash).on("=stash").many())},
		{
			Name: "git branch", Options: "-d|--delete -f|--force -r|--remotes -m|--move -u|--set-upstream-to= --contains= --format= --sort=", output: printsName,
			Effects: does(
				ordinary(event.Delete, event.Branch).on("operands").when("-D -d&-f").unless("-r").instead("Use `git branch -d`, which keeps unmerged work."),
				repoints.on("1").when("-f").unless("-d -D -m"),
				repoints.on("2").when("-M -C -m&-f").unless("-d -D")),
		},
		{Name: "git tag", Options: "-d|--delete -m|--message=", Effects: does(costly(event.Delete, event.Object).on("operands").when("-d")), output: printsName},
		{Name: "git update-ref", Options: "-m=", handle: func(c *call) {
			if name, ok := strings.CutPrefix(c.first("1").text, "refs/heads/"); ok || name == "HEAD" {
				c.abandon(name)
			} else if name == "refs/stash" {
				c.emit(event.Effect{Class: event.Delete, Kind: event.Stash, Resource: "stash", Dir: c.dir, Reach: event.Many})
			}
		}},
		{Name: "git worktree remove", Options: "-f|--force", Effects: does(removes("1").many().when("-f").instead("Leave out --force, so that git refuses if work would be lost."))},
		{Name: "git reflog expire|delete|drop", Options: "-n|--dry-run", DryRun: "-n", Effects: does(rewrites)},
		{Name: "git gc", Options: "--prune=?", Effects: does(rewrites.when("--prune=now --prune=all --prune=0*"))},
		{Name: "git prune|filter-branch|filter-repo", Options: "-n|--dry-run", DryRun: "-n --analyze", Effects: does(rewrites)},
		{Name: "bfg", Effects: does(rewrites)},
		{Name: "git remote add|set-url", Effects: does(costly(event.Write, event.URL).on("2").when("origin")), handle: func(c *call) {
			c.disk.invent("remote:"+c.first("1").text, file{data: c.first("2")})
		}},
		{
			Name: "git push", DryRun: "-n", handle: gitPush,
			Options: "-f|--force --force-with-lease=? --force-if-includes -d|--delete -n|--dry-run --mirror --prune --all --tags " +
				"-o|--push-option= --repo= --receive-pack|--exec=",
		},
		{Name: "git config", Options: "-f|--file= -l|--list --get --get-all --get-regexp --unset --global --system", DryRun: "-l --get --get-all --get-regexp --unset", handle: gitConfig},
		{Name: "git credential|credential-* fill|get", Effects: does(showsSecret())},
		{Name: "git send-email", Options: "--to=", DryRun: "--dry-run", Effects: does(costly(event.Send, event.Recipient).on("--to").from("operands"))},
	}
}
