//! Random histories, with skewed clocks, forged entries and shuffled files.

use std::collections::BTreeSet;

use agent_board_core::Board;
use agent_board_core::cards::{Card, Cards, List, SweepLimits, Verb};
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::TestRunner;

use crate::cards_support::{ASK, DONE, HOUR, PASSES, Table, contract, seeded};

const AGENTS: [&str; 5] = ["lead", "dev", "other", "pm", "cfo"];
/// How far each agent's clock is off.
const SKEWS: [i64; 5] = [0, -30 * HOUR, 5 * HOUR, 50 * HOUR, -90];

fn moves() -> Vec<(&'static str, Vec<&'static str>)> {
    let qa = ("report-qa", [PASSES, &["spend: usd=1"]].concat());
    let changes = ("review-changes", vec!["reason: unsafe no"]);
    let often =
        [("claim", vec![]), qa, changes, ("review-approve", vec!["checked: all"]), ("done", DONE.to_vec())];
    let seldom = [
        ("dispatch", vec!["implementer: other", "due: 2026-10-06T09:00:00Z"]),
        ("report-progress", vec!["spend: usd=6"]),
        ("report-question", vec![]),
        ("report-blocked", vec![]),
        ("answer", vec![]),
        ("review-escalate", vec![]),
        ("ask", [ASK, &["human: pm"]].concat()),
        ("decide", vec![]),
        ("decide", vec!["to: in-progress", "budget: usd=99"]),
        ("decide", vec!["to: backlog"]),
        ("release", vec![]),
        ("plan", vec!["step: s:dev:doing"]),
        ("note", vec!["role: implementer"]),
        ("amend", vec![]),
        ("sweep", vec![]),
    ];
    often.iter().cycle().take(25).cloned().chain(seldom).collect()
}

/// The rules once more, in other words and with none of the fold's code.
fn assert_legal(cards: &Cards, card: &Card) {
    let (mut workers, mut holder) = (BTreeSet::new(), None);
    let (mut is_approved, mut changes, mut asked, mut from) = (false, 0, None, List::Backlog);
    for (place, step) in card.trail.iter().enumerate() {
        let (action, agent) = (&step.action, step.action.agent.as_str());
        assert_eq!(action.number as usize, place + 1);
        assert_ne!(from, List::Done);
        match action.verb {
            Verb::Claim | Verb::Dispatch => {
                assert!(from == List::Backlog && holder.is_none());
                assert!(
                    card.contract
                        .depends_on
                        .iter()
                        .all(|id| cards.get(id).is_some_and(|id| id.commit.is_some()))
                );
                holder = Some(action.fields.implementer.as_deref().unwrap_or(agent));
                workers.extend(holder);
            }
            Verb::ReportProgress | Verb::ReportQa | Verb::ReportQuestion | Verb::ReportBlocked => {
                assert_eq!(holder, Some(agent));
            }
            Verb::ReviewApprove | Verb::ReviewChanges | Verb::ReviewEscalate => {
                assert!(from == List::Qa && !workers.contains(agent));
                is_approved = action.verb == Verb::ReviewApprove;
                changes += u32::from(action.verb == Verb::ReviewChanges);
                assert!(
                    action.verb != Verb::ReviewChanges || (step.list == List::HumanReview) == (changes > 2)
                );
            }
            Verb::Amend => is_approved = false,
            Verb::Ask => asked = action.fields.human.as_deref(),
            Verb::Decide => {
                assert!(["pm", "cfo"].contains(&agent) && asked.take().is_none_or(|human| human == agent))
            }
            Verb::Done => assert!(from == List::Qa && is_approved),
            _ => {}
        }
        assert!(
            from != List::HumanReview
                || step.list == from
                || matches!(action.verb, Verb::Decide | Verb::Drop)
        );
        is_approved &= !matches!(step.list, List::Backlog | List::InProgress);
        holder = holder.filter(|_| step.list != List::Backlog);
        from = step.list;
    }
    assert_eq!(card.implementer.as_deref(), holder);
    assert_eq!(card.list.is_waiting(), !card.open_questions.is_empty());
    assert_eq!(card.at(card.version).as_ref(), Ok(card));
}

