#!/usr/bin/env bash
# Chooses the check that suits the event, and fetches the history that it needs.
set -euo pipefail
read -ra program <<< "${BOARD_PROGRAM:-agent-board}"

fail() {
  echo "::error title=Agent board::$1"
  exit 2
}

fetch() {
  git fetch --quiet --no-tags "$@" ||
    fail "Cannot fetch the pull request's base. Keep the credentials of actions/checkout, or give it fetch-depth: 0."
}

check_against() {
  exec "${program[@]}" validate --format github --pr-base "$1"
}

# For a checkout that is not GitHub's merge commit, where the merge base may lie any way back.
check_against_fetched() {
  if [[ $(git rev-parse --is-shallow-repository) == true ]]; then
    fetch --unshallow origin "$head" "$1"
  elif ! git rev-parse --quiet --verify "${1#*:}^{commit}" > /dev/null; then
    fetch origin "$1"
  fi
  check_against "${1#*:}"
}

for flag in "$BOARD_REMOTE" "$BOARD_RENDER"; do
  [[ $flag == true || $flag == false ]] || fail "The inputs remote and render are true or false."
done
head=$(git rev-parse --quiet --verify HEAD 2> /dev/null) || fail "There is no checkout. Run actions/checkout first."

case "$GITHUB_EVENT_NAME" in
  pull_request)
    if [[ $head != "$GITHUB_SHA" ]]; then
      check_against_fetched "+refs/heads/$GITHUB_BASE_REF:refs/remotes/origin/$GITHUB_BASE_REF"
    fi
    # The event's base.sha can be older than the merge, and every note since would count as this change.
    git rev-parse --quiet --verify HEAD^1 > /dev/null || fetch --depth=2 origin "$head"
    check_against "$(git rev-parse HEAD^1)"
    ;;
  merge_group)
    check_against_fetched "$MERGE_GROUP_BASE"
    ;;
  pull_request_target)
    fail "This event does not check out the pull request. Use pull_request."
    ;;
esac

status=0
# A scheduled run is always on the default branch, and its event may not name it.
if [[ $BOARD_RENDER == true && ($GITHUB_REF == "refs/heads/$DEFAULT_BRANCH" || $GITHUB_EVENT_NAME == schedule) ]]; then
  "${program[@]}" sync --render || status=$?
fi
if [[ $BOARD_REMOTE == true ]]; then
  "${program[@]}" validate --format github --remote || status=$?
else
  "${program[@]}" validate --format github || status=$?
fi
exit "$status"
