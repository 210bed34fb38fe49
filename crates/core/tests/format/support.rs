use agent_board_core::{Code, Draft, Entry, Kind, Timestamp, validate_entry};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngAlgorithm, TestCaseResult, TestRng, TestRunner};

pub const MINUTE: i64 = 60;
pub const HOUR: i64 = 60 * MINUTE;
pub const DAY: i64 = 24 * HOUR;

pub const NAME: &str = "20261005T090512Z-worker-api-7-0d02.md";
pub const FRONT_MATTER: &str = "---\nts: 2026-10-05T09:05:12Z\nagent: worker-api-7\nsession: null\n\
    packages: [API-7]\nkind: blocker\nbranch: ws-b/API-7-contracts\npr: null\nlinks: []\n---\n";

/// This many seconds after 2026-10-05T09:00:00Z.
pub fn at(seconds: i64) -> Timestamp {
    "2026-10-05T09:00:00Z".parse::<Timestamp>().unwrap().plus(seconds)
}

pub fn note(seconds: i64, agent: &str, kind: Kind, packages: &[&str], body: &str) -> Entry {
    let mut draft = Draft::new(agent, kind, body);
    draft.packages = packages.iter().map(ToString::to_string).collect();
    draft.stamp(at(seconds))
}

pub fn resolving(mut entry: Entry, blocker: &Entry) -> Entry {
    entry.resolves.push(blocker.id.clone());
    entry.with_drawn_id(0)
}

pub fn file(body: &str) -> String {
    format!("{FRONT_MATTER}{body}\n")
}

pub fn codes(content: impl AsRef<[u8]>) -> Vec<Code> {
    validate_entry(NAME, content).iter().map(|problem| problem.code).collect()
}

/// Runs a property on the same cases each time. `PROPTEST_CASES` asks for more.
pub fn for_all<S: Strategy>(cases: u32, strategy: S, property: impl Fn(S::Value) -> TestCaseResult) {
    let cases = std::env::var("PROPTEST_CASES").map_or(cases, |asked| asked.parse().unwrap());
    let config =
        Config { cases, failure_persistence: None, max_global_rejects: u32::MAX, ..Config::default() };
    let mut runner = TestRunner::new_with_rng(config, TestRng::deterministic_rng(RngAlgorithm::ChaCha));
    runner.run(&strategy, property).unwrap_or_else(|failure| panic!("{failure}"));
}

/// Text made of these pieces.
pub fn pieces(from: &'static [&'static str], count: std::ops::Range<usize>) -> impl Strategy<Value = String> {
    prop::collection::vec(prop::sample::select(from), count).prop_map(|pieces| pieces.concat())
}
