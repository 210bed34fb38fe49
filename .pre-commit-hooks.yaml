# These run the agent-board that is on the PATH, so a commit never waits for a build.
- id: agent-board-validate
  name: validate agent board entries
  description: Refuses a commit whose entries leak a secret or break the format.
  entry: agent-board validate
  language: system
  files: ^board/entries/[^.]
  require_serial: true

- id: agent-board-rewrap
  name: rewrap agent board entries
  description: Heals the whitespace of the entries in a commit.
  entry: agent-board rewrap
  language: system
  files: ^board/entries/[^.]
  require_serial: true
