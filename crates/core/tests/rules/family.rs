//! What a card's parent and children mean for it: when it can begin and end, and what it has cost.

use agent_board_core::cards::List;
use agent_board_core::items::Scope;

use crate::cards_support::{DONE, HOUR, contract};
use crate::items_support::Team;

fn tasks(keys: &[(&str, &str)]) -> Team {
    Team::new(
        "",
        &Vec::from_iter(keys.iter().map(|(id, keys)| contract(id, &format!("review: false\n{keys}")))),
    )
}

fn finish(team: &mut Team, id: &str) {
    team.act(&format!("w claim {id}"), &[]).unwrap();
    team.act(&format!("w done {id}"), DONE).unwrap();
}

fn spends(team: &Team, id: &str) -> [String; 4] {
    let row = team.rows().into_iter().find(|row| row.card == id).unwrap();
    team.ask(|items| {
        let item = items.one(id).unwrap();
        let retro = items.cards().retro(item.card.unwrap(), team.table.now);
        [
            row.spend,
            item.detail().unwrap().view.spend,
            items.summary(&item).unwrap().spend.unwrap(),
            retro.spend,
        ]
        .map(|spend| spend.to_string())
    })
}

#[test]
fn a_parent_waits_for_its_children_and_they_for_what_it_depends_on() {
    let mut team = tasks(&[("FIRST", ""), ("EPIC", "depends_on: [FIRST]"), ("PART", "parent: EPIC")]);
    assert_eq!(["FIRST", "EPIC", "PART"].map(|id| team.state(id)), ["ready", "waiting", "waiting"]);
    assert_eq!(team.act("w claim PART", &[]).unwrap_err().message, "PART waits for FIRST");
    assert_eq!(team.start("w", "PART").unwrap_err().code, "not-ready");
    finish(&mut team, "FIRST");
    assert_eq!(["EPIC", "PART"].map(|id| team.state(id)), ["waiting", "ready"]);
    assert_eq!(team.act("w claim EPIC", &[]).unwrap_err().message, "EPIC waits for PART");
    finish(&mut team, "PART");
    finish(&mut team, "EPIC");
}

#[test]
fn a_parent_that_gains_a_child_cannot_be_finished_before_it() {
    let mut team = tasks(&[("EPIC", "")]);
    team.act("w claim EPIC", &[]).unwrap();
    team.table.add(&[contract("PART", "parent: EPIC")]).unwrap();
    assert_eq!(team.act("w done EPIC", DONE).unwrap_err().message, "EPIC has open cards below it: PART");
    team.act("lead drop PART Needless.", &[]).unwrap();
    team.act("w done EPIC", DONE).unwrap();
}

#[test]
fn no_family_waits_in_a_circle() {
    let plans: [&[(&str, &str)]; 4] = [
        &[("P", "depends_on: [A]"), ("A", "parent: P"), ("B", "parent: P")],
        &[("P", ""), ("A", "parent: P\ndepends_on: [P]")],
        &[("P", "depends_on: [X]"), ("A", "parent: P"), ("X", "depends_on: [A]")],
        &[("P", "depends_on: [B]"), ("A", "parent: P"), ("Q", "depends_on: [A]"), ("B", "parent: Q")],
    ];
    for plan in plans {
        let mut team = tasks(plan);
        for _ in plan {
            let next = team.ask(|items| items.ready().unwrap().first().map(|card| card.id().to_owned()));
            finish(&mut team, &next.unwrap_or_else(|| panic!("{plan:?}")));
        }
    }
}

#[test]
fn a_deliverable_whose_cards_pass_its_cap_waits_for_a_human() {
    let mut team = tasks(&[
        ("EPIC", "budget: {usd: 5}"),
        ("A", "parent: EPIC"),
        ("B", "parent: EPIC"),
        ("C", "parent: EPIC"),
    ]);
    for id in ["A", "B"] {
        team.act(&format!("w claim {id}"), &[]).unwrap();
        team.act(&format!("w report-progress {id} Going."), &["spend: usd=3"]).unwrap();
    }
    assert_eq!(spends(&team, "EPIC"), ["usd=6"; 4]);
    assert_eq!([team.state("EPIC"), team.state("C")], ["needs-human", "waiting"]);
    assert_eq!(team.inbox("pm"), ["EPIC decide"]);
    assert!(team.act("w claim C", &[]).unwrap_err().hint.contains("card decide EPIC"));
    assert!(team.act("pm decide EPIC Go on.", &[]).unwrap_err().message.contains("usd 6/5"));

    assert_eq!(team.act("pm decide EPIC Go on.", &["budget: usd=8"]).unwrap().list, List::Backlog);
    assert_eq!(team.state("C"), "ready");
    team.act("w report-progress A Going.", &["spend: usd=6"]).unwrap();
    assert_eq!(team.state("EPIC"), "needs-human");
}

#[test]
fn a_deliverables_hours_run_from_the_first_start_below_it() {
    let mut team = tasks(&[("EPIC", "budget: {hours: 1}"), ("A", "parent: EPIC")]);
    team.table.wait(5 * HOUR);
    team.act("w claim A", &[]).unwrap();
    team.table.wait(HOUR + HOUR / 2);
    assert_eq!(spends(&team, "EPIC"), ["hours=1.5"; 4]);
    assert_eq!(
        (team.sweep(&Scope::Stalls), team.state("EPIC")),
        (vec!["over-cap"], "needs-human".to_owned())
    );
}
