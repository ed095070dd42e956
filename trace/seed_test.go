package trace_test

import _ "github.com/handrail/handrail/internal/seeded"
