version: "2"
linters:
  default: standard
  enable:
    - copyloopvar
    - errorlint
    - gocritic
    - lll
    - misspell
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usestdlibvars
  settings:
    lll:
      line-length: 120
      tab-width: 1
  exclusions:
    presets:
      - std-error-handling
    rules:
      - path: _test\.go
        linters: [lll]
      # These tests are outside their package only so that they can import the store.
      - path: admission/.*_test\.go
        text: dot.imports
formatters:
  enable:
    - gofmt
    - goimports
  settings:
    goimports:
      local-prefixes:
        - github.com/caddywaitingroom/caddy-waitingroom
