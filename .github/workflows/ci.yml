name: CI

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v7
        with:
          # The check of the board needs a pull request's base.
          fetch-depth: 2
      - uses: actions/setup-node@v7
        with:
          node-version: 20
      - uses: mamba-org/setup-micromamba@v3
      - uses: actions/cache@v5
        with:
          path: ~/.cache/agent-board-tools
          key: tools-full-${{ hashFiles('Cargo.lock') }}
          restore-keys: tools-full-
      - run: .ci/run
        shell: bash -el {0}
      - name: Check this change to the repository's own board
        if: github.event_name == 'pull_request'
        run: target/debug/agent-board validate --format github --pr-base HEAD^1
