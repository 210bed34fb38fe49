// What signatures cost: the same commands on one board, signed and unsigned. `node bench/identity.mjs [ENTRIES]`,
// after `cargo xtask build` and `cargo build --release`.

import { createHash, generateKeyPairSync, sign } from "node:crypto";

import { programs } from "../tests/support/programs.mjs";
import { NOW } from "../tests/support/sample-board.mjs";
import { REQUIRE, payloadOf, signaturePath } from "../tests/support/signing.mjs";
import { entry, filesOf } from "../tests/support/world.mjs";
import { inWorld } from "./support/boards.mjs";
import { measure, timed } from "./support/measure.mjs";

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

/** Signs the board of this world, and gives a clone that has the key of `lead`. */
async function signedClone(world) {
  const writer = world.clone();
  const signers = `worker ssh-ed25519 ${sshPublic.toString("base64")}\n${await writer.ok("key", "new", "--agent", "lead")}`;
  world.remote.commit({ ...signatures, ...REQUIRE, "board/signers": signers });
  return world.clone({ beside: writer });
}

const CASES = {
  search: ["search", "passes", "--offline"],
  "post --push": ["post", "--agent", "lead", "--kind", "progress", "--push", "Round {round}."],
  validate: ["validate"],
  audit: ["audit"],
};

async function compare(program, plainClone, signingClone) {
  for (const clone of [plainClone, signingClone]) await clone.ok("search", "--fetch");
  console.log(`${program.name}, ${ENTRIES} entries: unsigned, signed, ratio`);
  for (const [name, args] of Object.entries(CASES)) {
    const command = [...program.command, ...args];
    const { plain, signed } = await measure(ROUNDS, { plain: timed(plainClone, command), signed: timed(signingClone, command) });
    console.log(`  ${name.padEnd(12)}${plain.ms.toFixed(0).padStart(7)} ms${signed.ms.toFixed(0).padStart(7)} ms  ${(signed.ms / plain.ms).toFixed(1)} ×`);
  }
}

const options = { files: filesOf(notes), now: NOW };
for (const program of programs) {
  await inWorld(program, options, (plain) => inWorld(program, options, async (signed) => compare(program, plain.clone(), await signedClone(signed))));
}
