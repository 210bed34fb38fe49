// The preview's server, on a port of its own choosing.

import { once } from "node:events";
import { native } from "./programs.mjs";
import { NOW } from "./sample-board.mjs";
import { World } from "./world.mjs";

/** Sample notes as the `files` of a commit. */
export function asFiles(notes) {
  return Object.fromEntries(notes.map(({ name, text }) => [`board/entries/${name}`, text]));
}

/** A clone of a remote that holds these files. */
export async function cloneWith(t, files, { program = native, ...options } = {}) {
  // Before the world's own hook, which removes the folders that they write to.
  const servers = [];
  t.after(async () => {
    // A page that outlived its server would log a failed request.
    await Promise.all(t.pages?.map((page) => page.close()) ?? []);
    await Promise.all(servers.map((server) => (server.kill(), server.done)));
  });
  const world = await World.create(t, program, { now: NOW, files: { "README.md": "A project.\n", ...files }, ...options });
  return Object.assign(world.clone(), { servers });
}

/** Gives the process, with the `url` that it has printed. A route may follow that, as in `${url}/cards`. */
export async function startPreview(clone, ...flags) {
  const server = clone.start(["preview", "--port", "0", ...flags]);
  clone.servers.push(server);
  const ended = server.done.then(({ stderr }) => [`the preview ended: ${stderr}`]);
  const [line] = await Promise.race([once(server.stdout, "data"), ended]);
  if (!line.startsWith("http")) throw new Error(line);
  return Object.assign(server, { url: line.trim() });
}
