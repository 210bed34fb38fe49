// What a later program must keep of a released one's output. Data stays exactly, keys may be added, and prose may be reworded.
import { isDeepStrictEqual } from "node:util";

const CORE_COMMANDS = ["post", "search", "show", "active", "blockers", "tail", "render", "validate", "rewrap"];
/** Beside the core commands, these print data for other programs. */
const EXACT_STDOUT = [...CORE_COMMANDS, "sync", "card get", "key payload"];

// A place is a command, then the keys that lead to a value.
const PROSE = [/\.error\.(message|hint)$/, /^validate\.problems\.(message|fix)$/, /^doctor\.checks\.(message|fix)$/, /^check\.reasons\.message$/, /^brief\.sections\.(lines\.text|more)$/, /^init\.summary$/];
/** These lists may gain items, and change their order. */
const OPEN_LISTS = ["doctor.checks", "brief.sections", "init.summary", "init.changes"];

const typeOf = (value) => (value === null ? "null" : Array.isArray(value) ? "array" : typeof value);

/** Where `current` breaks with `released`, as one line for each. */
export function breaks(released, current, place) {
  const changed = [`${place} was ${JSON.stringify(released)}, and is ${JSON.stringify(current)}`];
  if (typeOf(released) !== typeOf(current)) return changed;
  if (typeOf(released) === "object") return Object.keys(released).flatMap((key) => breaks(released[key], current[key], `${place}.${key}`));
  if (OPEN_LISTS.includes(place) && Array.isArray(released)) {
    const isKept = (item) => current.some((other) => breaks(item, other, place).length === 0);
    return released.filter((item) => !isKept(item)).map((item) => `${place} has lost ${JSON.stringify(item)}`);
  }
  if (Array.isArray(released)) return released.length === current.length ? released.flatMap((item, at) => breaks(item, current[at], place)) : changed;
  return isDeepStrictEqual(released, current) || PROSE.some((prose) => prose.test(place)) ? [] : changed;
}

/** The same for a recorded step and what running it gave. */
export function stepBreaks(step, result) {
  const words = step.args.filter((word) => word !== "--json");
  const found = breaks(step.status, result.status, "the exit code");
  if (step.json) found.push(...breaks(step.json, result.json, words[0]));
  else if (EXACT_STDOUT.some((command) => `${words.join(" ")} `.startsWith(`${command} `))) found.push(...breaks(step.stdout, result.stdout, "stdout"));
  else if (step.stdout !== "" && result.stdout === "") found.push("it prints nothing");
  return found.map((line) => `${step.args.join(" ")}: ${line}`);
}

/** The same for a command's options, as `optionsIn` gives them. */
export function optionBreaks(released, current) {
  return Object.entries(released).flatMap(([name, { value, choices = [] }]) => {
    if (!current[name]) return `${name} is gone`;
    if (![value, "optional"].includes(current[name].value)) return `the value of ${name} was ${value}, and is ${current[name].value}`;
    return choices.filter((choice) => current[name].choices?.includes(choice) === false).map((choice) => `${name} has lost ${choice}`);
  });
}
