//! `board/config.toml`.

use agent_board_core::config::{Config, without_key};
use agent_board_core::{Class, Code, Draft, Kind, parse_entry_with};

use crate::support::{NAME, at, file};

fn settings(config: &Config) -> (u32, Option<&str>, Option<&str>, bool, bool) {
    (config.version.get(), config.remote.as_deref(), config.branch.as_deref(), config.push, config.skip_ci)
}

#[test]
fn every_key_is_optional_and_reads_in_any_spelling_of_the_file() {
    assert_eq!(settings(&Config::parse(b"")), (1, None, None, false, false));
    let text = "version = 9\nremote = 'upstream'\nbranch = \"board\"\npush = true\nskip_ci = true\n";
    for text in [text.to_owned(), format!("\u{FEFF}{}", text.replace('\n', "\r\n"))] {
        let config = Config::parse(text.as_bytes());
        assert_eq!(
            (settings(&config), &config.problems),
            ((9, Some("upstream"), Some("board"), true, true), &vec![])
        );
    }
}

#[test]
fn an_unknown_key_is_a_warning_that_names_the_nearest() {
    for (text, nearest) in [
        ("skipci = true", "`skip_ci`"),
        ("[leaks]\nalow = []", "`leaks.allow`"),
        ("deny = []", "`leaks.deny`"),
    ] {
        let config = Config::parse(text.as_bytes());
        assert_eq!((config.problems[0].class, config.failure()), (Class::Warning, None));
        assert!(config.problems[0].message.ends_with(nearest), "{}", config.problems[0].message);
    }
}

#[test]
fn a_bad_value_fails_at_its_line() {
    for line in [
        "push = 'yes'",
        "version = 0",
        "branch = '--upload-pack=x'",
        "leaks.deny = ['(']",
        "leaks = 1",
        "leaks = [['a'], ['b']]",
        "identity = [true]",
        "remote = ''",
        "sweep.no_report_hours = 0",
        "sweep.no_report_hours = -1",
        "sweep.no_report_hours = inf",
        "identity.humans = ['a b']",
        "identity.humans = 'pm'",
        "push =",
    ] {
        let config = Config::parse(format!("skip_ci = true\n{line}\n").as_bytes());
        assert_eq!(
            config.failure().map(|problem| (problem.code, problem.line)),
            Some((Code::Config, 2)),
            "{line}"
        );
    }
    assert_eq!(Config::parse(&vec![b'#'; (1 << 20) + 1]).failure().unwrap().code, Code::FileSize);
}

#[test]
fn a_bad_value_is_not_repeated_and_costs_no_other_setting() {
    let text =
        "PUSH = 'hunter2'\nSkip_CI = true\n[Leaks]\ndeny = ['(', 'CUST', 7]\n[sweep]\nno_report_hours = 1.5";
    let config = Config::parse(text.as_bytes());
    let places: Vec<_> = config.problems.iter().map(|problem| (problem.line, problem.column)).collect();
    assert_eq!(places, [(1, 8), (4, 9), (4, 22)]);
    assert_eq!(config.problems[0].message, "`push`: write true or false, without quotes");
    assert_eq!((config.push, config.skip_ci, config.leaks.denied("CUST").len()), (false, true, 1));
    assert_eq!(config.sweep.no_report_hours.hours_in_seconds(), 5400);
}

#[test]
fn no_spelling_of_a_key_turns_a_safeguard_off() {
    for text in [
        "[identity]\nhumans = ['pm']\n[Identity]\nrequire = true\n[leaks]\ndeny = ['a']\n[Leaks]\nDeny = ['b']",
        "'identity.require' = true\n'leaks.deny' = ['a']\nidentity.humans = ['pm']\nleaks.deny = ['b']",
    ] {
        let Config { identity, leaks, problems, .. } = Config::parse(text.as_bytes());
        assert_eq!(
            (identity.require, identity.humans.len(), leaks.denied("a b").len(), problems),
            (true, 1, 2, vec![])
        );
    }
}

#[test]
fn strict_is_read_in_silence_where_it_is_true_and_can_be_taken_out() {
    assert_eq!(Config::parse(b"Strict = true").problems, []);
    let config = Config::parse(b"strict = false");
    assert_eq!(config.failure(), None);
    assert!(config.problems[0].message.contains("does nothing"));

    let without = |file| without_key(file, "strict", "Ours.");
    assert_eq!(without("\u{FEFF}# Ours.\r\nstrict = true\r\npush = true\r\n"), "\u{FEFF}push = true\r\n");
    assert_eq!(without("# Mine.\n  STRICT = false # why"), "# Mine.\n");
    assert_eq!(without("[leaks]\nstrict = true\n"), "[leaks]\nstrict = true\n");
}

#[test]
fn deny_is_for_new_notes_only_and_allow_lets_a_match_through() {
    let leaks = Config::parse(b"[leaks]\ndeny = ['CUST-\\d+']\nallow = ['@example\\.org$', 'CUST-0']").leaks;
    let is_refused = |body: &str| !Draft::new("a", Kind::Done, body).problems(at(0), &leaks).is_empty();
    assert!(is_refused("CUST-0 and CUST-41") && !is_refused("CUST-0"));
    assert_eq!(parse_entry_with(NAME, file("CUST-41"), &leaks).problems, []);
    assert!(!is_refused("ask help@example.org") && is_refused("ask help@example.org or ops@example.net"));
}

#[test]
fn a_key_is_set_in_a_table_of_any_spelling() {
    for (before, after) in [
        ("", "[merge]\ncheck = 'new'\n"),
        ("push = true", "push = true\n\n[merge]\ncheck = 'new'\n"),
        (
            "\u{FEFF}[Merge] # Ours.\r\nsquash = true\r\n",
            "\u{FEFF}[Merge] # Ours.\r\ncheck = 'new'\r\nsquash = true\r\n",
        ),
        ("[ merge ]", "[ merge ]\ncheck = 'new'"),
        ("[merge]\nCheck = \"old\" # Slow.\n", "[merge]\nCheck = 'new' # Slow.\n"),
        ("merge.squash = true\n", "merge.check = 'new'\nmerge.squash = true\n"),
        ("merge = { squash = true }\n", "merge = { check = 'new', squash = true }\n"),
    ] {
        let edited = agent_board_core::config::with_key_in_table(before, "merge", "check", "'new'");
        assert_eq!(edited, after);
        assert_eq!(Config::parse(edited.as_bytes()).merge.check.as_deref(), Some("new"));
    }
    assert!(Config::parse(b"[merge]\ncheck = ' '").failure().is_some());
}
