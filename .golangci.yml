version: "2"

run:
  timeout: 15m
  allow-parallel-runners: true

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/rein/rein]

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - gochecknoinits
    - gocognit
    - gocritic
    - intrange
    - modernize
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usestdlibvars
    - usetesting
    - wastedassign
  exclusions:
    presets: [std-error-handling]
    rules:
      - path: _test\.go
        linters: [gocognit]
  settings:
    gocognit:
      min-complexity: 30
    nolintlint:
      require-explanation: true
      require-specific: true
    # The layer rule: imports point down this list or sideways, never up.
    #   surface > the root package > session > setup > extension > core > tool > safety > provider > state > leaves
    # A name that ends in $ is one package; any other covers the packages below it too.
    depguard:
      rules:
        root:
          files: ["${base-path}/*.go"]
          deny:
            - &surface {pkg: github.com/rein/rein/internal/surface, desc: imports point down the layers}
        session:
          files: ["**/internal/session/**"]
          deny:
            - *surface
            - &root {pkg: github.com/rein/rein$, desc: imports point down the layers}
        setup:
          files: ["**/internal/setup/**"]
          deny:
            - *surface
            - *root
            - &session {pkg: github.com/rein/rein/internal/session, desc: imports point down the layers}
        extension:
          files: ["**/internal/extension/**"]
          deny:
            - *surface
            - *root
            - *session
            - &setup {pkg: github.com/rein/rein/internal/setup, desc: imports point down the layers}
        core:
          files: ["**/internal/core/**"]
          deny:
            - *surface
            - *root
            - *session
            - *setup
            - &extension {pkg: github.com/rein/rein/internal/extension, desc: imports point down the layers}
            - {pkg: github.com/rein/rein/internal/provider/, desc: the loop knows no vendor}
        tool:
          files: ["**/internal/tool/**"]
          deny:
            - *surface
            - *root
            - *session
            - *setup
            - *extension
            - &core {pkg: github.com/rein/rein/internal/core, desc: imports point down the layers}
        safety:
          files: ["**/internal/safety/**"]
          deny:
            - *surface
            - *root
            - *session
            - *setup
            - *extension
            - *core
            - &tool {pkg: github.com/rein/rein/internal/tool, desc: imports point down the layers}
        provider:
          files: ["**/internal/provider/**"]
          deny:
            - *surface
            - *root
            - *session
            - *setup
            - *extension
            - *core
            - *tool
            - &safety {pkg: github.com/rein/rein/internal/safety, desc: imports point down the layers}
        state:
          files: ["**/internal/state/**"]
          deny:
            - *surface
            - *root
            - *session
            - *setup
            - *extension
            - *core
            - *tool
            - *safety
            - &provider {pkg: github.com/rein/rein/internal/provider, desc: imports point down the layers}
        leaves:
          files:
            - "**/internal/**"
            - "!**/internal/{surface,session,setup,extension,core,tool,safety,provider,state}/**"
          deny:
            - *surface
            - *root
            - *session
            - *setup
            - *extension
            - *core
            - *tool
            - *safety
            - *provider
            - {pkg: github.com/rein/rein/internal/state, desc: imports point down the layers}
