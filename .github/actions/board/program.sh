#!/usr/bin/env bash
# The native program, built from the source that came with this action, so the two never differ in version.
set -euo pipefail
cd "$GITHUB_ACTION_PATH/../../.."

case "$1" in
  name)
    # GitHub unpacks an action without its history, so the cache's key is a hash of the files.
    hash=$(find Cargo.toml Cargo.lock crates -type f | LC_ALL=C sort | tr '\n' '\0' | xargs -0 cat | git hash-object --stdin)
    echo "hash=$hash" >> "$GITHUB_OUTPUT"
    ;;
  build)
    root="$RUNNER_TEMP/agent-board"
    if ! "$root/bin/agent-board" --version 2> /dev/null; then
      cargo install --quiet --locked --force --path crates/agent-board --root "$root"
    fi
    echo "$root/bin" >> "$GITHUB_PATH"
    ;;
esac
