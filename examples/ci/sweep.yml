# Copy this to .github/workflows/. Pin the version that your repository uses.
name: Agent board sweep

on:
  schedule:
    # Not on the hour, when GitHub delays scheduled runs most.
    - cron: "17 * * * *"
  workflow_dispatch:

jobs:
  sweep:
    runs-on: ubuntu-latest
    timeout-minutes: 10
    permissions:
      contents: write
      issues: read
    steps:
      - uses: actions/checkout@v7
      - name: Hand off silent agents' work, and report stalled cards
        run: npx -y agent-board@0.2.0 sweep --push
      - name: Close the blockers of closed issues
        shell: bash
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          gh issue list --state closed --search sort:updated-desc --limit 200 --json number --jq '.[].number' |
            npx -y agent-board@0.2.0 sweep --push --closed
