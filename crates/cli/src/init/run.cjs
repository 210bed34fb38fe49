// Starts the agent-board that this repository has installed, from any worktree, with no npx. `init` keeps it up to date.
const fs = require("node:fs");
const path = require("node:path");

const PROGRAM = "agent-board/npm/dist/program/main.cjs";
const read = (...parts) => fs.readFileSync(path.resolve(...parts), "utf8").trim();

function programIn(root) {
  const installed = path.join(root, "node_modules", PROGRAM);
  if (fs.existsSync(installed)) return installed;
  const yarn = path.join(root, ".pnp.cjs");
  if (!fs.existsSync(yarn)) return undefined;
  require(yarn).setup();
  return path.join(require(yarn).resolveToUnqualified("agent-board", yarn), "..", PROGRAM);
}

function mainWorktree(root) {
  if (!fs.statSync(path.join(root, ".git"), { throwIfNoEntry: false })?.isFile()) return root;
  const own = path.resolve(root, read(root, ".git").replace("gitdir: ", ""));
  return fs.existsSync(path.join(own, "commondir")) ? path.resolve(own, read(own, "commondir"), "..") : root;
}

const top = path.dirname(__dirname);
const program = programIn(top) ?? programIn(mainWorktree(top));
if (program) {
  require(program);
} else {
  console.error("error: agent-board is not installed\nhint: run `npm install`, or this repository's other installer");
  // A hook that fails around a tool call would stop that very command.
  process.exitCode = process.argv[2] === "hook" && /"hook_event_name": *"\w*Tool/.test(fs.readFileSync(0, "utf8")) ? 0 : 2;
}
