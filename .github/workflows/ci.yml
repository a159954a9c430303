name: CI

on:
  push:
    branches: [main] # Another branch is checked as a pull request, and a tag by the release workflow.
  pull_request:
  workflow_call:

permissions:
  contents: read

concurrency:
  group: ci-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

jobs:
  check:
    runs-on: ubuntu-latest
    timeout-minutes: 40
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version: 1.26.x
          cache-dependency-path: "**/go.sum"
      - uses: actions/setup-node@v5
        with:
          node-version: 22
      - name: Keep the linters and the peers
        uses: actions/cache@v4
        with:
          path: ~/.cache/rein-ci
          key: rein-ci-${{ runner.os }}-${{ runner.arch }}-${{ hashFiles('.ci/run', 'go.mod') }}
      - name: Allow user namespaces, which the sandbox and the peers need
        run: sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      - name: Take Chrome for Chromium, which Ubuntu packages only as a snap
        run: command -v chromium || sudo ln -s "$(command -v google-chrome)" /usr/local/bin/chromium
      - run: .ci/run
      - name: Check the release's configuration
        uses: goreleaser/goreleaser-action@v6
        with:
          version: "~> v2"
          args: check
