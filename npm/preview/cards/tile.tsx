import type { Row } from "../../cards/types.ts";
import { href } from "../route.ts";
import { Spend } from "./spend.tsx";

export function Tile({ row, namesList }: { row: Row; namesList?: boolean }) {
  const flags = {
    [row.list]: namesList && !row.dropped,
    ready: row.ready,
    parked: row.parked,
    approved: row.approved && row.list === "QA",
    dropped: row.dropped,
    [`@${row.human}`]: row.human !== null,
  };
  return (
    <a class="card tile" href={href("card", { id: row.card })}>
      <span class="tile-head">
        <code>{row.card}</code> {row.risk && <span class={`risk ${row.risk}`}>{row.risk}</span>}
      </span>
      <strong>{row.title}</strong>
      <span class="soft">
        {row.owner}
        {row.implementer && ` → ${row.implementer}`}
      </span>
      {Object.entries(flags).map(
        ([flag, isSet]) =>
          isSet && (
            <span key={flag} class={flag === "dropped" ? "flag progress" : "flag"}>
              {flag}
            </span>
          ),
      )}
      {row.list === "Backlog" && row.waits_for && <span class="soft">waits for {row.waits_for}</span>}
      <Spend spend={row.spend} budget={row.budget} />
    </a>
  );
}
