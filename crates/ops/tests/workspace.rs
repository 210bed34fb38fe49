//! Reading and writing through a workspace, on in-memory machines that share one remote.

#![allow(clippy::unwrap_used, reason = "a failure here is the test's verdict")]

use std::cell::{Cell, RefCell};

use agent_board_core::cards::{List, Request, Verb};
use agent_board_core::{Draft, Entry, Kind, Query, layout};
use agent_board_host::{Error, ErrorKind, Messages, Result};
use agent_board_index::Reader;
use agent_board_ops::cards::CardRequest;
use agent_board_ops::posting::{Delivery, Status};
use agent_board_ops::{cards, items, posting};
use agent_board_simulation::{CLONE, Process, Task, World};
use agent_board_sync::{Changes, Destination, Freshness, Outcome, Transaction, Workspace, landing};

const BOARD: Destination = Destination::Board { timeout_seconds: 60 };
const LAND: Delivery = Delivery { lands: true, timeout_seconds: 60 };

/// One command's worth of work on a machine.
async fn open<T>(
    world: &World,
    machine: usize,
    work: impl AsyncFnOnce(&Workspace) -> Result<T>,
) -> Result<T> {
    let ended = Process::run(world, machine, i64::MAX, async |host| {
        work(&Workspace::open(host, &Messages::new(host), None).await?).await
    });
    ended.await.unwrap().status
}

fn on<T>(world: &World, machine: usize, work: impl AsyncFnOnce(&Workspace) -> Result<T>) -> Result<T> {
    let outcome = RefCell::new(None);
    let task = async {
        outcome.replace(Some(open(world, machine, work).await));
        Ok(())
    };
    world.run(vec![Box::pin(task)]).unwrap();
    outcome.into_inner().unwrap()
}

fn without_remote(seed: u64) -> World {
    let world = World::new(seed, 1);
    world.state().disks[0].put(&format!("{CLONE}/.git/config"), b"", 1);
    world
}

fn draft(agent: &str, kind: Kind, text: &str) -> Draft {
    let mut draft = Draft::new(agent, kind, text);
    draft.packages.push("A-1".to_owned());
    draft
}

fn all(reader: &Reader) -> Result<Vec<Entry>> {
    reader.entries(&reader.search(&Query::default(), usize::MAX)?.0)
}

fn bodies(world: &World, machine: usize) -> Vec<String> {
    let entries = on(world, machine, async |workspace| {
        workspace.read(Freshness::Fetch, async |reader| all(reader)).await
    });
    entries.unwrap().into_iter().map(|entry| entry.body).collect()
}

fn checkout(world: &World) -> Vec<String> {
    world.state().disks[0]
        .below(&format!("{CLONE}/board"))
        .filter(|(_, node)| node.content.is_some())
        .map(|(path, _)| path.clone())
        .collect()
}

#[test]
fn a_transaction_is_judged_again_when_another_lands_first() {
    let (world, tries) = (&World::new(1, 2), &Cell::new(0));
    let count = async move |machine: usize| {
        let counted = open(world, machine, async |workspace| {
            let judge = async |transaction: &Transaction| {
                tries.set(tries.get() + 1);
                let before = all(transaction.reader().await?)?.len();
                let entry = draft(&format!("agent-{machine}"), Kind::Finding, &format!("After {before}."));
                Ok((Changes::of_entries(vec![entry.stamp(workspace.now())]), ()))
            };
            workspace.transact(BOARD, judge).await
        });
        counted.await.map(drop).map_err(|error| error.message)
    };
    world.run(vec![Box::pin(count(0)), Box::pin(count(1))]).unwrap();
    let mut bodies = bodies(world, 0);
    bodies.sort();
    assert_eq!(bodies, ["After 0.", "After 1."]);
    assert!(tries.get() > 2, "the two never raced");
}

#[test]
fn each_destination_gets_the_change_and_no_other_place_does() {
    for (has_remote, destination, outcome, in_checkout, on_remote) in [
        (true, BOARD, Outcome::Landed, 0, true),
        (true, Destination::Checkout, Outcome::Written, 1, false),
        (true, Destination::DryRun(Freshness::Fetch), Outcome::DryRun, 0, false),
        (false, BOARD, Outcome::Written, 1, false),
    ] {
        let world = &if has_remote { World::new(1, 1) } else { without_remote(1) };
        let made = on(world, 0, async |workspace| {
            let entry = draft("lead", Kind::Finding, "Noted.").stamp(workspace.now());
            workspace
                .transact(destination, async |_| Ok((Changes::of_entries(vec![entry.clone()]), ())))
                .await
        });
        let has_landed = world.state().remote.files().contains_key(layout::DIGEST);
        assert_eq!((made.unwrap().1, checkout(world).len(), has_landed), (outcome, in_checkout, on_remote));
    }
}

