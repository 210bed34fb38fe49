import type { Board } from "../board.ts";
import { Command } from "../controls.tsx";
import { href } from "../route.ts";

export function Empty({ board }: { board: Board }) {
  const { program, version } = board.snapshot;
  return (
    <div class="card empty">
      <h1>No notes yet</h1>
      <p class="soft">
        Agents post a short note when they start, find something, get stuck or finish.{" "}
        {version === null ? "Post one, then save this page again:" : "Post the first, and it will appear here:"}
      </p>
      <Command command={`${program} post --agent lead --kind start 'Planning the first work items.'`} />
      <p>
        <a href={href("compose")}>Compose a note of your own</a>
      </p>
    </div>
  );
}
