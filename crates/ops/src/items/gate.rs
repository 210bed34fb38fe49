//! The answer to `check`, with the notes that it rests on.

use agent_board_core::items::{self, Actor, Cause, Purpose, State};
use agent_board_host::Result;
use agent_board_index::{Reader, Shown};
use agent_board_sync::Workspace;
use serde::Serialize;

#[derive(Debug, Clone, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Obstacle {
    pub cause: Cause,
    pub package: String,
    /// Our own words, with no text from a note.
    pub message: String,
    /// Who holds it, is blocked, or finished it.
    pub agent: Option<String>,
    /// The `start`, the blocker or the `done`.
    pub entry: Option<Shown>,
    /// The paths that conflict, or that the card does not own.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub paths: Vec<String>,
}

#[derive(Debug, Clone, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Standing {
    pub package: String,
    /// As in `status`. It is null where no note or card names the work item.
    pub state: Option<State>,
}

#[derive(Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Checked {
    pub ok: bool,
    /// Holds come first.
    pub reasons: Vec<Obstacle>,
    pub items: Vec<Standing>,
    /// The holds that the agent has lost, and what this board may lack.
    pub warnings: Vec<String>,
}

impl Checked {
    pub fn add(&mut self, obstacles: Vec<Obstacle>, warnings: Vec<String>) {
        self.ok &= obstacles.is_empty();
        self.reasons.extend(obstacles);
        self.warnings.extend(warnings);
    }
}

/// What the board says. For a merge, [`check_work`](super::check_work) adds what git says.
pub async fn check(
    workspace: &Workspace<'_>,
    reader: &Reader<'_>,
    actor: &Actor,
    packages: &[String],
    purpose: Purpose,
) -> Result<Checked> {
    let work = reader.items().await?;
    let found = work.get(packages)?;
    let with_note = |items::Obstacle { cause, package, message, agent, entry, .. }| {
        let entry = entry.map_or(Ok(None), |id: String| reader.shown_by_id(&id))?;
        Ok(Obstacle { cause, package, message, agent, entry, paths: Vec::new() })
    };
    let mut obstacles = work.check(actor, &found, purpose);
    let mut warnings = Vec::new();
    // What has not landed never turns a no into a yes.
    if obstacles.is_empty() && !reader.is_local_only() {
        let shared = reader.shared()?;
        let seen_by_others = shared.items().await?;
        obstacles = seen_by_others.check(actor, &seen_by_others.get(packages)?, purpose);
        let hint = "notes on this machine would change that, but have not landed: `agent-board sync` lands the queue";
        warnings.extend((!obstacles.is_empty()).then(|| hint.to_owned()));
    }
    warnings.extend(work.losses(actor, packages, &[])?);
    warnings.extend(workspace.caveats(reader).await?);
    let standing = |item: &items::Item| Standing {
        package: item.package.clone(),
        state: item.is_known.then_some(item.state),
    };
    Ok(Checked {
        ok: obstacles.is_empty(),
        reasons: obstacles.into_iter().map(with_note).collect::<Result<_>>()?,
        items: found.iter().map(standing).collect(),
        warnings,
    })
}
