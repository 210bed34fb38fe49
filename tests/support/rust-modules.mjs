// Which top-level modules of a Rust crate use which, read from its source. Tokens are enough for that, and
// unlike a parser they also see into macros.
import { existsSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";

const COMMENT_OR_LITERAL = /\/\/.*|\/\*[^]*?\*\/|[bc]?r(?<hashes>#*)"[^]*?"\k<hashes>|"(?:\\[^]|[^"\\])*"|'(?:\\.[^']*|[^'\\])'/u;
const TOKEN = new RegExp(`(?<file>"[\\w./-]+\\.rs")|${COMMENT_OR_LITERAL.source}|(?<code>::|\\w+|\\S)`, "gu");
const ITEM_KEYWORDS = new Set(["fn", "struct", "enum", "union", "trait", "type", "const", "static"]);
const DEPTH = new Map([["{", 1], ["(", 1], ["[", 1], ["}", -1], [")", -1], ["]", -1]]);

const tokensOf = (file) => [...readFileSync(file, "utf8").matchAll(TOKEN)].flatMap(({ groups }) => groups.code ?? groups.file ?? []);

/** Splits tokens after each of `ends` that is outside all brackets. */
function split(tokens, ...ends) {
  const parts = [[]];
  let depth = 0;
  for (const token of tokens) {
    parts.at(-1).push(token);
    depth += DEPTH.get(token) ?? 0;
    if (depth === 0 && ends.includes(token)) parts.push([]);
  }
  return parts.filter((part) => part.length > 0);
}

/** What is inside the braces that `tokens` start with. */
const inBraces = (tokens) => split(tokens, "}")[0].slice(1, -1);

/** The first name of each path that starts here: one for `a::b`, and two for `{a::b, c}`. */
function firstNames(tokens, at) {
  return tokens[at] === "{" ? split(inBraces(tokens.slice(at)), ",").flatMap((part) => firstNames(part, 0)) : [tokens[at]];
}

/** Parts a module's tokens into its own `items` and its `children`. Their files are in `folder`, and `#[path]` starts at `fileFolder`. */
function readModule(tokens, folder, fileFolder = folder) {
  const module = { items: [], children: new Map() };
  for (const item of split(tokens, ";", "}")) {
    const at = item.findIndex((token) => token === "mod" || token === "{");
    if (item[at] !== "mod") {
      module.items.push(item);
      continue;
    }
    const name = item[at + 1];
    const folderBelow = join(folder, name);
    if (item[at + 2] === "{") {
      module.children.set(name, readModule(inBraces(item.slice(at + 2)), folderBelow, folderBelow));
      continue;
    }
    // A module with a file for each system uses what any of them does.
    const named = item.filter((token) => token.endsWith('.rs"')).map((token) => join(fileFolder, token.slice(1, -1)));
    const files = named.length > 0 ? named : [`${folderBelow}.rs`, join(folderBelow, "mod.rs")].filter((path) => existsSync(path));
    if (files.length === 0) throw new Error(`${folder} has no file for the module ${name}`);
    module.children.set(name, readModule(files.flatMap(tokensOf), folderBelow, dirname(files[0])));
  }
  return module;
}

/** The names that a module, `depth` levels below the crate root, takes from that root. Its children count too. */
function namesFromRoot({ items, children }, depth) {
  const tokens = items.flat();
  const names = tokens.flatMap((token, at) => {
    let levels = 0;
    while (tokens[at + 2 * levels] === "super" && tokens[at + 2 * levels + 1] === "::") levels++;
    if (levels === depth) return firstNames(tokens, at + 2 * levels);
    return token === "crate" && tokens[at + 1] === "::" ? firstNames(tokens, at + 2) : [];
  });
  // After `use crate::*`, any word may be one of the root's names.
  return [...(names.includes("*") ? tokens : names), ...[...children.values()].flatMap((child) => namesFromRoot(child, depth + 1))];
}

const wordsIn = ({ items, children }) => [...items.flat(), ...[...children.values()].flatMap(wordsIn)];

/** The names that the crate root imports from its own modules, each with that module. */
function reExports(root) {
  const owners = new Map();
  const add = (tree) => {
    if (tree[0] === "crate" || tree[0] === "self") return add(tree.slice(2));
    if (tree[0] === "{") return split(inBraces(tree), ",").forEach(add);
    if (!root.children.has(tree[0])) return undefined;
    const lastNames = tree.filter((token, at) => /^\w/.test(token) && token !== "as" && !["::", "as"].includes(tree[at + 1]));
    const names = tree.includes("*") ? root.children.get(tree[0]).items.flatMap((item) => nameOf(item) ?? []) : lastNames;
    return names.forEach((name) => owners.set(name, tree[0]));
  };
  for (const item of root.items.filter(isImport)) add(item.slice(item.indexOf("use") + 1));
  return owners;
}

/** An item's tokens outside brackets, such as `pub fn run`. */
const outline = (item) => split(item, ...item).filter((part) => part.length === 1).flat();
const isImport = (item) => outline(item).includes("use");

/** The name that an item defines. An `impl` counts as part of its type. */
function nameOf(item) {
  const words = outline(item);
  const at = words.findIndex((word, place) => word === "impl" || (ITEM_KEYWORDS.has(word) && words[place + 1] !== "fn"));
  if (at < 0) return undefined;
  return words[at] === "impl" ? words.slice(words.includes("for") ? words.indexOf("for") : at).find((word) => /^[A-Z]\w/.test(word)) : words[at + 1];
}

/** Maps each top-level module to those that it uses, directly or through the functions and types of the crate root. */
export function moduleGraph(rootFile) {
  const root = readModule(tokensOf(rootFile), dirname(rootFile));
  const owners = reExports(root);
  const uses = new Map([...root.children].map(([name, module]) => [name, namesFromRoot(module, 1)]));
  for (const item of root.items) {
    const name = nameOf(item);
    const words = item.filter((word, at) => item[at - 1] !== "." && (!root.children.has(word) || item[at + 1] === "::"));
    if (name) uses.set(name, [...(uses.get(name) ?? []), ...words]);
  }
  // An exported macro is at the root, wherever it is written.
  for (const [name, module] of root.children) {
    const words = wordsIn(module);
    words.forEach((word, at) => word === "macro_export" && owners.set(words[words.indexOf("macro_rules", at) + 2], name));
  }
  const resolve = (name) => (uses.has(name) ? name : (owners.get(name) ?? []));
  const modulesUsedBy = (module) => {
    const reached = new Set(uses.get(module).flatMap(resolve));
    for (const name of reached) if (!root.children.has(name)) uses.get(name).flatMap(resolve).forEach((next) => reached.add(next));
    return [...reached].filter((name) => root.children.has(name) && name !== module);
  };
  return new Map([...root.children.keys()].map((module) => [module, modulesUsedBy(module)]));
}

/** The shortest circle through each module that is on one, as `a -> b -> a`, without repeats. */
export function circles(graph) {
  const found = new Map();
  for (const start of graph.keys()) {
    const paths = new Map([[start, [start]]]);
    for (const [module, path] of paths) {
      if (graph.get(module).includes(start)) {
        const key = path.toSorted().join();
        if (!found.has(key)) found.set(key, [...path, start].join(" -> "));
        break;
      }
      for (const next of graph.get(module)) if (!paths.has(next)) paths.set(next, [...path, next]);
    }
  }
  return [...found.values()];
}
