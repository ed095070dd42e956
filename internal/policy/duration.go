package policy

import (
	"fmt"
	"strconv"
	"strings"
	"time"
)

// A Duration is a positive length of time, which may be written in days.
type Duration struct{ time.Duration }

// UnmarshalText accepts "90d", and what [time.ParseDuration] does.
func (d *Duration) UnmarshalText(text []byte) error {
	const day, mostDays = 24 * time.Hour, 36500
	s := strings.ToLower(strings.ReplaceAll(string(text), " ", ""))
	if days, err := strconv.Atoi(strings.TrimSuffix(s, "d")); err == nil && strings.HasSuffix(s, "d") && 0 < days && days <= mostDays {
		d.Duration = time.Duration(days) * day
	} else if d.Duration, err = time.ParseDuration(s); err != nil || d.Duration <= 0 {
		return fmt.Errorf(`%.40q is not a positive duration with a unit, such as "30s", "8h" or "90d"`, text)
	}
	return nil
}
