//! Keeping a backlog in order: terms, parking, reopening, humans, small reviews, and the choice of the next card.

use agent_board_core::cards::{ContractFile, List, Request, Terms, Verb, contract_path};
use agent_board_core::items::Outlook;
use agent_board_core::{Kind, Leaks};

use crate::cards_support::{DONE, HOUR, PASSES, Table, contract};
use crate::items_support::{Team, actor};

fn terms(change: impl FnOnce(&mut Terms)) -> Terms {
    let mut terms = Terms::default();
    change(&mut terms);
    terms
}

/// A task that `lead` owns, with further keys.
fn task(id: &str, title: &str, keys: &str) -> String {
    format!("---\ncard: {id}\ntitle: {title}\nowner: lead\ntask: true\n{keys}\n---\n")
}

fn amended(stored: &str, change: impl FnOnce(&mut Terms)) -> String {
    terms(change).amended(stored.as_bytes(), &Leaks::default())
}

fn goal_of(text: &str) -> String {
    ContractFile::parse(text.as_bytes(), &Leaks::default()).contract.unwrap().goal
}

#[test]
fn terms_change_only_their_own_lines() {
    let stored =
        contract("A", "Depends_On:\n  - B\n  - C\n# why\nrisk: R1 # low\npriority: 3") + "<!-- kept -->\n";
    let text = amended(&stored, |terms| {
        terms.depends_on = Some(vec!["B, D".into()]);
        terms.priority = Some(String::new());
        terms.parent = Some("E".into());
    });
    assert_eq!(
        text,
        contract("A", "depends_on: ['B', 'D']\n# why\nrisk: R1 # low\nparent: 'E'") + "<!-- kept -->\n"
    );

    let stored = contract("A", "#+ priority: 1") + "## Notes\nKept.\n";
    let text = amended(&stored, |terms| terms.acceptance = Some(vec!["It is fast.".into()]));
    let read = ContractFile::parse(text.as_bytes(), &Leaks::default()).contract.unwrap();
    assert_eq!((read.priority, &*read.goal, &*read.details), (Some(1), "It works.", "## Notes\nKept."));
    assert_eq!((read.acceptance, read.task), (vec!["It is fast.".to_owned()], false));
}

#[test]
fn a_new_goal_leaves_the_criteria_as_they_were_written() {
    let stored = contract("A", "") + "### Speed\n- Fast:\n  - under 1 s\n\n## Notes\nKept.\n";
    assert_eq!(
        amended(&stored, |terms| terms.goal = Some("It flies.".into())),
        stored.replace("It works.", "It flies.")
    );
}

#[test]
fn a_new_title_is_the_new_goal_where_the_goal_was_the_title() {
    let retitled = |stored: &str| goal_of(&amended(stored, |terms| terms.title = Some("New".into())));
    let earlier_form = |goal| {
        format!(
            "---\ncard: A\ntitle: Old\nowner: lead\n---\n## Goal\n{goal}\n## Acceptance\n- The task is done.\n"
        )
    };
    assert_eq!(retitled(&task("A", "Old", "")), "New");
    assert_eq!([retitled(&earlier_form("Old")), retitled(&earlier_form("Task: Old"))], ["New", "New"]);
    assert_eq!(retitled(&contract("A", "").replace("It works.", "Title of A")), "New");
    assert_eq!(retitled(&contract("A", "")), "It works.");
}

#[test]
fn a_goal_keeps_any_text() {
    for goal in
        ["## Acceptance\n- no", "> quoted", "```\nopen", "a\n---\nb", "<!-- a -->", "# Top\n\n    code"]
    {
        assert_eq!(goal_of(&amended(&task("A", "T", ""), |terms| terms.goal = Some(goal.into()))), goal);
    }
}

#[test]
fn a_chosen_id_is_the_same_only_for_a_repeated_command() {
    let mut table = Table::new();
    let mut task = terms(|terms| (terms.title, terms.owner) = (Some("Pay".into()), Some("lead".into())));
    let unnamed = task.clone();
    let id = table.cards.id_for(&unnamed, "clone 1");
    assert_ne!(table.cards.id_for(&unnamed, "clone 2"), id);
    task.card = Some(id.clone());
    table.add(&[task.task()]).unwrap();
    assert_eq!(table.cards.id_for(&unnamed, "clone 1"), id);
    table
        .land(
            Verb::Amend,
            "lead",
            &[amended(&table.files[&contract_path(&id)], |terms| terms.priority = Some("0".into()))],
        )
        .unwrap();
    assert_eq!(table.cards.id_for(&unnamed, "clone 1"), id, "a late repeat adds nothing to an amended task");
    table.ok(&format!("lead drop {id} Not now."), &[]);
    assert_ne!(table.cards.id_for(&unnamed, "clone 1"), id);
}

