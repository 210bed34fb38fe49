// The digest preview: the program's own HTML, drawn again whenever an entry changes.

import { execFile } from "node:child_process";
import * as vscode from "vscode";

/** A pull brings many files at once, and one drawing is enough for them all. */
const SETTLE_MS = 200;

const panels = new Map<string, vscode.WebviewPanel>();

export async function previewDigest(program: string): Promise<void> {
  const folder = await chooseFolder();
  if (!folder) return;
  const path = folder.uri.fsPath;
  const open = panels.get(path);
  if (open) return open.reveal();

  const panel = vscode.window.createWebviewPanel("agentBoard.digest", `Digest: ${folder.name}`, vscode.ViewColumn.Beside);
  panels.set(path, panel);
  let latest = 0;
  const draw = async () => {
    const turn = ++latest;
    try {
      const html = await render(program, path);
      if (turn === latest) panel.webview.html = html;
    } catch (error) {
      void vscode.window.showErrorMessage(`Agent Board: ${(error as Error).message}`);
    }
  };

  let timer: NodeJS.Timeout | undefined;
  const watcher = vscode.workspace.createFileSystemWatcher(new vscode.RelativePattern(folder, "board/**"));
  for (const onChange of [watcher.onDidCreate, watcher.onDidChange, watcher.onDidDelete]) {
    onChange(() => {
      clearTimeout(timer);
      timer = setTimeout(draw, SETTLE_MS);
    });
  }
  panel.onDidDispose(() => {
    latest++;
    clearTimeout(timer);
    watcher.dispose();
    panels.delete(path);
  });
  await draw();
}

async function chooseFolder(): Promise<vscode.WorkspaceFolder | undefined> {
  const [first, ...others] = vscode.workspace.workspaceFolders ?? [];
  if (!first) void vscode.window.showInformationMessage("Open a repository's folder to preview its digest.");
  if (others.length === 0) return first;
  const document = vscode.window.activeTextEditor?.document;
  return (document && vscode.workspace.getWorkspaceFolder(document.uri)) ?? vscode.window.showWorkspaceFolderPick();
}

function render(program: string, folder: string): Promise<string> {
  // On the desktop the editor's own executable stands in for Node.
  const env = { ...process.env, ELECTRON_RUN_AS_NODE: "1" };
  const args = [program, "render", "--format", "html", "-C", folder];
  return new Promise((resolve, reject) => {
    execFile(process.execPath, args, { env, maxBuffer: Infinity }, (error, stdout, stderr) =>
      error ? reject(new Error(stderr.trim() || error.message)) : resolve(stdout),
    );
  });
}
