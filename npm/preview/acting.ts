// Sending an order to the server, as the person whom `preview --agent` names.

import type { Board, Order } from "./board.ts";

export interface Outcome {
  isDone: boolean;
  text: string;
}

let running = 0;

/** Takes the secret out of the address, where a copied link would carry it along. It lasts as long as the tab. */
export function takeSecret(): void {
  const [, secret] = /^#key=(\w+)$/.exec(location.hash) ?? [];
  if (!secret) return;
  sessionStorage.setItem("key", secret);
  history.replaceState(history.state, "", "#/");
}

/** Who acts on this page, if anyone can. */
export function actor({ snapshot }: Board): string | null {
  return snapshot.agent !== null && location.protocol !== "file:" && sessionStorage.getItem("key") ? snapshot.agent : null;
}

/** The server answers nothing else meanwhile. */
export function isActing(): boolean {
  return running > 0;
}

export async function act(order: Order): Promise<Outcome> {
  running++;
  try {
    const headers = { Authorization: `Bearer ${sessionStorage.getItem("key")}` };
    // Under the page's own referrer policy, a browser may hide the origin that the server checks.
    const response = await fetch("act", { method: "POST", headers, body: JSON.stringify(order), referrerPolicy: "same-origin" });
    if (!response.ok) return { isDone: false, text: await response.text() };
    const { exit, output, errors }: { exit: number; output: string; errors: string } = await response.json();
    // A note that is queued is safe, and must not be posted again.
    return { isDone: exit === 0 || exit === 3, text: (output + errors).trim() };
  } catch {
    return { isDone: false, text: "The preview did not answer, so this may or may not have landed. Doing it again is safe." };
  } finally {
    running--;
  }
}
