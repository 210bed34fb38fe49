//! The index changes no answer, whatever has happened to the board or to the index itself.

use std::sync::Arc;

use agent_board_core::cards::Cards;
use agent_board_core::config::Config;
use agent_board_core::items::{Fold, Records, WorkItems};
use agent_board_core::{Board, Draft, Entry, Kind, Query, Timestamp, layout, parse_entry};
use agent_board_simulation::{CLONE, HOME, Tree, World};
use serde_json::{Value, json};

use crate::{failures, run, scaled};

const KINDS: [Kind; 6] =
    [Kind::Start, Kind::Progress, Kind::Finding, Kind::Blocker, Kind::Handoff, Kind::Done];
const WORDS: [&str; 6] = ["token", "Tokens", "café", "CAFÉ", "東京", "runner"];

fn now(world: &World) -> Timestamp {
    Timestamp::from_unix(world.state().now_ms / 1000)
}

fn pick<T: Clone>(world: &World, items: &[T]) -> Option<T> {
    items.get(world.below(items.len().max(1))).cloned()
}

fn checkout(world: &World) -> Tree {
    let state = world.state();
    let files = state.disks[0].below(&format!("{CLONE}/board"));
    files
        .filter_map(|(path, node)| {
            Some((path[CLONE.len() + 1..].to_owned(), node.content.as_ref()?.to_vec()))
        })
        .collect()
}

fn board_of(files: impl Iterator<Item = (String, Vec<u8>)>) -> Board {
    Board::from_files(
        files.filter(|(path, _)| path.starts_with(layout::ENTRIES) || layout::is_archived(path)),
    )
}

/// The files of the queued notes, each as it would land now.
fn queued(world: &World) -> Tree {
    let queue: Vec<_> = world.state().disks[0]
        .below(&format!("{HOME}/queues"))
        .filter_map(|(_, node)| node.content.clone())
        .collect();
    let landed = board_of(world.state().remote.files().into_iter());
    let (cards, config, now) = (Cards::default(), Config::default(), now(world));
    let records = Records::fold(&Fold { log: &landed, cards: &cards, humans: &[], now }).unwrap();
    let work = WorkItems::new(&landed, (&cards, &records), &config, now);
    let file = |content: &[u8]| {
        let note: Value = serde_json::from_slice(content).unwrap();
        let path = layout::entry_path(note["id"].as_str().unwrap());
        let entry = parse_entry(&path, note["text"].as_str().unwrap()).entry.unwrap();
        let basis = serde_json::from_value(note["basis"].clone()).unwrap();
        let overtaken = work.overtaken(&entry, &basis).unwrap().filter(|_| landed.get(&entry.id).is_none());
        (path, overtaken.map_or(entry, |overtaken| overtaken.entry).render().into_bytes())
    };
    queue.iter().map(|content| file(content)).collect()
}

/// The answer with no index: every file of the remote, the checkout and the queue, parsed.
fn plain(world: &World) -> Board {
    let remote = world.state().remote.files();
    board_of(remote.into_iter().chain(checkout(world)).chain(queued(world)))
}

/// Writes entries straight to the remote, some of them old, untidy or broken.
fn push_by_hand(world: &World, count: usize) {
    let blockers = plain(world);
    let mut files = world.state().remote.files();
    for _ in 0..count {
        let body = format!("{} {}", WORDS[world.below(6)], world.below(1000));
        let mut draft = Draft::new(format!("old{}", world.below(5)), KINDS[world.below(6)], body);
        draft.packages.push(format!("A-{}", world.below(40)));
        draft.resolves.extend(
            pick(world, &blockers.open_blockers())
                .filter(|_| world.below(3) == 0)
                .map(|open| open.id.clone()),
        );
        let entry = draft.stamp(now(world).plus(-(world.below(60 * 86_400) as i64)));
        let text = [entry.render() + "\n\n", "broken".to_owned(), entry.render().replace('\n', "\r\n")]
            .get(world.below(30))
            .cloned();
        files.insert(layout::entry_path(&entry.id), text.unwrap_or(entry.render()).into_bytes());
    }
    world.state().remote.commit(&files);
}

/// Changes tracked files as git does, and leaves the untracked ones.
fn switch_to(world: &World, tracked: &mut Tree, wanted: Tree) {
    let state = &mut *world.state();
    let disk = &mut state.disks[0];
    for path in tracked.keys().filter(|path| !wanted.contains_key(*path)) {
        let _ = disk.remove(&format!("{CLONE}/{path}"), state.now_ms);
    }
    for (path, content) in wanted.iter().filter(|(path, content)| tracked.get(*path) != Some(content)) {
        disk.put(&format!("{CLONE}/{path}"), content, state.now_ms);
    }
    disk.put(&format!("{CLONE}/.git/index"), b"", state.now_ms);
    *tracked = wanted;
}

pub fn damage_cache(world: &World) {
    let caches = format!("{HOME}/caches");
    let files: Vec<_> = world.state().disks[0]
        .below(&caches)
        .filter_map(|(path, node)| Some((path.clone(), node.content.clone()?)))
        .collect();
    for (path, content) in
        files.into_iter().filter(|(path, _)| world.below(if path.contains("/index/") { 2 } else { 6 }) == 0)
    {
        let (mut content, place) = (content.to_vec(), world.below(content.len().max(1)));
        match (world.below(3), content.get_mut(place)) {
            (0, Some(byte)) => *byte ^= 1,
            (1, _) => content.truncate(place),
            _ => {
                world.state().disks[0].0.remove(&path);
                continue;
            }
        }
        world.state().disks[0].0.get_mut(&path).unwrap().content = Some(Arc::new(content));
    }
}

