"""Checks and searches a board with the WebAssembly component.

    pip install wasmtime
    python board.py agent-board.wasm board/entries token
"""

import sys
from pathlib import Path
from types import SimpleNamespace as Record
from typing import Any

from wasmtime import Engine, Store
from wasmtime.component import Component, Linker


class Notes:
    """The functions of the component's `notes` interface, as methods."""

    def __init__(self, component: str) -> None:
        engine = Engine()
        self.store = Store(engine)
        # The linker stays empty, since the component imports nothing.
        self.instance = Linker(engine).instantiate(self.store, Component.from_file(engine, component))
        self.interface = self.instance.get_export_index(self.store, "agent-board:core/notes@0.1.0")

    def call(self, name: str, *arguments: Any) -> Any:
        function = self.instance.get_func(self.store, self.instance.get_export_index(self.store, name, self.interface))
        return function(self.store, *arguments)


def query(**given: Any) -> Record:
    lists = {name: [] for name in ("words", "agents", "packages", "kinds", "branches", "prs")}
    return Record(**{**lists, "since": None, "until": None, "limit": None, **given})


def main(component: str, folder: str, *words: str) -> int:
    notes = Notes(component)
    files = [Record(name=path.name, content=path.read_bytes()) for path in sorted(Path(folder).glob("*.md"))]
    problems = [(file, problem) for file in files for problem in notes.call("validate", file)]
    for file, problem in problems:
        print(f"{file.name}:{problem.line}:{problem.column}: {problem.message}", file=sys.stderr)
    for entry in notes.call("search", files, query(words=list(words), limit=20)).entries:
        print(entry.ts, entry.agent, entry.kind, entry.summary)
    return 1 if problems else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
