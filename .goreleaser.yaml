# docs/install.md says how a release is made.
version: 2
project_name: rein

before:
  hooks:
    - go run ./internal/surface/cli/extras .extras {{ .Version }} {{ slice .CommitDate 0 10 }}

builds:
  - main: ./cmd/rein
    env: [CGO_ENABLED=0]
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]
    flags: [-trimpath, -buildvcs=true]
    ldflags: ["-s -w -X github.com/rein/rein/internal/version.stamp={{ .Version }}"]
    mod_timestamp: "{{ .CommitTimestamp }}"

archives:
  - name_template: "rein_{{ .Version }}_{{ .Os }}_{{ .Arch }}"
    wrap_in_directory: true
    formats: [tar.gz]
    format_overrides:
      - goos: windows
        formats: [zip]
    # Owners and times are fixed, so that a commit always gives the same archives.
    builds_info: &fixed { owner: root, group: root, mtime: "{{ .CommitDate }}" }
    files:
      - { src: LICENSE, info: *fixed }
      - { src: README.md, info: *fixed }
      - { src: "docs/*.{md,json,png}", info: *fixed }
      - { src: .extras, dst: ., info: *fixed }

checksum:
  name_template: checksums.txt

snapshot:
  version_template: "{{ incpatch .Version }}-dev"

release:
  github: { owner: rein, name: rein }
  prerelease: auto

changelog:
  sort: asc