async fn compare(world: &World) -> Result<(), String> {
    let (board, word, package) = (plain(world), WORDS[world.below(6)], format!("a-{}", world.below(40)));
    let mut filters = Query::default();
    (filters.packages, filters.kinds, filters.since) =
        (vec![package.clone()], vec![Kind::Done, Kind::Blocker], Some(now(world).plus(-30 * 86_400)));
    let questions: [(String, Vec<&Entry>); 5] = [
        ("tail --fetch".to_owned(), board.search(&Query::default())),
        ("active".to_owned(), board.active(now(world))),
        ("blockers".to_owned(), board.open_blockers()),
        (format!("search {word}"), board.search(&Query::words(word))),
        (format!("search --package {package} --kind done,blocker --since 30d"), board.search(&filters)),
    ];
    for (question, expected) in questions {
        let ended = run(world, 0, &format!("{question} --json -n 30"), i64::MAX).await.unwrap();
        let expected = json!({ "entries": expected[..expected.len().min(30)], "total": expected.len() });
        if serde_json::from_str::<Value>(&ended.stdout).unwrap() != expected {
            return Err(format!("`{question}` gave {ended:?}, not {expected}"));
        }
    }
    compare_items(world, &board).await
}

/// The saved work items, brought up to date, against a fold of the whole board.
async fn compare_items(world: &World, board: &Board) -> Result<(), String> {
    let (cards, config, now) = (Cards::default(), Config::default(), now(world));
    let records = Records::fold(&Fold { log: board, cards: &cards, humans: &[], now }).unwrap();
    let work = WorkItems::new(board, (&cards, &records), &config, now);
    let (items, total) = work.status(now.plus(-90 * 86_400), &[], 50).unwrap();
    let expected = json!({ "items": Vec::from_iter(items.iter().map(|item| work.summary(item).unwrap())), "total": total });
    let ended = run(world, 0, "status --since 90d --json -n 50", i64::MAX).await.unwrap();
    if serde_json::from_str::<Value>(&ended.stdout).unwrap() != expected {
        return Err(format!("`status` gave {ended:?}, not {expected}"));
    }
    Ok(())
}

async fn history(world: &World) -> Result<(), String> {
    // Above a few hundred files, the checkout's index is trusted without looking at each.
    push_by_hand(world, [0, 40, 40, 400][world.below(4)]);
    let (mut tracked, mut commits, mut story) = (Tree::new(), Vec::new(), Vec::new());
    for step in 0..20 {
        // On whole seconds, so that the clock does not tick within a comparison.
        let to_next_second = 1001 - world.state().now_ms % 1000;
        world.sleep(to_next_second + 1000 * world.below(4) as i64).await;
        commits.push(world.state().remote.files());
        let (delivery, some_id) = (
            ["--push", "--no-push"][world.below(2)],
            pick(world, plain(world).entries()).map(|entry| entry.id),
        );
        let note = format!(
            "--agent new{} --kind {} --package A-{} {}_{step}",
            world.below(3),
            KINDS[world.below(6)],
            world.below(40),
            WORDS[world.below(6)]
        );
        let choice = world.below(13);
        let command = match choice {
            0 | 1 => Some((0, format!("post {note} {delivery}"))),
            2 => Some((0, format!("post {note} --push --timeout 0"))),
            3 => Some((1, format!("post {note} --push"))),
            4 => Some((world.below(2), format!("archive --before {}d {delivery}", world.below(50)))),
            5 => Some((0, format!("archive --restore {delivery}"))),
            6 => some_id.map(|id| (world.below(2), format!("redact {id} {delivery}"))),
            7 => Some((0, ["rewrap", "sync --render"][world.below(2)].to_owned())),
            _ => None,
        };
        match choice {
            8 => push_by_hand(world, 3),
            9 | 10 => switch_to(world, &mut tracked, commits[step].clone()),
            11 => switch_to(world, &mut tracked, pick(world, &commits).unwrap()),
            12 => damage_cache(world),
            _ => {}
        }
        story.push(format!("{choice} {command:?}"));
        if let Some((machine, line)) = command {
            let before = plain(world);
            let ended = run(world, machine, &line, i64::MAX).await.unwrap();
            if ended.status == 2
                || (line.starts_with("archive") && plain(world).entries() != before.entries())
            {
                return Err(format!("{story:?} ended with {ended:?}, or changed the board"));
            }
        }
        let to_next_second = 1001 - world.state().now_ms % 1000;
        world.sleep(to_next_second).await;
        compare(world).await.map_err(|why| format!("after {story:?}: {why}"))?;
    }
    Ok(())
}

#[test]
fn indexed_answers_equal_plain_ones_over_random_histories() {
    let check = |seed| {
        let world = World::new(seed, 2);
        world.run(vec![Box::pin(history(&world))])
    };
    assert_eq!(failures(scaled(200), check), [""; 0]);
}
