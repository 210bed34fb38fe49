//! Checking a draft before it is posted.

use agent_board_core::{Code, Draft, Leaks, Problem};
use agent_board_host::{Error, ErrorKind, Result};
use agent_board_sync::Workspace;

/// Refuses a draft that is not fit to be a note, with every reason.
pub fn check(workspace: &Workspace, draft: &Draft, leaks: &Leaks) -> Result {
    let mut problems = draft.problems(workspace.now(), leaks);
    let rendered = draft.stamp(workspace.now()).render();
    for (name, value) in workspace.host.secret_variables() {
        let message = format!("this is the value of the environment variable {name}");
        problems.extend(
            rendered.find(value.trim()).map(|at| Problem::at(&rendered, at..at, Code::Forbidden, message)),
        );
    }
    let Some(first) = problems.first() else { return Ok(()) };
    let front_matter_lines = rendered.lines().skip(1).take_while(|line| *line != "---").count() + 2;
    let describe = |problem: &Problem| {
        let place = match problem.line.checked_sub(front_matter_lines + 1) {
            Some(line) => format!("line {}, column {}", line + 1, problem.column),
            None => rendered
                .lines()
                .nth(problem.line - 1)
                .and_then(|line| line.split_once(':'))
                .map_or("entry", |(key, _)| key)
                .to_owned(),
        };
        format!("\n  {place}: {}[{}]: {}", problem.class.as_str(), problem.code.as_str(), problem.message)
    };
    let hint = match first.code {
        Code::LongLine | Code::BlankLines => "post it with --wrap",
        Code::Forbidden if first.message.ends_with("path") => {
            "write the path from the repository's root, or as in `$HOME/.config/tool`"
        }
        Code::Forbidden if first.message.ends_with("e-mail address") => {
            "leave it out; write a sample address as in `name at example.com`"
        }
        Code::Forbidden => "leave it out, and post again",
        Code::Heading => "start the line with a word, as in `PR #153`",
        Code::BodyLines => {
            "join short lines with `; ` or cut the note to 15 lines, and give the rest as --link PATH"
        }
        _ => first.fix,
    };
    Err(Error::refused(
        ErrorKind::Rule(first.code.as_str()),
        format!("the note is refused{}", problems.iter().map(describe).collect::<String>()),
        hint,
    ))
}
