// Callers in plain JavaScript get a TypeError that names the argument, never a fault inside wasm.

export function refuse(name: string, wanted: string, value: unknown): never {
  // Only the type is shown: the value may be a note's text.
  const found = value === null ? "null" : Array.isArray(value) ? "array" : typeof value;
  throw new TypeError(`${name} must be ${wanted} (got ${found})`);
}

export function string(name: string, value: unknown): string {
  return typeof value === "string" ? value : refuse(name, "a string", value);
}

/** `instanceof` fails on a value from another realm, as under Jest or from a frame. */
function isA(type: string, value: unknown): boolean {
  return Object.prototype.toString.call(value) === `[object ${type}]`;
}

export function content(name: string, value: unknown): unknown {
  const isContent = typeof value === "string" || isA("Uint8Array", value);
  return isContent ? value : refuse(name, "a string or a Uint8Array", value);
}

export function array(name: string, value: unknown): unknown[] {
  return Array.isArray(value) ? Array.from(value) : refuse(name, "an array", value);
}

export function wholeNumber(name: string, value: unknown): number {
  const isWhole = typeof value === "number" && Number.isSafeInteger(value) && value >= 0;
  return isWhole ? value : refuse(name, "a whole number", value);
}

export function date(name: string, value: unknown): Date {
  const isValid = isA("Date", value) && !Number.isNaN(Number(value));
  return isValid ? (value as Date) : refuse(name, "a valid Date", value);
}

export function unixNow(now: unknown): number {
  return Math.floor((now === undefined ? Date.now() : date("now", now).getTime()) / 1000);
}

/** A misspelt key is refused, since ignoring a filter would give a wrong answer that looks right. */
export function options<Key extends string>(
  name: string,
  value: unknown,
  keys: readonly Key[],
): { [key in Key]?: unknown } {
  if (value === undefined) return {};
  if (!isA("Object", value)) refuse(name, "an object", value);
  const unknown = Object.keys(value as object).find((key) => !keys.includes(key as Key));
  if (unknown !== undefined) throw new TypeError(`${name} has no key "${unknown}"; use ${keys.join(", ")}`);
  return value as object;
}

/** The test that a `ParseOptions` makes of each forbidden match. */
export function allowed(parseOptions: unknown): ((matched: string) => boolean) | undefined {
  const { allow } = options("options", parseOptions, ["allow"]);
  if (allow === undefined) return undefined;
  const patterns = array("allow", allow).map((pattern, place) =>
    isA("RegExp", pattern) ? (pattern as RegExp) : refuse(`allow[${place}]`, "a RegExp", pattern),
  );
  // Unlike `test`, `search` keeps no place between calls.
  return (matched) => patterns.some((pattern) => matched.search(pattern) >= 0);
}
