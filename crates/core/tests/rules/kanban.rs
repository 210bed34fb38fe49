//! The cards as boards, and what a person is offered on them.

use agent_board_core::Kind;
use agent_board_core::items::{JobReport, Scope, Tile};

use crate::cards_support::{HOUR, PASSES, contract};
use crate::items_support::{Team, actor};

fn team(cards: &[(&str, &str)]) -> Team {
    Team::new("", &Vec::from_iter(cards.iter().map(|(id, keys)| contract(id, keys))))
}

/// As in `EPIC: A EPIC`, with the ids in the order of the lists.
fn boards(team: &Team) -> Vec<String> {
    let kanbans = team.ask(|items| items.kanbans()).unwrap();
    let line = |kanban: agent_board_core::items::Kanban| {
        let tiles = kanban.columns.iter().flat_map(|column| &column.tiles);
        let ids: Vec<&str> = tiles.map(|tile| tile.row.card.as_str()).collect();
        format!("{}: {}", kanban.deliverable.as_deref().unwrap_or("-"), ids.join(" "))
    };
    kanbans.into_iter().map(line).collect()
}

fn tile(team: &Team, id: &str) -> Tile {
    let kanbans = team.ask(|items| items.kanbans()).unwrap();
    let mut tiles = kanbans.into_iter().flat_map(|kanban| kanban.columns).flat_map(|column| column.tiles);
    tiles.find(|tile| tile.row.card == id).unwrap()
}

#[test]
fn cards_that_stand_alone_are_the_first_board_with_the_ready_ones_in_the_order_of_claims() {
    let mut team = team(&[
        ("A", "priority: 0"),
        ("B", "priority: 0\ndepends_on: [D]"),
        ("C", ""),
        ("D", "priority: 2"),
        ("EPIC", ""),
        ("PART", "parent: EPIC"),
    ]);
    team.act("lead park A", &[]).unwrap();
    assert_eq!(boards(&team), ["-: D C B A", "EPIC: PART EPIC"]);
    for id in ["D", "C"] {
        team.table.wait(60);
        assert_eq!(team.act(&format!("w-{id} claim next"), &[]).unwrap().card, id);
    }
    assert_eq!(boards(&team)[0], "-: B A C D");
}

#[test]
fn a_tile_counts_fix_cycles_and_failed_runs_and_calls_no_empty_project_merged() {
    let mut team = team(&[("A", ""), ("B", "review: false")]);
    team.act("w claim A", &[]).unwrap();
    team.act("w report-qa A", PASSES).unwrap();
    team.act("critic review-changes A", &["reason: unsafe: it is"]).unwrap();

    let job = "job-1/run-job-here-1";
    team.act(&format!("{job} claim B"), &[]).unwrap();
    let failure = JobReport::Failed("The check failed.".to_owned());
    let written = team.ask(|items| items.report_for_job(&actor(job), "B", &failure)).unwrap();
    team.land(&written.entries);
    team.act(&format!("{job} done B"), &[&format!("commit: {}", "0".repeat(40)), "merged: main"]).unwrap();

    let counts =
        ["A", "B"].map(|id| tile(&team, id)).map(|tile| (tile.fix_cycles, tile.failed_runs, tile.merged));
    assert_eq!(counts, [(1, 0, None), (0, 1, None)]);
}

#[test]
fn an_answer_is_offered_with_the_list_that_it_leads_to() {
    for (has_stopped, list) in [(false, "In Progress"), (true, "Backlog")] {
        let mut team = team(&[("A", "review: false")]);
        team.act("w claim A", &[]).unwrap();
        team.act("w report-question A Which?", &[]).unwrap();
        if has_stopped {
            team.post("w", Kind::Handoff, "", "I stop here.").unwrap();
        }
        let offered = team.ask(|items| items.choices(&items.inbox("pm").unwrap()[0]).unwrap()[0].to);
        let reached = team.act("pm answer A This.", &[]).unwrap().list;
        assert_eq!((offered, reached.into()), (Some(list), list));
    }
}

#[test]
fn a_decision_cannot_give_fewer_hours_than_the_clock_has_used() {
    let mut team = team(&[("A", "budget: {hours: 1}")]);
    team.act("w claim A", &[]).unwrap();
    team.table.wait(HOUR + HOUR / 2);
    assert_eq!(team.sweep(&Scope::Stalls), ["over-cap"]);
    let refusal = team.act("pm decide A Go on.", &["budget: hours=1.2"]).unwrap_err();
    assert!(refusal.message.contains("hours 1.5/1.2"), "{refusal}");
    team.act("pm decide A Go on.", &["budget: hours=3"]).unwrap();
    assert_eq!((team.sweep(&Scope::Stalls), team.state("A")), (vec![], "held w".to_owned()));
}

#[test]
fn only_an_owner_or_a_human_keeps_the_backlog() {
    let team = team(&[("A", "")]);
    let counts = [("lead", false), ("pm", true), ("w", false)]
        .map(|(agent, is_human)| team.table.a().backlog_choices(agent, is_human).len());
    assert_eq!(counts, [3, 3, 0]);
}
