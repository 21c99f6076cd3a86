version: "2"

run:
  allow-serial-runners: true

linters:
  default: standard
  enable:
    - bidichk
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errname
    - errorlint
    - exhaustive
    - gocheckcompilerdirectives
    - gocritic
    - intrange
    - makezero
    - misspell
    - nilerr
    - nilnesserr
    - nolintlint
    - revive
    - rowserrcheck
    - sloglint
    - testifylint
    - unconvert
    - unparam
    - usestdlibvars
    - usetesting
    - wastedassign
  settings:
    # The direction of imports. docs/contributors/contributing.md explains the layers.
    depguard:
      rules:
        # The public packages stand alone.
        contract:
          files:
            - "**/events/*.go"
            - "**/schema/*.go"
            - "!$test"
          list-mode: lax
          allow:
            - github.com/yarntrail/yarntrail/internal/platform/mediatype
            - github.com/yarntrail/yarntrail/internal/platform/nesting
          deny:
            - pkg: github.com/yarntrail/yarntrail/
        # Plumbing knows nothing of YARN.
        platform:
          files:
            - "**/internal/platform/**"
            - "!$test"
          list-mode: lax
          allow:
            - github.com/yarntrail/yarntrail/internal/platform
          deny:
            - pkg: github.com/yarntrail/yarntrail/
        # Hadoop's own formats.
        yarn:
          files:
            - "**/internal/yarn/**"
            - "!$test"
          list-mode: lax
          allow:
            - github.com/yarntrail/yarntrail/events
            - github.com/yarntrail/yarntrail/internal/platform
            - github.com/yarntrail/yarntrail/internal/yarn
          deny:
            - pkg: github.com/yarntrail/yarntrail/
            - pkg: github.com/ClickHouse
            - pkg: github.com/segmentio
        # The records, the fold and the explanation.
        history:
          files:
            - "**/internal/history/**"
            - "!$test"
          list-mode: lax
          allow:
            - github.com/yarntrail/yarntrail/events
            - github.com/yarntrail/yarntrail/internal/history
            - github.com/yarntrail/yarntrail/internal/platform/mediatype
            - github.com/yarntrail/yarntrail/internal/platform/nesting
            - github.com/yarntrail/yarntrail/internal/yarn
          deny:
            - pkg: github.com/yarntrail/yarntrail/
        # Values in, values out: no server and no file.
        pure:
          files:
            - "**/internal/{history,yarn}/**"
            - "!**/internal/yarn/yarnrest/**"
            - "!$test"
          list-mode: lax
          deny:
            - pkg: os
            - pkg: net/http
            - pkg: github.com/ClickHouse
            - pkg: github.com/segmentio
        # The store knows no rule, and neither who fills it nor who asks.
        store:
          files:
            - "**/internal/store/**"
            - "!$test"
          list-mode: lax
          allow:
            - github.com/yarntrail/yarntrail/events
            - github.com/yarntrail/yarntrail/schema
            - github.com/yarntrail/yarntrail/internal/history$
            - github.com/yarntrail/yarntrail/internal/history/access
            - github.com/yarntrail/yarntrail/internal/platform/secret
            - github.com/yarntrail/yarntrail/internal/store
          deny:
            - pkg: github.com/yarntrail/yarntrail/
            - pkg: github.com/segmentio
        # What runs beside a daemon knows nothing of the database.
        publisher:
          files:
            - "**/internal/publisher/**"
            - "!$test"
          list-mode: lax
          allow:
            - github.com/yarntrail/yarntrail/events
            - github.com/yarntrail/yarntrail/internal/platform
            - github.com/yarntrail/yarntrail/internal/publisher
            - github.com/yarntrail/yarntrail/internal/yarn
          deny:
            - pkg: github.com/yarntrail/yarntrail/
            - pkg: github.com/ClickHouse
        # Neither do its command and the flags that all commands share.
        wiring:
          files:
            - "**/cmd/publisher/**"
            - "**/internal/cli/*.go"
            - "!$test"
          list-mode: lax
          allow:
            - github.com/yarntrail/yarntrail/internal/query/auth
            - github.com/yarntrail/yarntrail/internal/query/routes
          deny:
            - pkg: github.com/yarntrail/yarntrail/internal/cli/database
            - pkg: github.com/yarntrail/yarntrail/internal/collector
            - pkg: github.com/yarntrail/yarntrail/internal/query
            - pkg: github.com/yarntrail/yarntrail/internal/store
            - pkg: github.com/ClickHouse
        # From Kafka to the event log, and from there to the records.
        collector:
          files:
            - "**/internal/collector/**"
            - "!$test"
          list-mode: lax
          allow:
            - github.com/yarntrail/yarntrail/events
            - github.com/yarntrail/yarntrail/internal/collector
            - github.com/yarntrail/yarntrail/internal/history
            - github.com/yarntrail/yarntrail/internal/platform
            - github.com/yarntrail/yarntrail/internal/store
            - github.com/yarntrail/yarntrail/internal/yarn
          deny:
            - pkg: github.com/yarntrail/yarntrail/
        # Readers ask the store, which has all the SQL.
        query:
          files:
            - "**/internal/{query,client}/**"
            - "!$test"
          list-mode: lax
          allow:
            - github.com/yarntrail/yarntrail/events
            - github.com/yarntrail/yarntrail/internal/history
            - github.com/yarntrail/yarntrail/internal/platform
            - github.com/yarntrail/yarntrail/internal/query
            - github.com/yarntrail/yarntrail/internal/store
            - github.com/yarntrail/yarntrail/internal/yarn/failure
            - github.com/yarntrail/yarntrail/internal/yarn/names
            - github.com/yarntrail/yarntrail/internal/yarn/redact
          deny:
            - pkg: github.com/yarntrail/yarntrail/
            - pkg: github.com/ClickHouse
            - pkg: github.com/segmentio
        # Only "yarntrail up" links the embedded servers.
        services:
          files:
            - "**/cmd/**"
            - "**/internal/**"
            - "!**/cmd/yarntrail/**"
            - "!**/internal/up/**"
            - "!$test"
          list-mode: lax
          deny:
            - pkg: github.com/yarntrail/yarntrail/internal/up
        # The product does not use the tests.
        product:
          files:
            - "**/{cmd,events,examples,internal,schema}/**"
            - "!$test"
          list-mode: lax
          deny:
            - pkg: github.com/yarntrail/yarntrail/test
    errcheck:
      # Messages for a person: there is nobody to tell if they cannot be written.
      exclude-functions: [fmt.Fprint, fmt.Fprintf, fmt.Fprintln]
    exhaustive:
      default-signifies-exhaustive: true
    nolintlint:
      require-explanation: true
      require-specific: true
    testifylint:
      # A failed check of an error need not hide the checks after it.
      disable: [require-error]
  exclusions:
    rules:
      # Where a failed Close can lose data, the code checks it and does not defer it.
      - linters: [errcheck]
        source: '^\s*defer .*\.(Close|RemoveAll)\('

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/yarntrail/yarntrail]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
