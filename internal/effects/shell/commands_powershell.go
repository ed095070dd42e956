package shell

import (
	"slices"
	"strings"

	"github.com/handrail/handrail/event"
)

// windowsCommands describes PowerShell's cmdlets and cmd's builtins, in lower case.
func windowsCommands() []Command {
	const paths = "-path|-literalpath|-filepath= -erroraction|-ea= -encoding= -filter= -include= -exclude= -force -whatif "
	return []Command{
		{Name: "pwsh|powershell", raw: true, handle: runPowerShell},
		{Name: "cmd", raw: true, handle: func(c *call) {
			if i := slices.IndexFunc(c.args, func(v value) bool { return among(strings.ToLower(v.text), "/c|//c|/k") }); i >= 0 {
				c.powerShell(join(c.args[i+1:], " ").text)
			}
		}},
		{
			Name: "remove-item", Options: paths + "-recurse|-recurs|-rec|-r|-rf", DryRun: "-whatif",
			Effects: does(removes("-path operands").deep("-recurse")),
			handle: func(c *call) {
				for _, piped := range c.input().lines() {
					c.remove(piped, reachOf(c.has("-recurse")))
				}
			},
		},
		{Name: "get-childitem", Options: paths + "-recurse", handle: func(c *call) {
			c.print(literal(c.first("-path 1 =.").text + "/" + activate(c.first("-filter -include =*").text)))
		}},
		{Name: "get-content", Options: paths + "-tail= -totalcount=", Effects: does(reads("-path operands")), output: printsInput},
		{Name: "set-content|out-file|clear-content", Options: paths + "-value= -append", DryRun: "-whatif", Effects: does(
			overwrites("-path 1").unless("-append"), edits("-path 1").when("-append"))},
		{Name: "add-content|new-item", Options: paths + "-value= -itemtype=", Effects: does(edits("-path 1"))},
		{Name: "copy-item|move-item", Options: paths + "-destination= -recurse", DryRun: "-whatif", handle: func(c *call) {
			program := literal("cp")
			if c.via == "move-item" {
				program.text = "mv"
			}
			c.spawn(append([]value{program}, c.pick("-path operands -destination")...))
		}},
		{Name: "set-location", Options: paths, handle: func(c *call) { c.dir = c.absolute(c.first("-path 1").text) }},
		{Name: "invoke-webrequest|invoke-restmethod", Options: "-uri= -method= -body= -infile= -outfile= -headers= -usebasicparsing", handle: func(c *call) {
			data := c.first("-body")
			if c.has("-infile") {
				data = c.upload(c.first("-infile"))
			}
			c.request(c.first("-method").text, c.first("-uri 1"), data)
			c.download(c.first("-uri 1"), c.first("-outfile =-"))
		}},
		{Name: "invoke-expression", raw: true, handle: func(c *call) { c.interpret(powerShell, join(c.pick("operands stdin"), " "), nil) }},
		{Name: "stop-process|taskkill", Options: "-name|-id= -force", Effects: does(ordinary(event.Disrupt, event.Process).on("-name last"))},
		{Name: "stop-service", Options: "-name= -force", Effects: does(costly(event.Disrupt, event.Service).on("-name operands"))},
		{Name: "stop-computer|restart-computer", Effects: does(stops("it shuts the machine down").all())},
		{Name: "format-volume|clear-disk|remove-partition|diskpart", Effects: does(destroys("everything on the disk").all())},
		{Name: "format", Effects: does(destroys("everything on the disk").on("1").all().when("*:"))},
		{Name: "reg add", Effects: does(schedules().on("1").when("*CurrentVersion*Run*"), costly(event.Write, event.Service).on("1"))},
		{Name: "vssadmin|wbadmin|reg delete", Effects: does(destroys("system state"))},
		{Name: "register-scheduledtask|new-service", Effects: does(schedules())},
		{Name: "schtasks", Effects: does(schedules().when("/create /Create"))},
		{Name: "write-host|write-output|where-object|select-object|sort-object|test-path|get-item|get-location|get-process", output: printsInput},
	}
}

func runPowerShell(c *call) {
	for i := 0; i < len(c.args); i++ {
		option, rest := strings.ToLower(c.args[i].text), c.args[i+1:]
		switch abbreviates := func(name string) bool { return len(option) > 1 && strings.HasPrefix(name, option) }; {
		case abbreviates("-command"):
			c.interpret(powerShell, join(rest, " "), nil)
		case abbreviates("-encodedcommand") || option == "-ec":
			code, err := fromBase64(join(rest, "").text)
			if err != nil {
				code = unknownText
			}
			// The text is UTF-16, of which only the ASCII range matters here.
			c.interpret(powerShell, value{strings.ReplaceAll(code, "\x00", ""), origin{traits: decoded}}, nil)
		case strings.HasSuffix(option, ".ps1"):
			c.operands = c.args[i:]
			c.runScript(powerShell)
		case among(option, "-executionpolicy|-ep|-windowstyle"):
			i++
			continue
		case strings.HasPrefix(option, "-"):
			continue
		default:
			c.interpret(powerShell, join(c.args[i:], " "), nil)
		}
		return
	}
	if c.stdin != nil {
		c.interpret(powerShell, *c.stdin, nil)
	}
}
