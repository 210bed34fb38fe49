// The secret in the address that `preview` prints. The server gives out nothing of the board without it.

/**
 * Takes the secret out of the address, where a copied link would carry it along. The browser keeps it for this port, so
 * that a link opens in a new tab too. It is worth nothing once that run of the preview has ended.
 */
export function takeSecret(): void {
  const [, secret, route = "/"] = /^#key=(\w+)(\/.*)?$/.exec(location.hash) ?? [];
  if (!secret) return;
  localStorage.setItem("key", secret);
  history.replaceState(history.state, "", `#${route}`);
}

export function hasSecret(): boolean {
  return localStorage.getItem("key") !== null;
}

export function fetchWithSecret(address: string, options: RequestInit = {}): Promise<Response> {
  const headers = { Authorization: `Bearer ${localStorage.getItem("key")}` };
  // Under the page's own referrer policy, a browser may hide the origin that the server checks.
  return fetch(address, { ...options, headers, referrerPolicy: "same-origin" });
}
