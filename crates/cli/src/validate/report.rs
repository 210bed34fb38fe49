//! Problems as text, as JSON, and as GitHub's annotations.

use agent_board_core::Leaks;
use agent_board_host::{Exit, counted, without_ci_commands};
use agent_board_index::shown_path;
use serde::Serialize;

use super::Found;
use crate::context::Context;

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    Text,
    Json,
    Github,
}

#[derive(Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Report {
    problems: Vec<Found>,
}

pub fn report(context: &Context, mut problems: Vec<Found>, format: Format, leaks: &Leaks) -> Exit {
    problems.iter_mut().for_each(|found| found.path = shown_path(&found.path, leaks));
    problems.sort_by(|a, b| {
        (&a.path, a.problem.line, a.problem.column).cmp(&(&b.path, b.problem.line, b.problem.column))
    });
    let failures = problems.iter().filter(|found| found.problem.is_failure()).count();
    match format {
        Format::Json => context.console.print_json(&Report { problems }),
        Format::Text => {
            context.console.print(&without_ci_commands(&problems.iter().map(as_text).collect::<String>()))
        }
        Format::Github => context.console.print(&problems.iter().map(as_annotation).collect::<String>()),
    }
    if failures > 0 && format != Format::Json {
        context.console.say(&counted(failures, "problem", "problems"));
    }
    Exit::done_if(failures == 0)
}

fn as_text(Found { path, problem, .. }: &Found) -> String {
    let (class, code) = (problem.class.as_str(), problem.code.as_str());
    format!(
        "{path}:{}:{}: {class}[{code}]: {}\n  fix: {}\n",
        problem.line, problem.column, problem.message, problem.fix
    )
}

fn as_annotation(Found { path, problem, .. }: &Found) -> String {
    let data = |text: &str| text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A");
    let property = |text: &str| data(text).replace(':', "%3A").replace(',', "%2C");
    format!(
        "::{} file={},line={},col={},endColumn={},title={}[{}]::{}\n",
        if problem.is_failure() { "error" } else { "warning" },
        property(path),
        problem.line,
        problem.column,
        problem.end_column,
        problem.class.as_str(),
        problem.code.as_str(),
        data(&format!("{}\nfix: {}", problem.message, problem.fix)),
    )
}
