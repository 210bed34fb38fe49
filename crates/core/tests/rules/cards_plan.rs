//! Plans, and who owns which path.

use std::sync::LazyLock;

use agent_board_core::cards::{Glob, Verb};

use crate::cards_support::{Table, contract, seeded};
use globset::GlobBuilder;
use proptest::prelude::*;

#[track_caller]
fn refusal(table: &mut Table, verb: Verb, plan: &[(&str, &str)]) -> String {
    let before = table.cards.clone();
    let plan: Vec<String> = plan.iter().map(|(id, keys)| contract(id, keys)).collect();
    let refusal = table.land(verb, "lead", &plan).expect_err("it is refused");
    assert_eq!(table.cards, before);
    let (file, problem) = &refusal.problems[0];
    format!("{file}:{} {}", problem.line, problem.message)
}

#[test]
fn a_plan_lands_whole_or_not_at_all() {
    let mut table = Table::with_card("owns: [src/billing/]");
    let mut add = |plan: &[(&str, &str)]| refusal(&mut table, Verb::Add, plan);
    assert_eq!(
        add(&[("B", ""), ("C", "parent: Z")]),
        "1:5 C names Z, which is neither on the board nor in the plan"
    );
    assert!(add(&[("B", "depends_on: [A, Z]")]).starts_with("0:5 B names Z"));
    assert!(add(&[("B", "depends_on: C"), ("C", "depends_on: b")]).contains("through a cycle"));
    assert!(add(&[("B", "parent: B")]).contains("its own ancestor"));
    assert!(add(&[("B", ""), ("b", "")]).starts_with("1:2 another file"));
    assert!(add(&[("B", ""), ("C", "risk: none")]).starts_with("1:5 `risk`"));
    assert_eq!(
        add(&[("B", ""), ("C", "owns: ['**/*.TS']")]),
        "1:5 C (`**/*.TS`) and A (`src/billing/`) both own `src/billing/.ts`, and neither waits for the other"
    );
    assert!(add(&[("B", "owns: src")]).contains("both own `src`"));
}

#[test]
fn only_its_owner_adds_a_card_and_only_once() {
    let mut table = Table::with_card("");
    assert!(
        table.land(Verb::Add, "dev", &[contract("B", "")]).unwrap_err().message.contains("the owner, lead")
    );
    assert!(table.add(&[contract("a", "risk: R2")]).unwrap_err().message.contains("card amend"));
    assert_eq!(table.land(Verb::Amend, "lead", &[contract("B", "")]).unwrap_err().code, "unknown-card");
    let again = table.add(&[contract("A", ""), contract("B", "")]).unwrap();
    assert_eq!(again.iter().map(|acted| acted.entry.is_some()).collect::<Vec<_>>(), [false, true]);
}

#[test]
fn cards_share_paths_only_while_one_waits_for_the_other() {
    let mut table = Table::with_card("owns: src/**");
    table.add(&[contract("B", "depends_on: A"), contract("C", "depends_on: B\nowns: src/c.ts")]).unwrap();
    assert!(refusal(&mut table, Verb::Amend, &[("B", "")]).contains("both own `src/c.ts`"));

    table.add(&[contract("D", "")]).unwrap();
    table.ok("dev claim D", &[]);
    assert!(refusal(&mut table, Verb::Amend, &[("D", "depends_on: A\nowns: src/d.ts")]).contains("both own"));
    table.finish("A");
    table.land(Verb::Amend, "lead", &[contract("D", "owns: src/d.ts")]).unwrap();
}

#[test]
fn the_cards_of_a_large_plan_get_distinct_ids_and_a_long_chain_folds() {
    let link = |n: usize| contract(&format!("C{n}"), &format!("depends_on: C{}", n + 1));
    let mut table = Table::new();
    table.add(&(0..700).map(link).chain([contract("C700", "")]).collect::<Vec<_>>()).unwrap();
    assert_eq!(table.cards.iter().count(), 701);
}

#[test]
fn a_card_knows_the_paths_that_are_not_its_own() {
    let table = Table::with_card("owns: ['app/[id]/*.{ts,tsx}', docs/, README.md]");
    let paths = ["app/[id]/page.tsx", "app/[id]/a/b.ts", "docs/a/b.md", "docs", "readme.md", "sub/README.md"];
    assert_eq!(table.a().strays(paths), ["app/[id]/a/b.ts", "docs", "sub/README.md"]);
}

/// Every path of up to three names, each of one or two letters.
static PATHS: LazyLock<Vec<String>> = LazyLock::new(|| {
    let names = ["a", "b", "c", "aa", "ab", "ac", "ba", "bb", "bc", "ca", "cb"];
    let mut paths: Vec<String> = names.map(str::to_owned).to_vec();
    for depth in [1, 2] {
        let parents = paths.split_off(paths.len() - names.len().pow(depth));
        let children: Vec<_> =
            parents.iter().flat_map(|parent| names.map(|name| format!("{parent}/{name}"))).collect();
        paths.extend(parents.into_iter().chain(children));
    }
    paths
});

fn pattern() -> impl Strategy<Value = String> {
    let names = ["a", "b", "ab", "*", "?", "??", "a*", "*b", "?a", "[ab]", "[!a]", "[b-c]?", "{a,ba}", "*a*"];
    let name = || proptest::sample::select(names.to_vec());
    let shapes = ["1", "1/2", "**/1", "1/**", "1/**/2", "**/1/**"];
    (proptest::sample::select(shapes.to_vec()), name(), name())
        .prop_map(|(shape, a, b)| shape.replace('1', a).replace('2', b))
}

proptest! {
    #![proptest_config(seeded(250))]

    #[test]
    fn overlap_agrees_with_trying_every_path(a in pattern(), b in pattern()) {
        // globset lets a negated class match `/`, which git and shells do not.
        let oracle = |pattern: &str| {
            GlobBuilder::new(&pattern.replace("[!a]", "[!a/]")).literal_separator(true).build().unwrap().compile_matcher()
        };
        let (oracle_a, oracle_b) = (oracle(&a), oracle(&b));
        let (glob_a, glob_b): (Glob, Glob) = (a.parse().unwrap(), b.parse().unwrap());
        for path in PATHS.iter().step_by(7) {
            prop_assert_eq!(glob_a.matches(path), oracle_a.is_match(path), "{}", path);
        }
        let shared = PATHS.iter().find(|path| oracle_a.is_match(path) && oracle_b.is_match(path));
        match glob_a.overlap(&glob_b) {
            None => prop_assert_eq!(shared, None),
            // Brackets also stand for themselves here, and not for the oracle.
            Some(path) if path.contains('[') => prop_assert!(glob_a.matches(&path) && glob_b.matches(&path)),
            Some(path) => prop_assert!(oracle_a.is_match(&path) && oracle_b.is_match(&path), "{}", path),
        }
    }
}
