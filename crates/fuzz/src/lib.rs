//! What must hold for any input to each parser. Those that have no public function are reached through the whole
//! program, on a simulated host.

#![allow(clippy::unwrap_used, reason = "a failure here is the fuzzer's find")]

use std::cell::RefCell;
use std::sync::Arc;

use agent_board_core::cards::{ContractFile, Glob};
use agent_board_core::{Leaks, archive, parse_entry};
use agent_board_git::Url;
use agent_board_simulation::{CLONE, HOME, Process, World};

pub struct Target {
    pub name: &'static str,
    /// A well-formed input to start from.
    pub sample: &'static [u8],
    pub run: fn(&[u8]),
}

const NAME: &str = "20261005T090000Z-a-0000.md";
const ENTRY: &str = "---\nts: 2026-10-05T09:00:00Z\nagent: a\nsession: null\npackages: [A-1]\nkind: start\nbranch: null\npr: null\nlinks: []\n---\nText.\n";

pub const TARGETS: &[Target] = &[
    Target { name: "entries", sample: ENTRY.as_bytes(), run: entry },
    Target { name: "archives", sample: b"# 20261005T090000Z-a-0000\n---\nagent: a\n---\nText.\n", run: archived },
    Target { name: "queue", sample: br#"{"format":1,"id":"20261005T090000Z-a-0000","text":"---\nts: 2026-10-05T09:00:00Z\nagent: a\nkind: start\n---\nText.\n","is_announced":true,"clone":""}"#, run: queue },
    Target { name: "index", sample: b"\0\0\x10\x01", run: index },
    Target { name: "globs", sample: b"src/{a,b}/**/[a-c]?*.ts\nsrc/*/x/", run: globs },
    Target { name: "git-config", sample: b"[remote \"origin\"]\n\turl = \"http://git.test/a\\\n.git\" ; a\n[includeIf \"gitdir:/clone/\"]\npath = config\n", run: git_config },
    Target { name: "urls", sample: b"https://me:se%20cret@git.test:8443/team/app.git", run: url },
    Target { name: "objects", sample: b"parent 1\n\nText|40000 entries\0aaaaaaaaaaaaaaaaaaaa100644 a\0aaaaaaaaaaaaaaaaaaaa", run: objects },
];

fn entry(input: &[u8]) {
    ContractFile::parse(input, &Leaks::default());
    let parsed = parse_entry(NAME, input);
    if let Some(entry) = parsed.entry.filter(|_| parsed.problems.is_empty()) {
        assert_eq!(parse_entry(NAME, entry.render()).entry, Some(entry));
    }
}

fn archived(input: &[u8]) {
    let path = "board/archive/2026-10-0.txt";
    archive::notes_in(path, input);
    if let Some(record) = archive::record(NAME.trim_end_matches(".md"), input) {
        let notes = archive::notes_in(path, record.as_bytes());
        assert_eq!(notes.iter().map(|note| &*note.content).collect::<Vec<_>>(), [input]);
    }
}

fn globs(input: &[u8]) {
    let text = String::from_utf8_lossy(input);
    if let [a, b] = &text.lines().take(2).filter_map(|line| line.parse().ok()).collect::<Vec<Glob>>()[..] {
        assert_eq!(a.overlap(b).is_some(), b.overlap(a).is_some());
    }
}

fn url(input: &[u8]) {
    let text = String::from_utf8_lossy(input);
    let url = Url::parse(&text, "/clone");
    let _ = (url.identity(), url.login(), url.without_login(), url.is_within(&text), url.site());
}

/// Gives the exit code and the standard output.
fn run(world: &World, line: &str) -> (u8, String) {
    let (arguments, result): (Vec<String>, _) =
        (line.split(' ').map(String::from).collect(), RefCell::default());
    let task = async {
        let ended =
            Process::run(world, 0, i64::MAX, async |host| agent_board_cli::run(host, &arguments).await).await;
        result.replace(ended.map(|ended| (ended.status, ended.stdout)));
        Ok(())
    };
    world.run(vec![Box::pin(task)]).unwrap();
    result.into_inner().unwrap()
}

fn queue(input: &[u8]) {
    let world = World::new(0, 1);
    run(&world, "post --agent b --kind start --push --timeout 0 Queued.");
    let is_queued = |path: &&String| path.ends_with(".json");
    let file = world.state().disks[0].below(HOME).map(|(path, _)| path).find(is_queued).unwrap().clone();
    world.state().disks[0].0.get_mut(&file).unwrap().content = Some(Arc::new(input.to_vec()));
    let has_landed = run(&world, "sync").0 == 0;
    assert_eq!(world.state().remote.files().is_empty(), !has_landed);
    assert_eq!(world.state().disks[0].0.contains_key(&file), !has_landed);
}

/// Each four bytes of the input name a cache file, a place in it, and the bits to flip there.
fn index(input: &[u8]) {
    let world = World::new(0, 1);
    world.state().remote.commit(&[(format!("board/entries/{NAME}"), ENTRY.into())].into());
    let answer = run(&world, "search text");
    for &[file, high, low, bits] in input.as_chunks().0 {
        let disk = &mut world.state().disks[0];
        let mut files: Vec<_> = disk
            .0
            .iter_mut()
            .filter(|(path, _)| path.contains("/index/"))
            .filter_map(|(_, node)| node.content.as_mut())
            .collect();
        let count = files.len();
        let content = Arc::make_mut(files[usize::from(file) % count]);
        if let Some(byte) = content.get_mut(usize::from(u16::from_be_bytes([high, low]))) {
            *byte ^= bits;
        }
    }
    assert_eq!((answer.0, run(&world, "search text")), (0, answer));
}

fn git_config(input: &[u8]) {
    let world = World::new(0, 1);
    world.state().disks[0].0.get_mut(&format!("{CLONE}/.git/config")).unwrap().content =
        Some(Arc::new(input.to_vec()));
    run(&world, "tail");
}

fn objects(input: &[u8]) {
    let (world, mut parts) = (World::new(0, 1), input.splitn(2, |byte| *byte == b'|'));
    let (text, tree) = (parts.next().unwrap_or_default(), parts.next().unwrap_or_default());
    world.state().remote.commit_raw(tree, text);
    run(&world, "post --agent b --kind start --push Text.");
}

#[test]
fn each_target_holds_for_its_sample_and_for_each_start_of_it() {
    for target in TARGETS {
        (0..=target.sample.len()).for_each(|end| (target.run)(&target.sample[..end]));
    }
}
