//! Forbidden patterns. Each secret is written in parts, so that no scanner finds one in this repository.

use agent_board_core::leaks::{is_secret_variable, mask_secrets};
use agent_board_core::{Board, Code, Leaks, parse_entry, validate_entry};
use proptest::prelude::*;
use serde_json::Value;

use crate::support::{NAME, codes, file, for_all};

/// Each case's description and parts.
fn cases(list: &str) -> Vec<(String, Vec<String>)> {
    let files = [include_str!("../cases/leaks.json"), include_str!("../cases/more-leaks.json")];
    let lists =
        files.map(|text| serde_json::from_str::<Value>(text).unwrap()[list].as_array().unwrap().clone());
    let read =
        |case: &Value| (case["what"].to_string(), serde_json::from_value(case["parts"].clone()).unwrap());
    lists.iter().flatten().map(read).collect()
}

#[test]
fn each_leak_is_refused_and_never_repeated() {
    let mut missed = Vec::new();
    for (what, parts) in cases("refuse") {
        let (body, secret) = (parts.concat(), parts[1].split(' ').find(|word| !word.is_empty()).unwrap());
        let parsed = parse_entry(NAME, file(&body));
        let entry = parsed.entry.clone().unwrap();
        let output =
            [format!("{parsed:?}"), entry.line(), Board::new(vec![entry]).digest().markdown()].concat();
        if codes(file(&body)) != [Code::Forbidden]
            || output.contains(secret)
            || !output.contains("[redacted]")
        {
            missed.push(what);
        }
    }
    assert_eq!(missed, [""; 0]);
}

#[test]
fn what_only_looks_like_a_leak_is_accepted() {
    let refused = cases("accept").into_iter().filter(|(_, parts)| !codes(file(&parts.concat())).is_empty());
    assert_eq!(refused.map(|(what, _)| what).collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn any_token_of_a_known_shape_is_masked_whole_wherever_it_stands() {
    let token = prop_oneof![
        "sk-(proj-|ant-api03-)?([A-Za-z0-9]{8,30}[_-]{1,2}){4}[A-Za-z0-9]",
        "sk-[A-Za-z0-9]{32,48}",
        "A[KS]IA[A-Z2-7]{16}",
        "AIza[A-Za-z0-9_-]{35}",
        "gh[pousr]_[A-Za-z0-9]{36}",
        "github_pat_[A-Za-z0-9]{22}_[A-Za-z0-9]{59}",
        "xox[abprs]-[0-9]{10,13}-[0-9]{10,13}-[A-Za-z0-9]{24}",
        "glpat-[A-Za-z0-9_-]{20}",
        "npm_[A-Za-z0-9]{36}",
        "[Bb]earer [A-Za-z0-9]{32,40}",
    ];
    let around = [
        ("", ""),
        ("was ", ". Next"),
        ("`", "`"),
        ("KEY=", ";"),
        ("{\"k\":\"", "\"}"),
        ("?a%3D", "&b"),
        ("鍵は", "です"),
    ];
    for_all(3000, (token, prop::sample::select(around.to_vec())), |(token, (before, after))| {
        prop_assert_eq!(
            Leaks::default().mask(&format!("{before}{token}{after}")),
            format!("{before}[redacted]{after}")
        );
        Ok(())
    });
}

#[test]
fn the_whole_file_and_its_name_are_checked() {
    let token = ["ghp", "_Qm7Lx2Vb9Nc4Rt6Yh1Zk8Wd3Fs5Gj0Pa2Ce4"].concat();
    for (from, to) in [
        ("session: null", "session: {}"),
        ("links: []", "links: [a?t={}]"),
        ("[API-7]", "[{}]"),
        ("ws-b", "{}"),
    ] {
        let parsed = parse_entry(NAME, file("text").replace(from, &to.replace("{}", &token)));
        assert_eq!(parsed.problems[0].code, Code::Forbidden);
        assert!(!format!("{parsed:?}").contains("Qm7"), "{to}");
    }
    let name = NAME.replace("worker-api-7", &["sk", "-qm7lx2vb9nc4rt6yh1zk8wd3"].concat());
    assert_eq!(validate_entry(&name, file("text"))[0].code, Code::FileName);
}

#[test]
fn a_private_key_is_masked_to_its_last_line_and_messages_keep_their_paths() {
    let key = ["-----BEGIN RSA ", "PRIVATE KEY-----\nMIIB\n-----END RSA ", "PRIVATE KEY-----"].concat();
    assert_eq!(Leaks::default().mask(&format!("a\n{key}\nb")), "a\n[redacted]\nb");
    assert_eq!(mask_secrets("https://u:hunter2@host/x in /home/u1"), "https://[redacted]@host/x in /home/u1");
}

#[test]
fn a_variable_is_secret_by_its_name_and_length() {
    for name in
        ["GITHUB_TOKEN", "aws_secret_access_key", "PGPASSWORD", "OPENAI_API_KEY", "npm_config__authToken"]
    {
        assert!(is_secret_variable(name, "12345678") && !is_secret_variable(name, "true"), "{name}");
    }
    for name in ["PATH", "SSH_AUTH_SOCK", "GIT_AUTHOR_NAME", "TOKEN_FILE", "KEYBOARD", "GIT_CONFIG_KEY_0"] {
        assert!(!is_secret_variable(name, "12345678"), "{name}");
    }
}
