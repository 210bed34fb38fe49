import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { codeBlock, runTool } from "../support/installed.mjs";
import { eachProgram, root } from "../support/programs.mjs";
import { World, entry } from "../support/world.mjs";

const SESSION = `
local function await(what, has_happened) assert(vim.wait(60000, has_happened, 20), "never happened: " .. what) end
vim.cmd.edit(arg[1])
await("the server attaches", function() return #vim.lsp.get_clients({ bufnr = 0 }) > 0 end)
vim.api.nvim_buf_set_lines(0, -1, -1, true, { "🎉 " .. ("word "):rep(45) .. "end" })
await("a diagnostic", function() return #vim.diagnostic.get(0) > 0 end)
local found = vim.diagnostic.get(0)[1]
io.write(vim.json.encode({ found.code, found.lnum, found.col }))
vim.api.nvim_win_set_cursor(0, { found.lnum + 1, found.col })
vim.lsp.buf.code_action({ apply = true })
await("the fix", function() return #vim.diagnostic.get(0) == 0 end)
vim.cmd("silent write")
`;

eachProgram((program) => {
  test("Neovim, set up as the docs say, gets a diagnostic and applies the fix", async (t) => {
    const clone = (await World.create(t, program, { now: "2026-10-05T12:00:00Z" })).clone();
    const note = entry();
    clone.write(note.path, note.text);
    clone.write("init.lua", codeBlock(readFileSync(join(root, "docs/reference/integrations.md"), "utf8"), "lua"));
    clone.write("session.lua", SESSION);
    const { status, stdout, stderr } = await runTool(clone, ["nvim", "--headless", "-u", "init.lua", "-l", "session.lua", note.path]).done;
    assert.equal(status, 0, stderr);
    // The 201st character, in bytes from 0: the emoji has four.
    assert.deepEqual(JSON.parse(stdout), ["long-line", 11, 203]);
    assert.equal(clone.read(note.path).match(/word/g).length, 45);
    await clone.ok("validate");
  });
});
