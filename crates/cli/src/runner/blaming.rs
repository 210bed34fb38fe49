//! What becomes of a task whose runs have all failed. The core's `Suspects` decides, and this tells the board.

use agent_board_core::items::{JobReport, MOST_RUNS};
use agent_board_host::{Error, ErrorKind, Result};

use super::crew::Crew;
use super::event::Step;
use super::failure::Suspect;

/// Blames a task at once where its failure cannot be one that all tasks share. Otherwise it waits for a verdict.
pub async fn suspect(crew: &Crew<'_>, suspect: Suspect) -> Result {
    let package = &suspect.package;
    let has_outlasted =
        crew.ask(|items| Ok(items.has_outlasted_common_fault(items.cards().find(package)?))).await?;
    if has_outlasted || suspect.failure.is_conflict {
        return blame(crew, vec![suspect]).await;
    }
    let reason = suspect.failure.reason.clone();
    crew.suspects.borrow_mut().add(suspect, &reason, crew.host.clock.now_ms());
    Ok(())
}

/// An agent that began at this time has done well.
pub async fn after_success(crew: &Crew<'_>, began_ms: i64) -> Result {
    let blamed = crew.suspects.borrow_mut().succeed(began_ms);
    blame(crew, blamed).await
}

/// Sends tasks to a person.
async fn blame(crew: &Crew<'_>, suspects: Vec<Suspect>) -> Result {
    for Suspect { job, package, branch, failure } in suspects {
        let work =
            branch.map_or("It has no work yet.".to_owned(), |branch| format!("Its work is on {branch}."));
        let text = format!("Failed {MOST_RUNS} times: {} {work}", failure.for_board(crew).await);
        crew.report(&job, &package, JobReport::Hopeless(text)).await?;
        let text = format!("failed {MOST_RUNS} times: {}. {work}", failure.reason);
        crew.tell(&job, &package, Step::NeedsHuman, &text, failure.log.as_deref());
    }
    Ok(())
}

/// For when no further run can tell more. It fails where the tasks have all failed for one cause.
pub async fn judge_suspects(crew: &Crew<'_>) -> Result {
    let verdict = crew.suspects.borrow_mut().judge();
    blame(crew, verdict.blamed).await?;
    spare(crew, &verdict.spared).await?;
    let Some(Suspect { failure, .. }) = verdict.spared.last() else { return Ok(()) };
    let output: String = failure.details.trim().lines().map(|line| format!("\n  | {line}")).collect();
    let message = format!(
        "{} tasks have failed alike, so no task is blamed: {}{output}",
        verdict.spared.len(),
        failure.reason
    );
    let log = failure.log.as_ref().map(|log| format!(". The last log is {log}")).unwrap_or_default();
    let hint = format!(
        "see that the command works, may edit files and has quota, and that the check passes in a new worktree; then run this again. If those tasks are at fault after all, park or amend them{log}"
    );
    Err(Error::failed(ErrorKind::AllTasksFail, message, hint))
}

/// Hands tasks back that have failed, and may not be at fault.
async fn spare(crew: &Crew<'_>, suspects: &[Suspect]) -> Result {
    for Suspect { job, package, .. } in suspects {
        let text = "The loop has stopped, and the cause of these failures may be no task's.";
        crew.report(job, package, JobReport::Spared(text.to_owned())).await?;
        crew.tell(job, package, Step::HandedBack, "it is not blamed", None);
    }
    Ok(())
}
