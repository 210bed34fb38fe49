//! What a merge writes on the board.

use agent_board_core::Kind;
use agent_board_core::cards::{List, Refusal};
use agent_board_core::items::{Delivered, Merged, Merging, Scope, State};

use crate::cards_support::{COMMIT, PASSES, contract};
use crate::items_support::{Team, actor};

fn merging(agent: &str, package: &str, digit: &str) -> Merging {
    Merging {
        actor: actor(agent),
        package: package.to_owned(),
        text: String::new(),
        branch: Some("work".to_owned()),
        base: "0".repeat(40),
        commit: digit.repeat(40),
        into: "main".to_owned(),
        check: "make test".to_owned(),
    }
}

/// Gives how many entries it wrote.
fn deliver(team: &mut Team, merging: &Merging, delivered: Delivered) -> Result<usize, Refusal> {
    let entries = team.ask(|items| items.deliver(merging, delivered))?.entries;
    team.land(&entries);
    team.table.wait(60);
    Ok(entries.len())
}

/// Sweeps as if every pull request were merged, and gives how many items that finished.
fn sweep_all_merged(team: &mut Team) -> usize {
    let found = team.ask(|items| {
        let at = Merged { commit: "f".repeat(40), branch: "main".to_owned() };
        items
            .sweep(&Scope::Merged { agent: "sweep".to_owned(), proposals: items.proposals().unwrap(), at })
            .unwrap()
    });
    team.land(&Vec::from_iter(found.iter().map(|finding| finding.entry.clone())));
    found.len()
}

fn state(team: &Team, package: &str) -> State {
    team.ask(|items| items.one(package).unwrap().state)
}

/// `dev` holds the task `T`, and the item `P`, which has no card.
fn team() -> Team {
    let mut team = Team::new("", &[contract("T", "review: false"), contract("A", "")]);
    team.act("dev claim T", &[]).unwrap();
    team.start("dev", "P").unwrap();
    team
}

#[test]
fn a_merge_finishes_its_item_once_and_closes_no_blocker() {
    for package in ["T", "P"] {
        let mut team = team();
        let own = merging("dev", package, "a");
        assert!(deliver(&mut team, &merging("other", package, "a"), Delivered::Merged).is_err());
        let blocker = team.post("critic", Kind::Blocker, package, "Wait.").unwrap();
        assert!(deliver(&mut team, &own, Delivered::Merged).unwrap_err().message.contains("open blocker"));
        let mut answer = crate::items_support::draft("critic", Kind::Finding, package, "Go.");
        answer.resolves.push(blocker.id);
        team.post_with(&answer).unwrap();

        assert_eq!(deliver(&mut team, &own, Delivered::Merged), Ok(1));
        assert_eq!(deliver(&mut team, &own, Delivered::Merged), Ok(0));
        assert_eq!(state(&team, package), State::Done);
        let merged = team.ask(|items| items.merged_at(&[own.commit.clone()].into()).unwrap());
        assert_eq!(Vec::from_iter(merged.iter().map(|item| &item.package)), [package]);
    }
}

#[test]
fn work_that_was_called_done_before_its_merge_gets_no_second_done() {
    let mut team = team();
    team.post("dev", Kind::Done, "P", "In a pull request.").unwrap();
    assert_eq!(deliver(&mut team, &merging("dev", "P", "a"), Delivered::Merged), Ok(1));
    assert_eq!(team.table.entries.iter().filter(|entry| entry.kind == Kind::Done).count(), 1);
}

#[test]
fn a_proposal_outlives_its_agent_and_waits_for_a_blocker() {
    for package in ["T", "P"] {
        let mut team = team();
        for (digit, written) in [("a", 1), ("a", 0), ("b", 1)] {
            assert_eq!(deliver(&mut team, &merging("dev", package, digit), Delivered::Proposed), Ok(written));
        }
        team.post("dev", Kind::Handoff, package, "The session ended.").unwrap();
        team.table.wait(3 * 24 * 3600);
        // A start on a card in QA is a reviewer's, and leaves the card where it is.
        assert_eq!(team.start("other", package).is_ok(), package == "T");
        assert_eq!(state(&team, package), State::InReview);
        assert_eq!(team.ask(|items| items.proposals().unwrap())[0].commit, "b".repeat(40));

        let blocker = team.post("critic", Kind::Blocker, package, "Wait.").unwrap();
        assert_eq!(sweep_all_merged(&mut team), 0);
        let mut answer = crate::items_support::draft("critic", Kind::Finding, package, "Go.");
        answer.resolves.push(blocker.id);
        team.post_with(&answer).unwrap();
        assert_eq!([sweep_all_merged(&mut team), sweep_all_merged(&mut team)], [1, 0]);
        assert_eq!(state(&team, package), State::Done);
    }
}

#[test]
fn a_proposed_task_can_be_sent_back_or_released() {
    for (command, lines, list) in [
        ("critic review-changes T", &["reason: unsafe no"][..], List::InProgress),
        ("lead release T Its pull request was closed.", &[], List::Backlog),
    ] {
        let mut team = team();
        deliver(&mut team, &merging("dev", "T", "a"), Delivered::Proposed).unwrap();
        assert_eq!(team.act(command, lines).unwrap().list, list);
        assert_eq!(sweep_all_merged(&mut team), 0);
    }
}

#[test]
fn a_reviewed_card_keeps_its_commits_only_while_its_approval_stands() {
    let mut team = team();
    let own = merging("dev", "A", "a");
    team.act("dev claim A", &[]).unwrap();
    team.act("dev report-qa A", PASSES).unwrap();
    assert!(deliver(&mut team, &own, Delivered::Merged).is_err());
    team.act("critic review-approve A", &["checked: all", COMMIT]).unwrap();
    assert_eq!(deliver(&mut team, &own, Delivered::Proposed), Ok(0));
    assert_eq!(deliver(&mut team, &own, Delivered::Merged), Ok(1));
    assert_eq!(sweep_all_merged(&mut team), 0);
    let card = team.table.a();
    assert_eq!((card.list, card.merged_commit.as_ref()), (List::Qa, Some(&own.commit)));
    assert_eq!(card.approved_commit.as_deref(), COMMIT.strip_prefix("commit: "));

    team.act("critic review-changes A", &["reason: unsafe no"]).unwrap();
    assert_eq!((&team.table.a().approved_commit, &team.table.a().merged_commit), (&None, &None));
}

#[test]
fn a_check_that_no_entry_may_hold_is_named_by_its_key() {
    for package in ["T", "P"] {
        let mut team = team();
        let own = Merging { check: "/home/someone/bin/test".to_owned(), ..merging("dev", package, "a") };
        deliver(&mut team, &own, Delivered::Merged).unwrap();
        assert!(team.table.entries.last().unwrap().body.contains("[merge] check"));
    }
}
