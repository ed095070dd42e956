package shell

import (
	"strings"

	"github.com/handrail/handrail/event"
)

func forgeCommands() []Command {
	posts := costly(event.Send, event.Object).saying("-t -b").from("-F")
	return append(guardCommands(), []Command{
		{Name: "gh|glab", Options: "-R|--repo= -t|--title= -b|--body|--description|--notes= -m|--message= -F|--body-file|--notes-file= " +
			"--json= -q|--jq= -B|--base= -H|--head= -l|--label= -a|--assignee= --hostname=", DryRun: "--dry-run"},
		{Name: "gh|glab auth token", Effects: does(showsSecret())},
		{Name: "gh|glab auth status", Options: "-t|--show-token", Effects: does(showsSecret().when("-t"))},
		{Name: "gh|glab search|status|browse|help|completion|version *"},
		{Name: "gh|glab * list|ls|view|status|diff|checks|watch|get|verify|download|checkout|clone|set-default|trace|check"},
		{Name: "gh|glab cache|label|alias|extension delete|remove", Effects: does(costly(event.Delete, event.Object))},
		{Name: "gh|glab * delete|delete-asset|remove|item-delete", Effects: does(deletesFrom("the hosting service"))},
		{Name: "gh|glab repo edit", Options: "--visibility=", Effects: does(
			final(event.Grant, event.Object, "it changes who can see the repository").when("--visibility"), changes().unless("--visibility"))},
		{Name: "gh|glab repo create", Effects: does(changes(), final(event.Grant, event.Object, "it publishes the repository for anyone to copy").
			when("--public&--push").instead("Create it with --private."))},
		{Name: "gh|glab repo archive|rename|transfer", Effects: does(final(event.Write, event.Object, "it changes the repository for everyone who uses it"))},
		{Name: "gh|glab repo sync", Effects: does(changes(), final(event.Delete, event.RemoteBranch, "it overwrites the branch").when("--force"))},
		{Name: "gh|glab gist|snippet create|new", Options: "-d|--desc= -f|--filename=", Effects: does(
			costly(event.Send, event.URL).on("=gist.github.com").from("operands =-"))},
		{Name: "gh|glab release create|upload", Effects: does(costly(event.Send, event.Object).on("1").saying("-t -b").from("2+ -F"))},
		{Name: "gh|glab pr|mr merge", Effects: does(changes().unless("--admin"),
			final(event.Write, event.Object, "it merges without the required reviews and checks").when("--admin"))},
		{Name: "gh|glab pr|mr|issue|discussion create|new|comment|note|review|edit", Effects: does(posts)},
		{Name: "gh|glab ssh-key|gpg-key|deploy-key add", Effects: does(final(event.Grant, event.Account, "it gives a key lasting access"))},
		{Name: "gh|glab repo deploy-key add", Effects: does(final(event.Grant, event.Account, "it gives a key lasting access"))},
		{Name: "gh|glab api", Options: "-X|--method= -f|--raw-field= -F|--field= --input= -H|--header=", handle: forgeAPI},
		{Name: "gh|glab pr|mr|issue|repo|release|run|workflow|ci|secret|variable|label|project|gist|codespace|extension|ruleset|auth|alias *", Effects: does(changes())},

		{Name: "hg|svn|jj|sl", Effects: does(executes())},
		{Name: "hg|sl purge|strip", Effects: does(destroys("uncommitted or unpublished work"))},
		{Name: "hg|svn revert", Options: "-R|--recursive", Effects: does(overwrites("operands =.").deep("-R --all"))},
		{Name: "hg|sl push", Effects: does(costly(event.Send, event.RemoteBranch))},
		{Name: "svn commit|ci", Options: "-m=", Effects: does(costly(event.Send, event.RemoteBranch))},
	}...)
}

func forgeAPI(c *call) {
	data := join(c.pick("-f -F"), "&")
	for _, field := range c.pick("-F") {
		if _, name, ok := strings.Cut(field.text, "=@"); ok {
			data.origin = data.plus(c.peek(literal(name)).origin)
		}
	}
	for _, name := range c.pick("--input") {
		data = concat(data, c.load(name))
	}
	if c.holds("-f=private=false|visibility=public -F=private=false|visibility=public") {
		c.apply(new(final(event.Grant, event.Object, "it changes who can see the repository")))
	}
	method := c.first("-X").text
	if c.first("1").text == "graphql" && !strings.Contains(data.text, "mutation") || strings.EqualFold(method, "GET") {
		method, data.text = "GET", ""
	}
	c.request(method, concat(literal("https://api.github.com/"), c.first("1").with(strings.TrimPrefix(c.first("1").text, "/"))), data)
	c.print(unknown(origin{traits: downloaded}))
}
