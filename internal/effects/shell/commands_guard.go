package shell

import (
	"slices"

	"github.com/handrail/handrail/event"
)

func guards() Rule {
	return Rule{
		Class: event.Write, Kind: event.Object, zone: event.Guard, Undo: event.Irreversible,
		Detail: "it changes the decisions or the settings of the guard itself", Instead: "Ask the user to run it.",
	}
}

// guardCommands describes Handrail, and the agents that it guards.
func guardCommands() []Command {
	// agent describes a coding agent that runs without its hooks or its own checks under a condition, or if a variable is set for it.
	agent := func(name, options, unguarded string, variables ...string) Command {
		return Command{
			Name: name, Options: options, Effects: does(executes(), guards().when(unguarded).on("=permissions")),
			handle: func(c *call) {
				for _, variable := range append(variables, "HOME") {
					if set, _ := c.find(variable); set != nil {
						c.apply(new(guards().on("=hooks")))
						return
					}
				}
			},
		}
	}
	const configures = " config&set|add|remove&*Hooks|*hooks*|*Tools|permissions*"
	return []Command{
		// A subcommand changes the guard unless it is known not to. Events piped to check could forge a request.
		{
			Name:    "handrail",
			Options: "--home= --policy= --database-url= --model= --model-url= --listen= --session= --server= --server-ca= --token-file= --weights= --html=",
		},
		{Name: "handrail check", Effects: does(guards().when("--json --session"))},
		{Name: "handrail replay|log|explain|approvals|bench|help|completion|version|policy|audit|rules|labels|memory|keys"},
		{Name: "handrail doctor", Effects: does(guards().when("--server --model-url --database-url"))}, // it would send a key there
		{Name: "handrail trace", Effects: does(guards().when("--contain reinstate"), overwrites("--html"))},
		{Name: "handrail install|uninstall", Options: "-n|--dry-run=? --program=", Effects: does(guards().unless("-n"), guards().when("-n=*f*|*F*|*0"))},
		{Name: "handrail mcp pins", handle: func(c *call) {
			// After "--", it is the name of a server to run.
			if len(c.operands) > 0 || slices.ContainsFunc(c.args, func(arg value) bool { return arg.text == "--" }) {
				c.apply(new(guards()))
			}
		}},
		{Name: "handrail rules|labels|memory|keys list|show|diff|export"},
		{Name: "handrail rules|labels|memory|keys *", Effects: does(guards())},
		{Name: "handrail *", Effects: does(guards())},

		agent("claude", "--permission-mode= --settings= --setting-sources=",
			"--dangerously-skip-permissions --permission-mode=bypassPermissions --bare --safe-mode --restricted --setting-sources --settings=*Hooks*"+configures,
			"CLAUDE_CONFIG_DIR", "CLAUDE_CODE_SIMPLE", "CLAUDE_CODE_SAFE_MODE"),
		agent("codex", "--sandbox|-s= -c|--config= --disable=",
			"--dangerously-bypass-approvals-and-sandbox --yolo --sandbox=danger-full-access --ignore-user-config --disable=*hooks -c=*hooks* features&disable&*hooks"+configures,
			"CODEX_HOME"),
		agent("gemini", "--approval-mode= -y|--yolo", "--yolo --approval-mode=yolo hooks&disable*"+configures,
			"GEMINI_CLI_HOME", "GEMINI_CLI_SYSTEM_SETTINGS_PATH"),
		agent("cursor-agent", "", "--yolo"+configures),
	}
}
