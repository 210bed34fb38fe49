# `init` keeps this file up to date. To make it your own, delete the two marker lines.
name: Agent board

on:
  pull_request:
  merge_group:
  push:
    paths: [board/**]

jobs:
  board:
    if: github.event_name != 'push' || github.ref_name == github.event.repository.default_branch
    runs-on: ubuntu-latest
    permissions:
      # To push the digest after a merge.
      contents: write
    steps:
      - uses: actions/checkout@v7
        with:
          fetch-depth: 2
      # {install}
      # The base is the merge's first parent: the event's can be older, and the board moves with every note.
      - if: github.event_name != 'push'
        run: |
          {command} validate --format github --pr-base HEAD^1
      - if: github.event_name == 'push'
        run: |
          {command} sync --render || echo "::warning::The digest was not pushed. If this branch is protected, give the board one of its own."
          {command} validate --format github{remote}