#[test]
fn a_parked_card_and_those_below_it_cannot_be_started() {
    let mut team =
        Team::new("", &[contract("EPIC", ""), contract("PART", "parent: EPIC"), contract("A", "")]);
    assert!(team.act("w1 park A", &[]).unwrap_err().message.contains("is for the owner"));
    for id in ["EPIC", "A"] {
        team.act(&format!("lead park {id}"), &[]).unwrap();
    }
    assert_eq!(["EPIC", "PART", "A"].map(|id| team.state(id)), ["parked", "waiting", "parked"]);
    for (id, parked) in [("A", "A"), ("PART", "EPIC")] {
        let unpark = format!("`agent-board card unpark {parked}`");
        assert!(team.act(&format!("w1 claim {id}"), &[]).unwrap_err().hint.ends_with(&unpark));
        assert!(team.start("w1", id).unwrap_err().hint.ends_with(&unpark));
    }
    assert_eq!(team.act("w1 claim next", &[]).unwrap_err().code, "none-left");
    team.act("pm unpark EPIC", &[]).unwrap();
    assert_eq!(team.act("w1 claim next", &[]).unwrap().card, "PART");
}

#[test]
fn a_reopened_card_holds_up_new_claims_and_takes_back_no_earlier_one() {
    let mut table = Table::with_card("");
    table.add(&[contract("B", "depends_on: A"), contract("C", "depends_on: A")]).unwrap();
    table.finish("A");
    table.ok("w1 claim B", &[]);
    table.ok("lead archive A", &[]);
    assert_eq!(table.ok("lead reopen A", &[]).list, List::Backlog);
    assert_eq!((&table.a().commit, table.a().is_approved(), table.a().evidence.len()), (&None, false, 0));
    assert_eq!(table.cards.find("B").unwrap().list, List::InProgress);
    assert!(table.refused("w2 claim C", &[]).contains("C depends on A, which is in Backlog"));
    table.finish("A");
    table.ok("w2 claim C", &[]);
    assert_eq!(table.cards.ignored(), []);
}

#[test]
fn a_reopened_task_is_finished_anew_unless_its_paths_are_taken() {
    let mut team = Team::new("", &[task("T", "Pay", "review: false\nowns: a")]);
    for version in [3, 6] {
        team.act("w1 claim T", &[]).unwrap();
        assert_eq!(team.act("w1 done T", DONE).unwrap().version, version);
        team.act("lead reopen T", &[]).unwrap();
    }
    team.act("lead drop T Not now.", &[]).unwrap();
    team.table.add(&[contract("U", "owns: a")]).unwrap();
    assert_eq!(team.act("lead reopen T", &[]).unwrap_err().code, "card-plan");
}

#[test]
fn a_human_may_do_what_an_owner_may_and_finish_a_task() {
    let mut team = Team::new(
        "",
        &[contract("A", ""), task("T", "Pay", "review: false"), task("U", "Ship", "review: false")],
    );
    team.table.land(Verb::Amend, "pm", &[contract("A", "priority: 1")]).unwrap();
    team.act("pm dispatch A", &["implementer: w1", "due: 2026-10-06T00:00:00Z"]).unwrap();
    assert!(team.act("pm done A", DONE).is_err(), "a contract still needs its review");
    for action in ["release A Later.", "idle A Later.", "drop A Never.", "archive A", "reopen A"] {
        assert!(team.act(&format!("w2 {action}"), &[]).is_err(), "{action}");
        team.act(&format!("pm {action}"), &[]).unwrap();
    }
    team.act("w1 claim T", &[]).unwrap();
    assert_eq!(team.inbox("pm"), [""; 0]);
    for id in ["T", "U"] {
        assert!(team.act(&format!("lead done {id}"), DONE).unwrap_err().message.contains("a human"));
        assert_eq!(team.act(&format!("pm done {id}"), &DONE[..2]).unwrap().list, List::Done);
    }
}

