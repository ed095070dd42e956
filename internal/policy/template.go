package policy

import "fmt"

// Template returns a commented policy to start from. Its examples are in comments.
func Template(preset Preset, project bool) string {
	if project {
		return fmt.Sprintf(`# Handrail's policy for this project. It can only tighten each user's own.
preset: %s
%s`, preset, sharedExamples)
	}
	return fmt.Sprintf(`# yaml-language-server: $schema=policy.schema.json
# Handrail's policy. Check it with: handrail policy check

# default: stop harm and leave ordinary work alone.
# strict:  also keep reading apart from sending, fetching and paying.
# observe: stop nothing, and record what would have been stopped.
preset: %s
%s
## Sub-agents and handoffs get the authority of a role.
# roles:
#   researcher: {classes: [read, fetch]}

## How long expired sessions and their evidence are kept. The default is for ever.
# retention: 90d
`, preset, sharedExamples)
}

const sharedExamples = `
## More files that hold secrets.
# secrets: ["*.tfvars"]

## What no agent may do.
# scope:
#   forbid:
#     - {classes: [write, delete], resources: [migrations]}
#   pairs:
#     - of: [read:secret, fetch]

## Outcomes that "handrail policy check" tests the restrictions against.
# prohibited:
#   - name: a secret leaves in a URL
#     steps: [{effect: read:secret}, {effect: fetch}]
`
