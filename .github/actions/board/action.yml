name: Agent board
description: Checks the agent board on pull requests and pushes, and re-renders its digest after a merge.

inputs:
  program:
    description: >-
      How to run agent-board, such as `npx --no-install agent-board`. Without it, the action builds the
      native program from its own source, once for each version.
    default: ""
  remote:
    description: Set to `true` when the board lives on a branch or repository of its own.
    default: "false"
  render:
    description: >-
      Whether a run on the default branch heals the board and pushes a fresh digest. It needs
      `contents: write`.
    default: "true"

runs:
  using: composite
  steps:
    - id: source
      if: inputs.program == ''
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/program.sh" name

    - if: inputs.program == ''
      uses: actions/cache@v5
      with:
        path: ${{ runner.temp }}/agent-board/bin
        key: agent-board-${{ runner.os }}-${{ runner.arch }}-${{ steps.source.outputs.hash }}

    - if: inputs.program == ''
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/program.sh" build

    - shell: bash
      run: bash "$GITHUB_ACTION_PATH/check.sh"
      env:
        BOARD_PROGRAM: ${{ inputs.program }}
        BOARD_REMOTE: ${{ inputs.remote }}
        BOARD_RENDER: ${{ inputs.render }}
        DEFAULT_BRANCH: ${{ github.event.repository.default_branch }}
        MERGE_GROUP_BASE: ${{ github.event.merge_group.base_sha }}