#[test]
fn a_write_that_fails_half_way_is_taken_back() {
    let world = &World::new(1, 1);
    world.state().disks[0].put(&format!("{CLONE}/board/cards"), b"A file where a folder should be.", 1);
    let files = ["board/artifacts/a", "board/cards/b"].map(|path| (path.to_owned(), Some(Vec::new())));
    let written = on(world, 0, async |workspace| workspace.edit_checkout(files.into()).await);
    assert_eq!(written.unwrap_err().kind, ErrorKind::Io);
    assert_eq!(checkout(world), [format!("{CLONE}/board/cards")]);
}

#[test]
fn a_queued_note_is_seen_here_at_once_and_elsewhere_once_it_lands() {
    let world = &World::new(1, 2);
    let note = draft("lead", Kind::Finding, "Waiting.");
    let posted = on(world, 0, async |workspace| {
        posting::post(workspace, &note, Delivery { timeout_seconds: 0, ..LAND }).await
    });
    assert!(matches!(posted.unwrap().status, Status::Queued(Error { kind: ErrorKind::Timeout, .. })));
    assert_eq!((bodies(world, 0).len(), bodies(world, 1).len()), (1, 0));
    let landed = on(world, 0, async |workspace| {
        Ok(landing::land(workspace, workspace.deadline(60), &|| false).await.notes.len())
    });
    assert_eq!((landed.unwrap(), bodies(world, 1)), (1, vec!["Waiting.".to_owned()]));
}

#[test]
fn a_done_leaves_open_the_blocker_that_only_its_landing_learned_of() {
    let world = &World::new(1, 2);
    let post = |machine, note: Draft| {
        on(world, machine, async |workspace| posting::post(workspace, &note, LAND).await).unwrap()
    };
    let blocker = post(0, draft("reviewer", Kind::Blocker, "Stuck.")).entry.id;
    let posted = post(1, draft("worker", Kind::Done, "Merged."));
    assert_eq!((posted.entry.kind, posted.effects.closed_blockers), (Kind::Finding, vec![]));
    assert!(posted.effects.warnings[0].contains(&blocker));
}

#[test]
fn a_redacted_copy_wins_wherever_it_is() {
    for lands in [true, false] {
        let world = &World::new(1, 1);
        on(world, 0, async |workspace| {
            let posted = posting::post(workspace, &draft("lead", Kind::Finding, "Too much."), LAND).await?;
            posting::redact(workspace, &posted.entry.id, Delivery { lands, ..LAND }).await
        })
        .unwrap();
        assert_eq!(bodies(world, 0), ["[redacted]"]);
    }
}

#[test]
fn one_of_many_exclusive_starts_wins() {
    for seed in 0..20 {
        let (world, machines) =
            &if seed % 2 == 0 { (World::new(seed, 3), 3) } else { (without_remote(seed), 1) };
        let refusals = &RefCell::new(Vec::new());
        let racer = |number: usize| -> Task {
            Box::pin(async move {
                let start = draft(&format!("agent-{number}"), Kind::Start, "Mine.");
                let posted = open(world, number % machines, async |workspace| {
                    items::start(workspace, &start, Default::default(), None, 60).await
                })
                .await;
                refusals.borrow_mut().extend(posted.err().map(|error| error.kind));
                Ok(())
            })
        };
        world.run((0..4).map(racer).collect()).unwrap();
        assert_eq!(
            (refusals.take(), bodies(world, 0).len()),
            (vec![ErrorKind::Rule("held"); 3], 1),
            "seed {seed}"
        );
    }
}

#[test]
fn a_readers_cards_come_from_the_same_state_as_its_notes() {
    let world = &World::new(1, 2);
    let mut add = CardRequest::from(Request::new(Verb::Add, "", "lead"));
    let text =
        "---\ncard: A-1\ntitle: Work\nowner: lead\n---\n## Goal\nIt works.\n## Acceptance\n- It runs.\n";
    add.contracts = cards::Contracts::Files(vec![cards::Draft::new("A-1.md", text.into())]);
    let mut claim = CardRequest::from(Request::new(Verb::Claim, "A-1", "worker"));
    claim.request.branch = Some("a-1".to_owned());
    let state = |freshness| {
        let ask = async |reader: &Reader| Ok((all(reader)?.len(), reader.cards().await?.find("A-1")?.list));
        on(world, 1, async |workspace| workspace.read(freshness, ask).await).unwrap()
    };
    on(world, 0, async |workspace| cards::act(workspace, &add, 60).await).unwrap();
    assert_eq!(state(Freshness::Fetch), (1, List::Backlog));
    on(world, 0, async |workspace| cards::act(workspace, &claim, 60).await).unwrap();
    assert_eq!(
        [state(Freshness::Offline), state(Freshness::Fetch)],
        [(1, List::Backlog), (2, List::InProgress)]
    );
}
