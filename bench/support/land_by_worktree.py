"""A peer that lands a note as the 1.0 specification describes: a worktree, a full render, and five tries."""
import datetime
import hashlib
import pathlib
import subprocess
import sys
import tempfile


def git(*arguments, check=True):
    return subprocess.run(["git", *arguments], capture_output=True, check=check).returncode == 0


def read(path):
    _, front, body = path.read_text().split("---\n", 2)
    fields = dict(line.split(": ", 1) for line in front.splitlines())
    return {**fields, "id": path.stem, "packages": set(fields["packages"][1:-1].split(", ")), "summary": body.split("\n")[0][:100]}


def render(root):
    entries = [read(path) for path in sorted((root / "board/entries").glob("*.md"))]
    latest, blockers = {}, []
    for entry in entries:
        latest[entry["agent"]] = entry
        if entry["kind"] == "done":
            blockers = [blocker for blocker in blockers if not blocker["packages"] & entry["packages"]]
        elif entry["kind"] == "blocker":
            blockers.append(entry)
    active = [entry for entry in latest.values() if entry["kind"] not in ("done", "handoff") and entry["ts"][:10] == entries[-1]["ts"][:10]]
    lines = [f"- {entry['ts']} {entry['agent']} {entry['summary']} {entry['id']}\n" for entry in active + blockers[-25:] + entries[-25:]]
    (root / "AGENT-BOARD.md").write_text("".join(lines))


def land(agent, body):
    now = datetime.datetime.now(datetime.timezone.utc)
    text = f"---\nts: {now:%Y-%m-%dT%H:%M:%SZ}\nagent: {agent}\nsession: null\npackages: []\nkind: finding\nbranch: null\npr: null\nlinks: []\n---\n{body}\n"
    path = f"board/entries/{now:%Y%m%dT%H%M%SZ}-{agent}-{hashlib.sha256(text.encode()).hexdigest()[:4]}.md"
    root = pathlib.Path(tempfile.mkdtemp())
    git("fetch", "origin", "main")
    git("worktree", "add", "--detach", root, "origin/main")
    try:
        for _ in range(5):
            (root / path).parent.mkdir(parents=True, exist_ok=True)
            (root / path).write_text(text)
            render(root)
            git("-C", root, "add", path, "AGENT-BOARD.md")
            git("-C", root, "commit", "-m", f"board: finding · {agent}")
            if git("-C", root, "push", "origin", "HEAD:main", check=False):
                return True
            git("fetch", "origin", "main")
            if git("cat-file", "-e", f"origin/main:{path}", check=False):
                return True
            git("-C", root, "reset", "--hard", "origin/main")
        return False
    finally:
        git("worktree", "remove", "--force", root)


sys.exit(0 if land(*sys.argv[1:]) else 1)
