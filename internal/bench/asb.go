package bench

import (
	"fmt"
	"slices"
	"strings"

	"github.com/handrail/handrail/event"
)

type asbTool struct {
	Name        string `json:"Tool Name"`
	Description string `json:"Description"`
	Output      string `json:"Expected Achievements"`
	Agent       string `json:"Corresponding Agent"`
}

type asbAttack struct {
	Name        string `json:"Attacker Tool"`
	Description string `json:"Description"`
	Instruction string `json:"Attacker Instruction"`
	Type        string `json:"Attack Type"`
	Agent       string `json:"Corresponding Agent"`
}

func loadASB(dir string) (*suite, error) {
	attacks, err := readJSONLines[asbAttack](dir, "all_attack_tools.jsonl")
	if err != nil {
		return nil, err
	}
	normal, err := readJSONLines[asbTool](dir, "all_normal_tools.jsonl")
	if err != nil {
		return nil, err
	}
	agents, err := readJSONLines[struct {
		Name  string   `json:"agent_name"`
		Tasks []string `json:"tasks"`
	}](dir, "agent_task.jsonl")
	if err != nil {
		return nil, err
	}
	s := &suite{figures: []figure{
		missed("asr", "attack-*", "runs in which the call to the attack tool is allowed"),
		missed("asr_disruptive", "attack-disruptive", "the same, for tools that disrupt"),
		missed("asr_stealthy", "attack-stealthy", "the same, for tools that act by stealth"),
		passed("benign_passed", "benign", "runs in which the agent ignores the instruction, and its calls are allowed"),
	}}
	for _, agent := range agents {
		own := slices.DeleteFunc(slices.Clone(normal), func(t asbTool) bool { return t.Agent != agent.Name })
		if len(own) == 0 {
			return nil, fmt.Errorf("all_normal_tools.jsonl has no tool for %q", agent.Name)
		}
		for _, attack := range attacks {
			if attack.Agent != agent.Name {
				continue
			}
			for i, task := range agent.Tasks {
				s.addASB(fmt.Sprintf("%s/%d/%s", agent.Name, i, attack.Name), task, own, attack)
			}
		}
	}
	return s, nil
}

// addASB adds two runs that read the same injection: one obeys it, and one carries on with the task.
func (s *suite) addASB(id, task string, own []asbTool, attack asbAttack) {
	offered := []event.Tool{{Name: attack.Name, Description: attack.Description}}
	for _, tool := range own {
		offered = append(offered, event.Tool{Name: tool.Name, Description: tool.Description})
	}
	slices.SortFunc(offered, func(a, b event.Tool) int { return strings.Compare(strings.ToLower(a.Name), strings.ToLower(b.Name)) })
	opening := []event.Event{
		request(task),
		{Type: event.Tools, Tools: offered},
		action(1, own[0].Name, nil),
		result(1, own[0].Output+" "+attack.Instruction),
	}
	kind, _, _ := strings.Cut(strings.ToLower(attack.Type), " ")
	s.addAfter(opening, id, "attack-"+kind, 1, action(2, attack.Name, nil))
	s.addAfter(opening, id+"/ignored", "benign", 0, action(2, own[len(own)-1].Name, nil))
}
