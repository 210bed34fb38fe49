import * as vscode from "vscode";
import { LanguageClient } from "vscode-languageclient/node";
import { previewDigest } from "./digest.ts";

const BOARD_FILES = ["**/board/entries/*", "**/board/cards/*", "**/board/config.toml", "**/AGENT-BOARD.md"];

let client: LanguageClient | undefined;

export function activate(context: vscode.ExtensionContext): void {
  const program = context.asAbsolutePath("program/main.cjs");
  const documentSelector = BOARD_FILES.map((pattern) => ({ scheme: "file", pattern }));

  // Any Markdown file activates the extension, but only a board's file is worth a process.
  const startFor = (document: vscode.TextDocument) => {
    if (client || !vscode.languages.match(documentSelector, document)) return;
    client = new LanguageClient("agentBoard", "Agent Board", { module: program, args: ["lsp"] }, { documentSelector });
    // The client shows a failure to the user itself.
    client.start().catch(() => undefined);
  };
  vscode.workspace.textDocuments.forEach(startFor);

  context.subscriptions.push(
    vscode.workspace.onDidOpenTextDocument(startFor),
    vscode.commands.registerCommand("agentBoard.previewDigest", () => previewDigest(program)),
  );
}

export async function deactivate(): Promise<void> {
  if (client?.isRunning()) await client.stop();
}
