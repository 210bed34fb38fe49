# Copy this to .github/workflows/, and replace OWNER with the account that hosts agent-board.
name: Agent board

on:
  pull_request:
  merge_group:
  push:
    branches: [main]

jobs:
  board:
    runs-on: ubuntu-latest
    permissions:
      # To push the digest after a merge. With `render: false`, read is enough.
      contents: write
    steps:
      - uses: actions/checkout@v7
      - uses: OWNER/agent-board/.github/actions/board@v0.2.0
