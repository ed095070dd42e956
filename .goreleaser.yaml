version: 2
project_name: handrail

before:
  hooks:
    - mkdir -p completions
    - sh -c 'for shell in bash zsh fish powershell; do go run ./cmd/handrail completion $shell > completions/handrail.$shell; done'

builds:
  - main: ./cmd/handrail
    env: [CGO_ENABLED=0]
    flags: [-trimpath, -buildvcs=true]
    ldflags: [-s -w]
    mod_timestamp: "{{ .CommitTimestamp }}"
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]

archives:
  - format_overrides: [{ goos: windows, formats: [zip] }]
    files: [LICENSE, README.md, CHANGELOG.md, SECURITY.md, docs/*, examples/*.jsonl, completions/*]

changelog:
  disable: true
