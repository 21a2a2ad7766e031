version: "2"
run:
  allow-parallel-runners: true
linters:
  default: standard
  enable:
    - errorlint
    - misspell
    - modernize
    - nolintlint
    - revive
    - unconvert
  settings:
    misspell:
      ignore-rules: [centre]
  exclusions:
    presets: [std-error-handling]
formatters:
  enable: [gofmt]
