// How the embedded git fails. The `EmbeddedGit` trait defines the form, and the program finds the cause.
type Facts =
  | { kind: "http"; status: number; sent?: boolean }
  | { kind: "silent" | "no-branch" | "moved"; sent?: boolean }
  | { kind: "rejected"; reason: string; messages: string }
  | { kind: "error"; code?: string; text: string; sent: boolean };

export class Failure extends Error {
  readonly facts: Facts;

  constructor(facts: Facts) {
    super(JSON.stringify(facts));
    this.facts = facts;
  }
}

/** `sent` is whether a push had begun to go out. */
export function asFailure(thrown: unknown, sent?: boolean): Failure {
  if (thrown instanceof Failure) return sent === undefined ? thrown : new Failure(Object.assign({ sent }, thrown.facts));
  const { code, message } = Object(thrown) as NodeJS.ErrnoException;
  // An error for several addresses has a code and no message, and zlib throws bare strings.
  return new Failure({ kind: "error", code: code?.toString(), text: String(message || code || thrown), sent: sent ?? false });
}
