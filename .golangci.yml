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
    # The direction of imports. docs/architecture.md explains the layers.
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
            - github.com/yarntrail/yarntrail/internal/mediatype
          deny:
            - pkg: github.com/yarntrail/yarntrail/
        # Records in, values out: no server and no file.
        pure:
          files:
            - "**/internal/{logrecord,nmlog,rmlog,waittext,yarntext,redact,history,explain}/**"
            - "!$test"
          list-mode: lax
          allow:
            - github.com/yarntrail/yarntrail/events
            - github.com/yarntrail/yarntrail/internal/history
            - github.com/yarntrail/yarntrail/internal/logrecord
            - github.com/yarntrail/yarntrail/internal/mediatype
            - github.com/yarntrail/yarntrail/internal/yarntext
          deny:
            - pkg: github.com/yarntrail/yarntrail/
            - pkg: os
            - pkg: net/http
            - pkg: github.com/ClickHouse
            - pkg: github.com/segmentio
        # What runs beside a daemon knows nothing of the database.
        publishing:
          files:
            - "**/internal/{follow,importer,logfiles,poll,publisher,spool,yarnrest}/**"
            - "!$test"
          list-mode: lax
          allow:
            - github.com/yarntrail/yarntrail/events
            - github.com/yarntrail/yarntrail/internal/follow
            - github.com/yarntrail/yarntrail/internal/importer
            - github.com/yarntrail/yarntrail/internal/kerberos
            - github.com/yarntrail/yarntrail/internal/logfiles
            - github.com/yarntrail/yarntrail/internal/logrecord
            - github.com/yarntrail/yarntrail/internal/nmlog
            - github.com/yarntrail/yarntrail/internal/poll
            - github.com/yarntrail/yarntrail/internal/redact
            - github.com/yarntrail/yarntrail/internal/rmlog
            - github.com/yarntrail/yarntrail/internal/spool
            - github.com/yarntrail/yarntrail/internal/waittext
            - github.com/yarntrail/yarntrail/internal/yarnrest
            - github.com/yarntrail/yarntrail/internal/yarntext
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
          deny:
            - pkg: github.com/yarntrail/yarntrail/internal/api
            - pkg: github.com/yarntrail/yarntrail/internal/cli/database
            - pkg: github.com/yarntrail/yarntrail/internal/collector
            - pkg: github.com/yarntrail/yarntrail/internal/migrate
            - pkg: github.com/yarntrail/yarntrail/internal/retention
            - pkg: github.com/yarntrail/yarntrail/internal/store
            - pkg: github.com/yarntrail/yarntrail/internal/timelineapi
            - pkg: github.com/yarntrail/yarntrail/internal/web
            - pkg: github.com/ClickHouse
        # The store knows neither who fills it nor who asks.
        storing:
          files:
            - "**/internal/{migrate,store}/**"
            - "!$test"
          list-mode: lax
          allow:
            - github.com/yarntrail/yarntrail/events
            - github.com/yarntrail/yarntrail/schema
            - github.com/yarntrail/yarntrail/internal/explain
            - github.com/yarntrail/yarntrail/internal/history
            - github.com/yarntrail/yarntrail/internal/migrate
          deny:
            - pkg: github.com/yarntrail/yarntrail/
        # The collector goes from Kafka to the store, and nowhere else.
        collecting:
          files:
            - "**/internal/{collector,quickscan,retention}/**"
            - "!$test"
          list-mode: lax
          allow:
            - github.com/yarntrail/yarntrail/events
            - github.com/yarntrail/yarntrail/internal/migrate
            - github.com/yarntrail/yarntrail/internal/quickscan
            - github.com/yarntrail/yarntrail/internal/store
            - github.com/yarntrail/yarntrail/internal/yarntext
          deny:
            - pkg: github.com/yarntrail/yarntrail/
        # Readers ask the store, which has all the SQL.
        serving:
          files:
            - "**/internal/{api,terminal,timelineapi,web}/**"
            - "!$test"
          list-mode: lax
          allow:
            - github.com/yarntrail/yarntrail/events
            - github.com/yarntrail/yarntrail/internal/explain
            - github.com/yarntrail/yarntrail/internal/history
            - github.com/yarntrail/yarntrail/internal/store
            - github.com/yarntrail/yarntrail/internal/timelineapi
            - github.com/yarntrail/yarntrail/internal/web
          deny:
            - pkg: github.com/yarntrail/yarntrail/
            - pkg: github.com/ClickHouse
            - pkg: github.com/segmentio
        # Plumbing knows nothing of YARN.
        support:
          files:
            - "**/internal/{auth,embedded,kerberos,mediatype,secret,telemetry}/**"
            - "!$test"
          list-mode: lax
          allow:
            - github.com/yarntrail/yarntrail/internal/embedded
            - github.com/yarntrail/yarntrail/internal/kerberos
            - github.com/yarntrail/yarntrail/internal/secret
          deny:
            - pkg: github.com/yarntrail/yarntrail/
        # Only "yarntrail up" links the embedded servers.
        services:
          files:
            - "**/cmd/**"
            - "**/internal/**"
            - "!**/cmd/yarntrail/**"
            - "!**/internal/{up,embedded}/**"
            - "!$test"
          list-mode: lax
          deny:
            - pkg: github.com/yarntrail/yarntrail/internal/embedded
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
