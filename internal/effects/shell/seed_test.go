package shell

import _ "github.com/handrail/handrail/internal/seeded"
