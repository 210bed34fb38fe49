// An editor, made of the protocol library that VS Code uses.

import { readFileSync } from "node:fs";
import { PassThrough } from "node:stream";
import { pathToFileURL } from "node:url";
import { createProtocolConnection } from "vscode-languageserver-protocol/node";
import { TextDocument } from "vscode-languageserver-textdocument";

/** `server` is a running `agent-board lsp`. */
export async function connect(t, server) {
  // The protocol counts bytes, and the world has decoded them.
  const connection = createProtocolConnection(server.stdout.pipe(new PassThrough()), server.stdin);
  const published = new Map();
  connection.onNotification("textDocument/publishDiagnostics", ({ uri, diagnostics }) => published.set(uri, diagnostics));
  connection.listen();
  t.after(() => {
    connection.dispose();
    server.kill();
  });
  await connection.sendRequest("initialize", { processId: null, rootUri: null, capabilities: {} });
  await connection.sendNotification("initialized", {});

  async function open(path, text = readFileSync(path, "utf8")) {
    const uri = pathToFileURL(path).href;
    let document = TextDocument.create(uri, "markdown", 1, text);
    const ask = (method, params) => connection.sendRequest(`textDocument/${method}`, { textDocument: { uri }, ...params });
    const tell = (method, item, params) =>
      connection.sendNotification(`textDocument/${method}`, { textDocument: { uri, ...item }, ...params });
    await tell("didOpen", { languageId: "markdown", version: 1, text });
    return {
      uri,
      ask,
      tell,
      /** Asks with the cursor just after the first `marker`. */
      askAfter: (method, marker) => ask(method, { position: document.positionAt(document.getText().indexOf(marker) + marker.length) }),
      applied: (edits) => TextDocument.applyEdits(document, edits),
      type(changed) {
        document = TextDocument.create(uri, "markdown", document.version + 1, changed);
        return tell("didChange", { version: document.version }, { contentChanges: [{ text: changed }] });
      },
      /** Each with the text that it underlines. `undefined` where the server has said nothing. */
      async diagnostics() {
        // The server publishes what is due before it answers a request.
        await ask("hover", { position: { line: 0, character: 0 } });
        return published.get(uri)?.map((found) => ({ ...found, marked: document.getText(found.range) }));
      },
    };
  }
  return { connection, open };
}
