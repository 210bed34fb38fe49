//! What `validate` finds in cards, and what a pull request may do to them.

use agent_board_core::cards::checks::{self, Change, Found};
use agent_board_core::cards::{blob_path, contract_path, sha256, stand_in};
use agent_board_core::{Entry, Kind, Leaks, layout};

use crate::cards_support::{Table, contract};

fn codes(found: Vec<Found>) -> Vec<&'static str> {
    found.iter().map(|(_, problem)| problem.code.as_str()).collect()
}

fn validate(table: &Table) -> Vec<Found> {
    let files: Vec<_> =
        table.files.iter().map(|(path, text)| (path.clone(), text.clone().into_bytes())).collect();
    checks::board(&table.fold(), &table.entries, &files, &Leaks::default())
}

#[test]
fn a_sound_board_and_a_sound_draft_have_no_problems() {
    let mut table = Table::in_qa();
    table.files.insert(contract_path("B"), contract("B", ""));
    assert_eq!(validate(&table), []);
}

#[test]
fn an_action_that_moves_nothing_is_reported_at_its_last_line() {
    let mut table = Table::in_qa();
    let forged = table.post("dev", Kind::Finding, &["A"], "Fine.\nchecked: 1, 2\ncard: A #4 review-approve");
    let (path, problem) = &validate(&table)[0];
    assert_eq!((path, problem.line, problem.is_failure()), (&layout::entry_path(&forged.id), 13, true));
}

#[test]
fn contracts_and_blobs_are_checked() {
    let with = |path: String, text: String| {
        let mut table = Table::with_card("");
        table.files.insert(path, text);
        codes(validate(&table))
    };
    assert_eq!(with(contract_path("A"), contract("A", "risk: R3")), ["unamended"]);
    assert_eq!(with(contract_path("B"), contract("C", "")), ["contract"]);
    assert_eq!(with(contract_path("B"), contract("B", "risk: R9")), ["contract"]);
    assert_eq!(with(blob_path(&sha256(b"one")), "two".to_owned()), ["artifact"]);

    let mut table = Table::claimed("");
    table.ok("dev put A", &["artifact: log", &format!("sha256: {}", sha256(b"log"))]);
    assert_eq!(codes(validate(&table)), ["missing-artifact"]);
}

#[test]
fn a_hand_written_add_cannot_hide_an_overlap() {
    let (mut table, mut elsewhere) = (Table::with_card("owns: src/**"), Table::new());
    elsewhere.add(&[contract("B", "owns: src/b.ts")]).unwrap();
    table.entries.extend(elsewhere.entries);
    table.files.extend(elsewhere.files);
    assert_eq!(codes(validate(&table)), ["card-plan"]);
}

#[test]
fn a_pull_request_may_draft_and_clean_up_but_not_act() {
    let mut table = Table::claimed("");
    let forged = table.post("rival", Kind::Start, &["A"], "Mine.\ncard: A #9 claim");
    let claim = table.entries[1].clone();
    let forbidden = |changes: &[(String, Option<String>, Option<String>)]| {
        let changes: Vec<Change> = changes
            .iter()
            .map(|(path, before, after)| Change {
                path,
                before: before.as_deref().map(str::as_bytes),
                after: after.as_deref().map(str::as_bytes),
            })
            .collect();
        checks::pull_request(&table.cards, &changes, &Leaks::default()).len()
    };
    let entry = |before: Option<&Entry>, after: Option<&Entry>| {
        (
            layout::entry_path(&before.or(after).unwrap().id),
            before.map(Entry::render),
            after.map(Entry::render),
        )
    };
    let (landed, blob) = (Some(contract("A", "")), blob_path(&table.a().contract_hash));
    let mut reflowed = claim.clone();
    reflowed.body = claim.body.replacen(' ', "\n", 1);
    let redaction = entry(Some(&claim), Some(&claim.redacted()));
    let stand_in = entry(None, stand_in(&claim).as_ref());

    assert_eq!(forbidden(&[(contract_path("B"), None, Some(contract("B", "")))]), 0);
    assert_eq!(forbidden(&[entry(Some(&forged), None)]), 0);
    assert_eq!(forbidden(&[redaction.clone(), stand_in.clone()]), 0);
    for change in [
        redaction,
        stand_in,
        entry(None, Some(&claim)),
        entry(Some(&claim), None),
        entry(Some(&claim), Some(&reflowed)),
        (contract_path("A"), landed.clone(), Some(contract("A", "risk: R0"))),
        (contract_path("A"), landed.clone(), None),
        (blob, landed, None),
    ] {
        assert_eq!(forbidden(std::slice::from_ref(&change)), 1, "{change:?}");
    }
}
