// The secret in the address that `preview` prints. The server gives out nothing of the board without it.

/** The secret of the address that was opened last, until the server has judged it. It may be that of an earlier run. */
let offered: string | undefined;

/** Takes the secret out of the address, where a copied link would carry it along. */
export function takeSecret(): void {
  const [, secret, route = "/"] = /^#key=(\w+)(\/.*)?$/.exec(location.hash) ?? [];
  if (!secret) return;
  offered = secret;
  history.replaceState(history.state, "", `#${route}`);
}

export function hasSecret(): boolean {
  return offered !== undefined || localStorage.getItem("key") !== null;
}

/** The browser keeps a secret that works, so that a link opens in a new tab too. It is worth nothing once its run has ended. */
export async function fetchWithSecret(address: string, options: RequestInit = {}): Promise<Response> {
  const send = (secret: string | null) => {
    const headers = { Authorization: `Bearer ${secret}` };
    // Under the page's own referrer policy, a browser may hide the origin that the server checks.
    return fetch(address, { ...options, headers, referrerPolicy: "same-origin" });
  };
  const secret = offered;
  if (secret !== undefined) {
    const response = await send(secret);
    offered = undefined;
    if (response.status !== 403) {
      localStorage.setItem("key", secret);
      return response;
    }
  }
  return send(localStorage.getItem("key"));
}
