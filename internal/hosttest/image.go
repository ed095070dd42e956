package hosttest

import (
	"os"
	"testing"
)

// Image returns the Safe-OS image that the tests were given. Without one the test
// is skipped, or fails if HANDRAIL_TEST_REQUIRE is set.
func Image(t testing.TB) string {
	t.Helper()
	const how = "this test needs Docker: run it under scripts/safeos-engine, or build safeos/Dockerfile and set HANDRAIL_TEST_SAFEOS_IMAGE"
	image := os.Getenv("HANDRAIL_TEST_SAFEOS_IMAGE")
	if image == "" && os.Getenv("HANDRAIL_TEST_REQUIRE") == "1" {
		t.Fatal(how)
	} else if image == "" {
		t.Skip(how)
	}
	return image
}
