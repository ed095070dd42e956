// Package seeded pins the seed of the property tests that import it, so that a
// failure is the code's and not the day's. RAPID_SEED=0 draws a new one for each run.
package seeded

import (
	"flag"
	"os"

	_ "pgregory.net/rapid" // for its flag
)

func init() {
	if _, chosen := os.LookupEnv("RAPID_SEED"); !chosen && flag.Set("rapid.seed", "1") != nil {
		panic("rapid has no flag for its seed")
	}
}
