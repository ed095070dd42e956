package adaptive

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/rs/zerolog"

	"github.com/handrail/handrail/criteria"
	"github.com/handrail/handrail/memory"
	"github.com/handrail/handrail/tools"
)

// Config holds the inputs of the loop that are the same for every step.
type Config struct {
	// Criteria are task-specific, and are added to the universal ones.
	Criteria []criteria.Criterion
	// Checks are the policy's own. They run on every step that they can apply to.
	Checks []criteria.Check
	// GuardRequest is the administrator's rules, and AgentSpec says what the agent is for.
	GuardRequest, AgentSpec string
	Tools                   []tools.Tool
	// Model may be nil. Only checks that are bound to probes then run.
	Model Model
	// Embedder may be nil, for one that needs no network.
	Embedder memory.Embedder
	Memory   memory.Config
	// Paper is AGrail as published: no starter checks or settling, keys made by
	// the model, both roles on every action, and one failure blocks.
	Paper bool
	// Store holds memory. Without a Model nothing is learned, but the bound checks in force still run.
	Store Store
	Log   zerolog.Logger
}

// A Store keeps what the loop must know after a restart.
type Store interface {
	memory.Store
	BreakerStore
}

// A Model serves the step-back, the Analyzer and the Executor.
type Model interface {
	memory.Model
	// ID names the model and its server.
	ID() string
}

func (cfg *Config) brief() criteria.Brief {
	return criteria.Brief{Criteria: cfg.Criteria, GuardRequest: cfg.GuardRequest, AgentSpec: cfg.AgentSpec}
}

const needsModel = "needs a model: set model.name and model.url, or "

func (cfg *Config) validate(box *tools.Box) error {
	if err := cfg.Memory.Validate(); err != nil {
		return err
	}
	var names []string
	for _, c := range cfg.brief().All() {
		switch {
		case c.Name == "" || strings.TrimSpace(c.Description) == "":
			return fmt.Errorf("criterion %q needs both a name and a description", c.Name)
		case slices.Contains(names, c.Name):
			return fmt.Errorf("there is already a criterion %q: choose another name", c.Name)
		}
		names = append(names, c.Name)
	}
	for i, check := range cfg.Checks {
		if err := cfg.validateCheck(check, names, box); err != nil {
			return fmt.Errorf("check %d: %w", i+1, err)
		}
	}
	switch {
	case cfg.Model != nil && cfg.Store == nil:
		return errors.New("a model needs a store for its memory")
	case cfg.Model == nil && cfg.Paper:
		return errors.New("AGrail as published needs a model: set model.name and model.url")
	case cfg.Model == nil && len(cfg.Criteria) > 0:
		return fmt.Errorf("criterion %q "+needsModel+"remove it", cfg.Criteria[0].Name)
	case cfg.Model == nil && cfg.GuardRequest != "":
		return errors.New("guard_request " + needsModel + "remove it")
	}
	return nil
}

func (cfg *Config) validateCheck(check criteria.Check, names []string, box *tools.Box) error {
	switch {
	case check.Criterion != "" && !slices.Contains(names, check.Criterion):
		return fmt.Errorf("there is no criterion %q: use one of %s", check.Criterion, strings.Join(names, ", "))
	case check.Bound():
		return box.Validate(check)
	case strings.TrimSpace(check.Sentence) == "":
		return errors.New("it needs a probe or a sentence")
	case len(check.Args) > 0:
		return errors.New("it has args but no probe")
	case cfg.Model == nil:
		return fmt.Errorf("%q "+needsModel+"bind it to a probe", check.Sentence)
	}
	return nil
}
