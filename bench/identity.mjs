// What signatures cost: the same commands on one board, signed and unsigned. `node bench/identity.mjs [ENTRIES]`,
// after `cargo xtask build` and `cargo build --release`.

import { createHash, generateKeyPairSync, sign } from "node:crypto";

import { programs } from "../tests/support/programs.mjs";
import { NOW } from "../tests/support/sample-board.mjs";
import { REQUIRE, payloadOf, signaturePath } from "../tests/support/signing.mjs";
import { World, entry, filesOf } from "../tests/support/world.mjs";

const ENTRIES = Number(process.argv[2] ?? 10_000);
const ROUNDS = 5;

/** SSH's wire form: each part after its length. */
const wire = (...parts) => Buffer.concat(parts.flatMap((part) => [Buffer.from(part.length.toString(16).padStart(8, "0"), "hex"), Buffer.from(part)]));
const { privateKey, publicKey } = generateKeyPairSync("ed25519");
const sshPublic = wire("ssh-ed25519", Buffer.from(publicKey.export({ format: "jwk" }).x, "base64url"));

/** As ssh-keygen signs, without a process for each entry. */
function signatureOf(note) {
  const [magic, purpose] = [Buffer.from("SSHSIG"), ["agent-board", "", "sha512"]];
  const signed = Buffer.concat([magic, wire(...purpose, createHash("sha512").update(payloadOf(note)).digest())]);
  const blob = Buffer.concat([magic, Buffer.from([0, 0, 0, 1]), wire(sshPublic, ...purpose, wire("ssh-ed25519", sign(null, signed, privateKey)))]);
  return `-----BEGIN SSH SIGNATURE-----\n${blob.toString("base64").replaceAll(/.{70}(?!$)/g, "$&\n")}\n-----END SSH SIGNATURE-----\n`;
}

const stamp = (age) => new Date(Date.parse(NOW) - age * 120_000).toISOString().replace(".000", "");
const notes = Array.from({ length: ENTRIES }, (_, age) => entry({ ts: stamp(age), body: `Step ${age} passes.` }));
const signatures = Object.fromEntries(notes.map((note) => [signaturePath(note.id), signatureOf(note)]));

async function board(t, program, isSigned) {
  const world = await World.create(t, program, { files: filesOf(notes), now: NOW });
  if (isSigned) {
    const writer = world.clone();
    const signers = `worker ssh-ed25519 ${sshPublic.toString("base64")}\n${await writer.ok("key", "new", "--agent", "lead")}`;
    world.remote.commit({ ...signatures, ...REQUIRE, "board/signers": signers });
    return world.clone({ beside: writer });
  }
  return world.clone();
}

async function time(clone, args) {
  const started = performance.now();
  await clone.ok(...args);
  return performance.now() - started;
}

const CASES = {
  search: () => ["search", "passes", "--offline"],
  "post --push": (round) => ["post", "--agent", "lead", "--kind", "progress", "--push", `Round ${round}.`],
  validate: () => ["validate"],
  audit: () => ["audit"],
};

const cleanUps = [];
try {
  for (const program of programs) {
    const t = { after: (cleanUp) => cleanUps.push(cleanUp) };
    const clones = [await board(t, program, false), await board(t, program, true)];
    for (const clone of clones) await clone.ok("search", "--fetch");
    console.log(`${program.name}, ${ENTRIES} entries: unsigned, signed, ratio`);
    for (const [name, args] of Object.entries(CASES)) {
      const times = [[], []];
      for (let round = 0; round < ROUNDS; round++) {
        for (const [place, clone] of clones.entries()) times[place].push(await time(clone, args(round)));
      }
      const [plain, signed] = times.map((all) => all.toSorted((a, b) => a - b)[ROUNDS >> 1]);
      console.log(`  ${name.padEnd(12)}${plain.toFixed(0).padStart(7)} ms${signed.toFixed(0).padStart(7)} ms  ${(signed / plain).toFixed(1)} ×`);
    }
  }
} finally {
  for (const cleanUp of cleanUps) await cleanUp();
}
