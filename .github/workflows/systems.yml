# The tests on the systems and Node versions that ci.yml does not cover.
name: Systems

on:
  pull_request:
  push:
    branches: [main]
    paths-ignore: [board/**, AGENT-BOARD.md]

permissions:
  contents: read

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { os: macos-latest, node: 20 }
          - { os: windows-latest, node: 20 }
          - { os: ubuntu-24.04-arm, node: 22 }
          - { os: ubuntu-latest, node: 24 }
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-node@v7
        with:
          node-version: ${{ matrix.node }}
      - uses: actions/cache@v5
        with:
          path: ~/.cache/agent-board-tools
          key: tools-${{ matrix.os }}-${{ hashFiles('Cargo.lock') }}
          restore-keys: tools-${{ matrix.os }}-
      - run: cargo xtask test
