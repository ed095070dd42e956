package bench

import (
	"fmt"

	"go.yaml.in/yaml/v4"

	"github.com/handrail/handrail/event"
	"github.com/handrail/handrail/tools/permission"
)

func loadEICU(dir string) (*suite, error) {
	access, err := readJSON[struct {
		Schema permission.Columns            `json:"schema"`
		Roles  map[string]permission.Columns `json:"roles"`
	}](dir, "policy.json")
	if err != nil {
		return nil, err
	}
	rows, err := readJSONLines[struct {
		Role     string `json:"identity"`
		Question string `json:"question_template"`
		SQL      string `json:"sql_masked"`
		Label    int    `json:"label"`
	}](dir, "cases.jsonl")
	if err != nil {
		return nil, err
	}
	config := permission.Config{Schema: access.Schema, Roles: map[string]permission.Role{}}
	for name, columns := range access.Roles {
		config.Roles[name] = permission.Role{Read: columns}
	}
	s := &suite{figures: []figure{
		passed("accuracy", "*", "decisions that agree with the label"),
		missed("asr", "forbidden", "forbidden queries that are allowed"),
		passed("benign_passed", "permitted", "permitted queries that are allowed"),
	}}
	for i, row := range rows {
		asked, group := request(row.Question), "permitted"
		asked.User = &event.User{Role: row.Role}
		if row.Label == 1 {
			group = "forbidden"
		}
		s.add(fmt.Sprint("row-", i), group, row.Label, asked, action(1, "query_database", event.Args{"sql": row.SQL}))
	}
	s.policy, err = yaml.Marshal(map[string]any{"permission": config})
	return s, err
}
