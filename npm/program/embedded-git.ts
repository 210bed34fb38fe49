import { asFailure } from "./failure.ts";

export function describe(thrown: unknown): string {
  return asFailure(thrown).message;
}

/** isomorphic-git takes longer to load than most commands take to run. */
export function loadGit(): Promise<typeof import("./isomorphic.ts")> {
  return import("./isomorphic.ts");
}

/** The copy that `init` makes of this script has another name, and none of the package's dependencies. */
export function hasGit(): boolean {
  return __filename.endsWith(".cjs");
}
