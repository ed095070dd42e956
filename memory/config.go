package memory

import "fmt"

// A Mode says what is done with memory.
type Mode string

// The modes.
const (
	Off      Mode = "off"      // nothing is recalled or remembered
	Frozen   Mode = "frozen"   // entries are recalled, and only a person's commands change them
	Adapting Mode = "adapting" // entries are recalled and revised
)

const (
	defaultLimit     = 100_000
	defaultReexamine = 0.02
)

// Config is the policy's memory key. The zero Config is the defaults.
type Config struct {
	// Mode defaults to [Adapting].
	Mode Mode `yaml:"mode"`
	// Limit is the most entries that are kept, in all scopes together. The default is 100,000.
	Limit int `yaml:"limit"`
	// Reexamine is the share of a settled entry's uses that go to the Analyzer all the same. The default is 0.02.
	Reexamine *float64 `yaml:"reexamine"`
}

// Validate reports what is wrong with the settings, if anything.
func (c Config) Validate() error {
	switch {
	case c.Mode != "" && c.Mode != Off && c.Mode != Frozen && c.Mode != Adapting:
		return fmt.Errorf("memory mode %q is not one of off, frozen and adapting", c.Mode)
	case c.Limit < 0:
		return fmt.Errorf("memory limit %d is negative: give a number of entries", c.Limit)
	case c.Reexamine != nil && !(*c.Reexamine >= 0 && *c.Reexamine <= 1):
		return fmt.Errorf("memory reexamine %v is not a share from 0 to 1", *c.Reexamine)
	}
	return nil
}
