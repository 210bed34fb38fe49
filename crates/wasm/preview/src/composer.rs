//! From a form to the `post` command that would write it.

use agent_board_core::{Draft, Entry, Invalid, Kind, Leaks, Problem, Timestamp, fields, rewrap_body, state};
use serde::{Deserialize, Serialize};

use crate::order::Order;

/// Each value as it was typed.
#[derive(Deserialize)]
pub struct Form {
    agent: String,
    kind: String,
    packages: String,
    pr: String,
    links: String,
    resolves: String,
    text: String,
    push: bool,
}

#[derive(Default, Serialize)]
pub struct Composed<'a> {
    /// Absent while anything is wrong, so it never holds a secret that a check matched.
    order: Option<Order>,
    /// The blockers that it will close.
    closes: Vec<&'a Entry>,
    faults: Vec<Fault>,
    /// The text with its whitespace healed, where that differs.
    rewrapped: Option<String>,
}

#[derive(Serialize)]
struct Fault {
    field: &'static str,
    message: String,
}

impl Form {
    pub fn compose<'a>(&self, open_blockers: Vec<&'a Entry>, now: Timestamp, leaks: &Leaks) -> Composed<'a> {
        let mut out = Composed::default();
        let agent = out.values("agent", [self.agent.as_str()], fields::agent).pop();
        let kind = out.values("kind", [self.kind.as_str()], str::parse::<Kind>).pop();
        // A stand-in lets the text be checked while those two are still to be filled in.
        let mut draft = Draft::new(
            agent.as_deref().unwrap_or("agent"),
            kind.unwrap_or(Kind::Progress),
            self.text.trim_end_matches('\n'),
        );
        draft.packages = out.values("packages", self.packages.split(','), fields::package);
        draft.pr = out.values("pr", [self.pr.as_str()], fields::pr).pop();
        draft.links = out.values("links", self.links.split_whitespace(), fields::link);
        draft.resolves = out.values("resolves", [self.resolves.as_str()], fields::entry_id);

        let entry = draft.stamp(now);
        let rendered = entry.render();
        out.closes = open_blockers.into_iter().filter(|blocker| state::closes(&entry, blocker)).collect();
        out.faults.extend(draft.problems(now, leaks).iter().map(|problem| locate(problem, &rendered)));
        out.rewrapped = Some(rewrap_body(&draft.body)).filter(|healed| *healed != draft.body);
        if out.faults.is_empty() && agent.is_some() && kind.is_some() {
            out.order = Some(self.order(draft));
        }
        out
    }

    fn order(&self, draft: Draft) -> Order {
        let mut options = Vec::new();
        let mut option = |name: &str, value: &str| options.push((name.to_owned(), Some(value.to_owned())));
        option("kind", draft.kind.as_str());
        draft.packages.iter().for_each(|package| option("package", package));
        draft.pr.iter().for_each(|number| option("pr", &number.to_string()));
        draft.links.iter().for_each(|link| option("link", link));
        draft.resolves.iter().for_each(|id| option("resolves", id));
        options.push((if self.push { "push" } else { "no-push" }.to_owned(), None));
        Order { action: None, card: String::new(), options, text: draft.body }
    }
}

impl Composed<'_> {
    /// The values that are filled in and valid. Each invalid one becomes a fault.
    fn values<'a, T>(
        &mut self,
        field: &'static str,
        typed: impl IntoIterator<Item = &'a str>,
        parse: fn(&str) -> Result<T, Invalid>,
    ) -> Vec<T> {
        let filled = typed.into_iter().map(str::trim).filter(|value| !value.is_empty());
        let report = |rule: &Invalid| Fault { field, message: rule.0.to_owned() };
        filled
            .filter_map(|value| parse(value).inspect_err(|rule| self.faults.push(report(rule))).ok())
            .collect()
    }
}

/// A problem of the rendered entry, beside the field that its line came from.
fn locate(problem: &Problem, rendered: &str) -> Fault {
    let front_matter: Vec<&str> = rendered.lines().skip(1).take_while(|line| *line != "---").collect();
    let key = problem.line.checked_sub(2).and_then(|place| front_matter.get(place)?.split(':').next());
    let field = ["agent", "packages", "links"].into_iter().find(|field| key == Some(field)).unwrap_or("text");
    let message = match problem.line.saturating_sub(front_matter.len() + 2) {
        0 => problem.message.clone(),
        line => format!("line {line}: {}", problem.message),
    };
    Fault { field, message }
}