type Turn = (Index, usize, bool, Option<Index>);

fn play(turns: &[Turn], skews: [i64; 5]) -> Table {
    let mut table = Table::with_card("budget: {usd: 5, hours: 40}");
    table.add(&[contract("B", "depends_on: A")]).expect("the plan is sound");
    let (start, moves) = (table.now, moves());
    for (turn, (choice, agent, is_b, forged)) in turns.iter().enumerate() {
        table.now = start.plus(turn as i64 * HOUR / 4 + skews[*agent]);
        let ((verb, lines), name) = (choice.get(&moves), AGENTS[*agent]);
        let card = if *is_b || table.a().list == List::Done { "B" } else { "A" };
        match (*verb, forged) {
            // Someone copies an action by hand, under their own name and the card's next number.
            (_, Some(copied)) => {
                let entry = copied.get(&table.entries).clone();
                let (text, last) = entry.body.rsplit_once('\n').expect("an action has two lines");
                let version = table.cards.get(card).map_or(0, |card| card.version);
                let verb = last.rsplit(' ').next().unwrap_or_default();
                if !text.contains("by: human") && !text.contains("contract: ") {
                    table.post(
                        name,
                        entry.kind,
                        &[card],
                        &format!("{text}\ncard: {card} #{} {verb}", version + 1),
                    );
                }
            }
            ("sweep", _) => drop(table.sweep(&SweepLimits::default())),
            ("amend", _) => {
                let keys = format!("budget: {{usd: 5, hours: 40}}\n# {turn}");
                drop(table.land(Verb::Amend, name, &[contract("A", &keys)]));
            }
            _ => drop(table.act(&format!("{name} {verb} {card} turn {turn}"), lines)),
        }
    }
    table
}

fn turns(forgeries: f64) -> impl Strategy<Value = Vec<Turn>> {
    let forged = proptest::option::weighted(forgeries, any::<Index>());
    proptest::collection::vec(
        (any::<Index>(), 0..AGENTS.len(), proptest::bool::weighted(0.1), forged),
        60..160,
    )
}

#[test]
fn no_history_reaches_an_illegal_state_and_every_clone_agrees() {
    let seen = std::cell::RefCell::new((BTreeSet::new(), 0));
    let histories = (turns(0.05), proptest::collection::vec(any::<u32>(), 200));
    let outcome = TestRunner::new(seeded(48)).run(&histories, |(turns, order)| {
        let mut table = play(&turns, SKEWS);
        table.cards.iter().for_each(|card| assert_legal(&table.cards, card));

        let mut shuffled: Vec<_> = order.iter().zip(table.entries.drain(..)).collect();
        shuffled.sort_by_key(|(key, _)| **key);
        table.entries = shuffled.into_iter().map(|(_, entry)| entry).collect();
        table.entries.extend_from_within(..2);
        prop_assert_eq!(&table.fold(), &table.cards);

        let (verbs, ignored) = &mut *seen.borrow_mut();
        verbs.extend(table.cards.iter().flat_map(Card::actions).map(|action| action.verb.to_string()));
        *ignored += table.cards.ignored().len();
        Ok(())
    });
    outcome.unwrap();
    let (verbs, ignored) = seen.into_inner();
    assert!(verbs.len() >= 19 && ignored > 48, "the histories are too tame: {verbs:?}, {ignored} forgeries");
}

proptest! {
    #![proptest_config(seeded(16))]

    #[test]
    fn a_blocker_is_open_only_while_its_card_waits(turns in turns(f64::MIN_POSITIVE)) {
        let table = play(&turns, [0, -3 * HOUR, 5 * HOUR, 600, -90]);
        let board = Board::new(table.entries.clone());
        for card in table.cards.iter() {
            let open = board.open_blockers().iter().filter(|blocker| blocker.has_package(card.id())).count();
            prop_assert!(open <= usize::from(card.list.is_waiting()));
        }
    }
}
