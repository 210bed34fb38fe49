//! `claim --next`: what the core must be told before it chooses, and waiting for a card to be ready.

use agent_board_core::cards::Request;
use agent_board_core::items::{Actor, Outlook};
use agent_board_host::{Error, ErrorKind, Result};
use agent_board_index::Reader;
use agent_board_sync::{Freshness, Watch, Workspace};

use super::act::{CardRequest, Taken, act};
use crate::items::try_to_finish_proposals;
use crate::overlap;

/// Claims the best ready card. A merged pull request may make that one ready.
pub async fn claim_next(workspace: &Workspace<'_>, request: &Request, timeout_seconds: u32) -> Result<Taken> {
    let agent = Some(request.agent.as_str());
    try_to_finish_proposals(workspace, agent, Freshness::Fetch, timeout_seconds).await;
    let taken = claim_best(workspace, request, timeout_seconds).await;
    // The refusal came after a fetch, which may have been the first to show such work.
    if is_none_ready(&taken)
        && try_to_finish_proposals(workspace, agent, Freshness::Silent, timeout_seconds).await
    {
        return claim_best(workspace, request, timeout_seconds).await;
    }
    taken
}

/// The same, but while others' work may yet free a card, it waits until the deadline.
pub async fn wait_for_next(
    workspace: &Workspace<'_>,
    request: &Request,
    deadline_ms: Option<i64>,
    timeout_seconds: u32,
) -> Result<Taken> {
    let actor = actor_of(request);
    let look = async |reader: &Reader| reader.shared()?.items().await?.outlook(&actor);
    let is_late = || deadline_ms.is_some_and(|deadline_ms| workspace.now_ms() >= deadline_ms);
    let mut watch = Watch::new(workspace, Freshness::Fetch).with_default_branch();
    let mut taken = claim_next(workspace, request, timeout_seconds).await;
    let mut is_told = false;
    while is_none_ready(&taken) && !is_late() {
        let Some(outlook) = watch.next(deadline_ms, look).await? else { break };
        match outlook {
            Outlook::OwnWork => return claim_next(workspace, request, timeout_seconds).await,
            Outlook::Ready | Outlook::NoneLeft => {
                taken = claim_next(workspace, request, timeout_seconds).await
            }
            Outlook::Coming => {
                if !is_told {
                    workspace.messages.say("no card is ready yet, so this waits");
                    is_told = true;
                }
                // What this finishes changes the board, and so ends the next wait at once.
                try_to_finish_proposals(workspace, Some(&actor.agent), Freshness::Silent, timeout_seconds)
                    .await;
            }
        }
    }
    if is_none_ready(&taken) {
        let hint = "run it again, or see `agent-board status`";
        return Err(Error::refused(NONE_READY, "the time ran out, and no card is ready to be claimed", hint));
    }
    taken
}

const NONE_READY: ErrorKind = ErrorKind::Rule("none-ready");

fn is_none_ready(taken: &Result<Taken>) -> bool {
    taken.as_ref().is_err_and(|error| error.kind == NONE_READY)
}

fn actor_of(request: &Request) -> Actor {
    Actor::new(&request.agent, request.session.as_deref())
}

/// Others' work is looked at only where it could change the choice, since that starts git.
async fn claim_best(workspace: &Workspace<'_>, request: &Request, timeout_seconds: u32) -> Result<Taken> {
    let actor = actor_of(request);
    let ask = async |reader: &Reader| reader.items().await?.has_choice_of_paths(&actor);
    let has_choice = workspace.read(Freshness::Recent, ask).await.unwrap_or_default();
    let changed =
        if has_choice { overlap::changed_by_others(workspace, &actor.agent).await } else { Vec::new() };
    act(workspace, &CardRequest { next_beside: Some(changed), ..request.clone().into() }, timeout_seconds)
        .await
}
