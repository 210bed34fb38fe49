//! The signers file, and what each line allows.
#![allow(clippy::unwrap_used, reason = "the helpers of tests may panic")]

use agent_board_core::{Draft, Entry, Kind, Timestamp};
use agent_board_identity::{Key, Payload, Proof, Signers, Verdict};
use proptest::prelude::*;
use proptest::test_runner::TestRunner;

fn key() -> Key {
    Key::from_seed(&[1; 32])
}

/// `KEY` stands for the public key.
fn signers(text: &str) -> Signers {
    let line = key().signers_line("a", false);
    Signers::parse(text.replace("KEY", &line[line.find("ssh-").unwrap()..]).as_bytes())
}

fn now() -> Timestamp {
    "2026-10-05T09:00:00Z".parse().unwrap()
}

fn judge(signers: &Signers, entry: &Entry) -> Verdict {
    signers.judge(entry, Proof::By(key().fingerprint())).verdict
}

fn note() -> Entry {
    Draft::new("worker-1", Kind::Start, "A note.").stamp(now())
}

#[test]
fn each_spelling_of_a_line_allows_what_it_says() {
    for (text, verdict) in [
        ("worker-1 KEY", Verdict::Valid),
        ("\u{FEFF}# The team\r\n\r\n  Worker_1\tKEY a \"comment\r\n", Verdict::Valid),
        ("\"lead,worker-1\" NAMESPACES=\"git,agent-*\" KEY", Verdict::Valid),
        ("lead KEY\nw*r-? KEY", Verdict::Valid),
        ("worker-*,!worker-1 KEY", Verdict::WrongKey),
        ("worker KEY\nworker-1? KEY", Verdict::WrongKey),
        ("worker-1 namespaces=\"git\" KEY", Verdict::UnknownKey),
        ("#worker-1 KEY", Verdict::UnknownKey),
        ("worker-1 valid-after=\"202610050900Z\" KEY", Verdict::Valid),
        ("worker-1 valid-after=\"20261006\" KEY", Verdict::WrongKey),
        ("worker-1 KEY\nlead valid-before=\"20991231\" KEY", Verdict::Revoked),
    ] {
        let signers = signers(text);
        assert_eq!((judge(&signers, &note()), &signers.problems), (verdict, &vec![]), "{text}");
    }
}

#[test]
fn a_line_with_a_problem_allows_nothing_and_spares_the_others() {
    for line in [
        "KEY",
        "worker-1",
        "worker-1 ssh-ed25519 AAAA",
        "worker-1 cert-authority KEY",
        "worker-1 valid-after=soon KEY",
    ] {
        let signers = signers(&format!("lead KEY\n{line}\n"));
        assert_eq!(signers.problems.iter().map(|problem| problem.line).collect::<Vec<_>>(), [2], "{line}");
        assert_eq!(judge(&signers, &note()), Verdict::WrongKey, "{line}");
    }
}

#[test]
fn a_supervisor_signs_a_plain_handoff_and_no_report_on_a_card() {
    let signers = signers("lead,role:supervisor KEY");
    let verdict = |agent, kind, body| judge(&signers, &Draft::new(agent, kind, body).stamp(now()));
    assert_eq!(verdict("worker", Kind::Handoff, "It died."), Verdict::Supervisor);
    assert_eq!(verdict("sweep", Kind::Finding, "It stalled."), Verdict::Supervisor);
    assert_eq!(verdict("worker", Kind::Handoff, "All pass.\ncard: A-1 #3 report-qa"), Verdict::WrongKey);
    assert_eq!(verdict("role-supervisor", Kind::Done, "Done."), Verdict::WrongKey);
}

#[test]
fn revoking_marks_every_line_of_the_key_and_keeps_the_rest() {
    let before = signers("# Keep me\nworker-1 KEY laptop\nlead namespaces=\"agent-board\" KEY\n");
    let text = before.revoking(&[key().fingerprint()], now());
    assert!(text.starts_with("# Keep me\nworker-1 valid-before=\"20261005090000Z\" ssh-ed25519 "));
    assert!(text.contains(" laptop\nlead namespaces=\"agent-board\",valid-before=\"20261005090000Z\" ssh-"));
    let after = Signers::parse(text.as_bytes());
    assert_eq!(judge(&after, &note()), Verdict::Revoked);
    assert_eq!(after.revoking(&[key().fingerprint()], now().plus(1)), text);
}

#[test]
fn a_key_and_a_signature_read_with_crlf_and_stray_spaces() {
    let untidy = |file: &str| format!("\u{FEFF}\n{}\n", file.replace('\n', " \r\n")).into_bytes();
    let (key, payload) =
        (Key::parse(&untidy(key().file().unwrap().as_ref())).unwrap(), Payload::of("a", b"b"));
    assert_eq!(
        Proof::of(&payload, Some(&untidy(&key.sign(&payload).unwrap()))),
        Proof::By(key.fingerprint())
    );
}

#[test]
fn no_damage_panics_a_reader_or_makes_a_signature_fit_another_text() {
    let (payload, other) =
        (Payload::of("a", note().render().as_bytes()), Payload::of("b", note().render().as_bytes()));
    let files = [
        key().sign(&payload).unwrap(),
        key().signers_line("a", true),
        key().file().unwrap().as_ref().to_owned(),
    ];
    let damage = (0..files.len(), any::<prop::sample::Index>(), 0..4_usize, "[ \",=A-Za-z*!\né]{0,3}");
    let run = TestRunner::deterministic().run(&damage, |(file, place, removed, added)| {
        let mut bytes = files[file].clone().into_bytes();
        let start = place.index(bytes.len());
        bytes.splice(start..bytes.len().min(start + removed), added.into_bytes());
        let _ = (Key::parse(&bytes), Signers::parse(&bytes).revoking(&[key().fingerprint()], now()));
        prop_assert_eq!(Proof::of(&other, Some(&bytes)), Proof::Broken);
        Ok(())
    });
    run.unwrap();
}
