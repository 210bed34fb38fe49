//! The answer to `check`, with the notes that it rests on.

use agent_board_core::items::{self, Actor, Cause, Purpose, State};
use agent_board_host::Result;
use serde::Serialize;

use crate::Reader;
use crate::reader::Shown;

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

pub async fn check(
    reader: &Reader<'_>,
    actor: &Actor,
    packages: &[String],
    purpose: Purpose,
) -> Result<Checked> {
    let work = reader.items().await?;
    let found = work.get(packages)?;
    let with_note = |items::Obstacle { cause, package, message, agent, entry, .. }| {
        let entry = entry.map_or(Ok(None), |id: String| reader.shown_by_id(&id))?;
        Ok(Obstacle { cause, package, message, agent, entry })
    };
    let reasons: Vec<Obstacle> =
        work.check(actor, &found, purpose).into_iter().map(with_note).collect::<Result<_>>()?;
    let standing = |item: &items::Item| {
        Ok(Standing { package: item.package.clone(), state: work.is_known(item)?.then_some(item.state) })
    };
    let mut doubts = Vec::new();
    if reasons.is_empty() && !reader.config.is_local_only() {
        let shared = reader.shared()?;
        let seen_by_others = shared.items_with(reader.cards().await?);
        let obstacles = seen_by_others.check(actor, &seen_by_others.get(packages)?, purpose);
        doubts.extend(obstacles.into_iter().map(|obstacle| {
            format!(
                "this yes rests on notes that have not landed, so others still see that {}",
                obstacle.message
            )
        }));
    }
    Ok(Checked {
        ok: reasons.is_empty(),
        reasons,
        items: found.iter().map(standing).collect::<Result<_>>()?,
        warnings: doubts
            .into_iter()
            .chain(work.losses(actor, packages, &[])?)
            .chain(reader.caveats()?)
            .collect(),
    })
}
