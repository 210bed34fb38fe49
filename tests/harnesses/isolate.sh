#!/bin/sh
# Runs a test file as an unprivileged user, with an empty environment, in a network namespace that has only loopback.
# Run it as root, under `unshare --net --mount`: isolate.sh FOLDER CHECKOUT TARGET TOOLS PROFILE NODE_ARGUMENT…
set -eu
folder=$1 checkout=$2 target=$3 tools=$4 profile=$5
shift 5
ip link set lo up

# That user may have no way to these where they are. The mounts end with the namespace.
mount -t tmpfs tmpfs "$folder"
cd "$folder"
mkdir checkout target tools tmp bin
mount --bind -o ro "$checkout" checkout
mount --bind -o ro "$target" target
mount --bind -o ro "$tools" tools
chown nobody tmp

# This Node looks for OpenSSL's settings where it was installed, and Codex starts a server with few variables.
printf '#!/bin/sh\nOPENSSL_CONF=/dev/null exec "%s" "$@"\n' "$folder/tools/node-22/bin/node" > bin/node
chmod 755 bin/node

cd checkout
exec setpriv --reuid=nobody --regid=nogroup --clear-groups env -i \
  PATH="$folder/bin:/usr/bin:/bin" HOME="$folder/tmp" TMPDIR="$folder/tmp" AGENT_BOARD_TOOLS="$folder/tools" \
  CARGO_TARGET_DIR="$folder/target" AGENT_BOARD_TEST_PROFILE="$profile" node "$@"
