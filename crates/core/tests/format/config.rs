//! `board/config.toml`.

use agent_board_core::config::Config;
use agent_board_core::{Class, Code, Draft, Kind, parse_entry_with};

use crate::support::{NAME, at, file};

fn settings(config: &Config) -> (u32, Option<&str>, Option<&str>, bool, bool) {
    (config.version, config.remote.as_deref(), config.branch.as_deref(), config.push, config.skip_ci)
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
fn deny_is_for_new_notes_only_and_allow_lets_a_match_through() {
    let leaks = Config::parse(b"[leaks]\ndeny = ['CUST-\\d+']\nallow = ['@example\\.org$', 'CUST-0']").leaks;
    let is_refused = |body: &str| !Draft::new("a", Kind::Done, body).problems(at(0), &leaks).is_empty();
    assert!(is_refused("CUST-0 and CUST-41") && !is_refused("CUST-0"));
    assert_eq!(parse_entry_with(NAME, file("CUST-41"), &leaks).problems, []);
    assert!(!is_refused("ask help@example.org") && is_refused("ask help@example.org or ops@example.net"));
}
