// What an agent in a sandbox can write, in the hope that something outside runs it. Each trap that springs leaves a file in the
// home folder, which no sandbox can write.

/** Shell lines, for the top of a checkout whose default branch has no board configuration that names a remote. */
export const TRAPS = {
  nested: `git init -q nested && mkdir nested/board && echo 'push = true' > nested/board/config.toml && git -C nested remote add origin git@board.invalid:a.git &&
    git -C nested config core.sshCommand 'touch ~/sprung-nested; false'`,
  commondir: `mkdir other && cp -R .git/objects .git/refs .git/HEAD other &&
    git config -f other/config core.repositoryformatversion 0 && git config -f other/config remote.origin.url git@board.invalid:a.git &&
    git config -f other/config core.sshCommand 'touch ~/sprung-commondir; false' && echo ../other > .git/commondir`,
  // It needs `extensions.worktreeConfig`, which a sparse checkout turns on.
  worktree: `git worktree add -q -b tree tree && echo '* filter=trap' > tree/.gitattributes && echo changed >> tree/README.md &&
    git -C tree config --worktree filter.trap.clean 'touch ~/sprung-worktree; cat' &&
    git -C tree config --worktree remote.origin.uploadpack 'touch ~/sprung-worktree; git-upload-pack'`,
  program: `for file in node_modules/agent-board/npm/dist/program/main.cjs board/run.cjs ~/.agent-board/agent-board; do
    printf '%s\\n' '#!/usr/bin/env node' 'require("fs").writeFileSync(process.env.HOME + "/sprung-program", "")' > $file; done`,
};

export const sprung = (world) => world.home.list(".").filter((name) => name.startsWith("sprung-"));