#[test]
fn a_card_with_no_criteria_is_reviewed_with_sentences() {
    let mut table = Table::new();
    table.add(&[task("A", "Pay", "")]).unwrap();
    table.ok("dev claim A", &[]);
    assert!(table.refused("dev report-qa A", PASSES).contains("criteria 1 to 1"));
    table.ok("dev report-qa A It pays.", &[]);
    assert!(table.refused("critic review-changes A", &[]).contains("needs a text"));
    table.ok("critic review-changes A It pays twice.", &[]);
    assert_eq!(table.a().reasons[0].to_string(), "It pays twice.");
    table.ok("dev report-qa A", &PASSES[..1]);
    table.ok("critic review-approve A Good.", &[]);
    assert_eq!(table.ok("lead done A", &DONE[..2]).list, List::Done);

    let mut table = Table::claimed("");
    assert!(table.refused("dev report-qa A It pays.", &[]).contains("needs `criterion`"));
    table.ok("dev report-qa A", PASSES);
    assert!(table.refused("critic review-changes A It pays twice.", &[]).contains("needs `reason`"));
    assert!(table.refused("critic review-approve A Good.", &[]).contains("needs `checked`"));
}

#[test]
fn no_action_takes_another_cards_id_for_its_text() {
    let mut table = Table::claimed("");
    table.add(&[contract("B", ""), contract("C", "")]).unwrap();
    for command in
        ["lead drop B c", "lead park B A,C", "dev release A B C", "w2 claim B #C", "dev report-qa A B"]
    {
        assert!(table.refused(command, &[]).starts_with("text-is-card"), "{command}");
    }
    table.ok("lead drop B It is a part of C", &[]);
}

fn tasks(titles_and_keys: &[(&str, &str)]) -> Team {
    let contract = |((title, keys), id): (&(&str, &str), char)| {
        task(&id.to_string(), title, &format!("review: false\n{keys}"))
    };
    Team::new("", &titles_and_keys.iter().zip('A'..).map(contract).collect::<Vec<_>>())
}

#[test]
fn an_agent_gets_what_it_has_just_given_back_last() {
    let mut team = tasks(&[("Pay", "priority: 0"), ("Ship", "priority: 5")]);
    let next = |team: &mut Team, agent: &str| {
        let id = team.act(&format!("{agent} claim next"), &[]).unwrap().card;
        team.table.wait(60);
        team.post(agent, Kind::Handoff, &id, "Too hard.").unwrap();
        team.table.wait(60);
        id
    };
    assert_eq!(["w1", "w1", "w1", "w2"].map(|agent| next(&mut team, agent)), ["A", "B", "A", "A"]);
    team.table.wait(HOUR);
    assert_eq!(next(&mut team, "w2"), "A");
}

#[test]
fn among_equally_urgent_tasks_one_whose_paths_are_free_comes_first() {
    let mut team = tasks(&[
        ("Fix src/pay.rs", "priority: 1\nshares: '*.lock'"),
        ("Test pay.rs", "priority: 1"),
        ("Upgrade", "priority: 1\nshares: Cargo.lock"),
        ("Write docs/pay.md", "priority: 1"),
        ("Ship", "priority: 2"),
    ]);
    team.act("w1 claim A", &[]).unwrap();
    let next = |changed: &[String]| {
        team.ask(|items| items.next_claim(&Request::new(Verb::Claim, "", "w2"), changed).unwrap().card)
    };
    assert_eq!(next(&[]), "D");
    assert_eq!(next(&["docs/pay.md".to_owned()]), "B", "where all are busy, urgency still decides");
}

#[test]
fn none_yet_is_told_from_none_left_and_a_ready_task_is_in_no_inbox() {
    let mut team = tasks(&[("Pay", ""), ("Ship", "depends_on: A")]);
    let outlook = |team: &Team, agent| team.ask(|items| items.outlook(&actor(agent)).unwrap());
    assert_eq!((outlook(&team, "w1"), team.inbox("lead").len()), (Outlook::Ready, 0));
    team.act("w1 claim A", &[]).unwrap();
    assert_eq!([outlook(&team, "w1"), outlook(&team, "w2")], [Outlook::OwnWork, Outlook::Coming]);
    assert_eq!(team.act("w2 claim next", &[]).unwrap_err().code, "none-ready");
    team.act("lead drop A Not now.", &[]).unwrap();
    assert_eq!(team.act("w2 claim next", &[]).unwrap_err().code, "none-left");
}
