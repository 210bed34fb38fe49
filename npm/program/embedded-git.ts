import { asFailure } from "./failure.ts";

export function describe(thrown: unknown): string {
  return asFailure(thrown).message;
}

/** isomorphic-git takes longer to load than most commands take to run. */
export function loadGit(): Promise<typeof import("./isomorphic.ts")> {
  return import("./isomorphic.ts");
}
