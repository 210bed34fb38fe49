//! The notes that we post for an agent: `run` and the hooks open and close its work.

use agent_board_core::state::{Logged, active_since};
use agent_board_core::{Draft, Kind, Timestamp, fields, posting};

use super::holds;
use crate::commands::post;
use crate::listing::checked;
use crate::posting::Delivery;
use crate::remote::Setup;
use crate::view::View;
use crate::{Context, Error, Result};

pub const AGENT: &str = "AGENT_BOARD_AGENT";
pub const SESSION: &str = "AGENT_BOARD_SESSION";
/// Work items, separated by commas.
pub const PACKAGE: &str = "AGENT_BOARD_PACKAGE";
/// The name of the agent whose first and last notes `run` takes care of.
pub const SUPERVISED: &str = "AGENT_BOARD_SUPERVISED";
/// Any more, and a note's front matter could leave no room for its text.
const MOST_PACKAGE_BYTES: usize = 1000;

/// Who is asking, and about what.
#[derive(Debug, Clone, Default, clap::Args)]
pub struct Subject {
    /// The agent's name [default: $AGENT_BOARD_AGENT]
    #[arg(long, value_name = "NAME")]
    pub agent: Option<String>,
    /// A work item; repeat it, or separate ids with commas [default: $AGENT_BOARD_PACKAGE]
    #[arg(long, value_name = "ID")]
    pub package: Vec<String>,
}

impl Subject {
    pub fn agent(&self, context: &Context) -> Result<Option<String>> {
        let is_named = self.agent.is_some() || context.host.variable(AGENT).is_some();
        is_named.then(|| post::agent(context, self.agent.as_deref())).transpose()
    }

    pub fn packages(&self, context: &Context) -> Result<Vec<String>> {
        let given = if self.package.is_empty() {
            Vec::from_iter(context.host.variable(PACKAGE))
        } else {
            self.package.clone()
        };
        let mut packages = Vec::new();
        for id in given.iter().flat_map(|ids| ids.split(',')).filter(|id| !id.trim().is_empty()) {
            let id = checked("--package", id, fields::package)?;
            if !holds::is_among(&id, &packages) {
                packages.push(id);
            }
        }
        Ok(packages)
    }

    pub fn both(&self, context: &Context) -> Result<(String, Vec<String>)> {
        let agent = post::agent(context, self.agent.as_deref())?;
        let packages = Some(self.packages(context)?).filter(|packages| !packages.is_empty());
        Ok((agent, packages.ok_or_else(|| Error::usage("no work item is named", "give --package ID"))?))
    }
}

/// Nobody is there to commit these notes, so they land wherever there is a remote, unless told not to.
pub fn delivery(context: &Context, setup: &Setup, asked: Delivery) -> Result<Delivery> {
    let is_told = asked.push || asked.no_push || context.host.switch("AGENT_BOARD_PUSH")?.is_some();
    let push = if is_told { asked.lands(context, setup)? } else { !setup.is_local_only() };
    Ok(Delivery { push, no_push: !push, ..asked })
}

/// A handoff that ends an agent's holds on these work items. One that names none ends them all.
pub fn handoff(agent: &str, packages: Vec<String>, text: String) -> Draft {
    let mut draft = Draft::new(agent, Kind::Handoff, text);
    if packages.iter().map(|package| package.len() + 2).sum::<usize>() <= MOST_PACKAGE_BYTES {
        draft.packages = packages;
    }
    draft
}

/// The work items of an agent that has not closed its work, or `None` where it has. A finding after
/// its last closing note reopens nothing.
pub fn left_open(view: &View, agent: &str, now: Timestamp) -> Result<Option<Vec<String>>> {
    let held = holds::of(view, &[agent.to_owned()], now)?;
    if !held.is_empty() {
        return Ok(Some(held.into_iter().map(|hold| hold.package).collect()));
    }
    let recent = holds::all(view, |query| {
        (query.agents, query.since) = (vec![agent.to_owned()], Some(active_since(now)));
        query.until = Some(posting::horizon(now));
    })?;
    let last = recent.iter().find(|note| note.kind != Kind::Finding).or(recent.first());
    Ok(last.filter(|note| !note.kind.is_closing()).map(|note| note.packages().map(String::from).collect()))
}
