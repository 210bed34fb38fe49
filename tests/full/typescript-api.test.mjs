// TypeScript that compiled against the released package still compiles against today's.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { test } from "node:test";

import { releasedFolder, root } from "../support/programs.mjs";
import { World } from "../support/world.mjs";

const ENTRIES = ["library/index", "library/slim", "cards/index", "cards/slim"];
/** The types that callers build. They read all the others. */
const INPUTS = ["EntryFile", "ParseOptions", "DigestOptions", "ClockOptions", "Query", "WasmModule", "BoardFile", "Filter", "Standpoint", "Request"];

// A class is compared member by member, since private fields make two classes unrelated. Parameters are compared
// apart from results, since TypeScript lets a method's parameters narrow.
const CHECKS = `
type Assignable<From extends To, To> = [From, To];
type Is<From, To> = [From] extends [To] ? true : false;
type Kept<Old, New> =
  [Old] extends [new (...args: infer Args) => infer Made]
    ? [New] extends [new (...args: Args) => infer NewMade] ? Is<Broken<Made, NewMade>, never> : false
    : [Old] extends [(...args: infer Args) => infer Result] ? Is<New, Old & ((...args: Args) => Result)> : Is<New, Old>;
type Broken<Old, New> = { [Key in keyof Old]-?: Key extends keyof New ? (Kept<Old[Key], New[Key]> extends true ? never : Key) : Key }[keyof Old];
`;

function tsc(folder, ...args) {
  const { error, status, stdout, stderr } = spawnSync(process.execPath, [join(root, "node_modules/typescript/bin/tsc"), ...args], { cwd: folder.path, encoding: "utf8" });
  assert.ifError(error);
  return { status, output: stdout + stderr };
}

const OPTIONS = ["--strict", "--target", "es2023", "--module", "preserve", "--moduleResolution", "bundler", "--skipDefaultLibCheck"];

/** Lines that compile only if the module `New` serves whoever used `Old`. */
function checksOf(typeNames) {
  const ofType = (name) => [
    INPUTS.includes(name) ? `Assignable<Old.${name}, New.${name}>` : `Assignable<New.${name}, Old.${name}>`,
    `Assignable<keyof Old.${name}, keyof New.${name}>`,
  ];
  return ["Assignable<Broken<typeof Old, typeof New>, never>", ...typeNames.flatMap(ofType)];
}

/** Gives the checks that fail, each with the compiler's reason. */
function failures(folder, oldPath, newPath, typeNames) {
  const imports = `import * as Old from ${JSON.stringify(oldPath)};\nimport * as New from ${JSON.stringify(newPath)};`;
  const text = [imports, CHECKS, ...checksOf(typeNames).map((check, number) => `type Check${number} = ${check};`)].join("\n");
  folder.write("check.ts", text);
  const { status, output } = tsc(folder, ...OPTIONS, "--noEmit", "check.ts");
  return status === 0 ? "" : `exit ${status}\n${output.replaceAll(/^check\.ts\((\d+),\d+\)/gm, (_, line) => text.split("\n")[line - 1])}`;
}

const scratch = async (t) => (await World.create(t, undefined, { files: null })).folder();

test("every entry point has its released exports, takes the released inputs and gives the released outputs", async (t) => {
  const folder = await scratch(t);
  const npm = join(releasedFolder, "source/npm");
  // With --noCheck the declarations need no wasm build.
  const emit = ["--noCheck", "--declaration", "--emitDeclarationOnly", "--rootDir", npm, "--outDir", "released"];
  assert.deepEqual(tsc(folder, ...OPTIONS, ...emit, ...ENTRIES.map((entry) => join(npm, `${entry}.ts`))), { status: 0, output: "" });
  for (const entry of ENTRIES) {
    const declared = [entry, entry.replace(/\w+$/, "types")].map((file) => folder.read(`released/${file}.d.ts`)).join("");
    const typeNames = [...declared.matchAll(/^export (?:interface|type) (\w+)/gm)].map(([, name]) => name);
    assert.ok(typeNames.length > 10);
    assert.equal(failures(folder, `./released/${entry}.js`, join(root, "npm/dist", `${entry}.js`), typeNames), "", entry);
  }
});

test("the check refuses each kind of break, and allows additions", async (t) => {
  const folder = await scratch(t);
  const old = `export interface Query { words?: string | string[]; limit?: number }
    export interface Entry { id: string }
    export declare function parse(text: string): Entry;
    export declare class Board { #private; constructor(files: string[]); size: number; get(id: string | number): Entry }`;
  const failuresAfter = (from, to) => {
    folder.edit({ "old.d.ts": old, "new.d.ts": old.replace(from, to) });
    return failures(folder, "./old.js", "./new.js", ["Query", "Entry"]);
  };
  for (const [from, to] of [["id: string }", "id: string; more: number }"], ["text: string", "text: string, more?: number"]]) assert.equal(failuresAfter(from, to), "");
  const breaking = [
    ["function parse", "function read"],
    ["; limit?: number", ""],
    ["string | string[]", "string"],
    ["id: string }", "id: string | null }"],
    ["string | number", "string"],
    ["size: number", "size: string"],
    ["files: string[]", "files: string[], more: number"],
  ];
  for (const [from, to] of breaking) assert.match(failuresAfter(from, to), /Assignable<.*: error TS2344/, from);
});
