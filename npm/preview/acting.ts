// Sending orders to the server, as the person whom `preview --agent` names.

import type { Order } from "./board.ts";
import { fetchWithSecret } from "./secret.ts";

export interface Outcome {
  /** A note that is `written` is in the checkout alone, or on a board that has no remote. */
  status: "landed" | "written" | "queued" | "failed";
  /** The id of its entry. */
  note: string | null;
  /** The card that it acted on, and the list that this is in now. */
  card: string | null;
  list: string | null;
  /** The command's warnings or its error. For a queued note, why it has not landed. */
  remarks: string;
}

let running = 0;

/** The server answers nothing else meanwhile. */
export function isActing(): boolean {
  return running > 0;
}

/** Each order is sent once the one before it has succeeded. */
export async function act(order: Order, ...later: Order[]): Promise<Outcome> {
  running++;
  const outcome = await send(order).finally(() => running--);
  const [next, ...rest] = later;
  return next && outcome.status !== "failed" ? act(next, ...rest) : outcome;
}

async function send(order: Order): Promise<Outcome> {
  try {
    const response = await fetchWithSecret("act", { method: "POST", body: JSON.stringify(order) });
    return response.ok ? await response.json() : failure(await response.text());
  } catch {
    return failure("The preview did not answer, so this may or may not have landed. Doing it again is safe.");
  }
}

function failure(remarks: string): Outcome {
  return { status: "failed", note: null, card: null, list: null, remarks };
}
