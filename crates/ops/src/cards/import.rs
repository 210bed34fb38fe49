//! Importing a backlog, as one transaction.

use agent_board_core::cards::Request;
use agent_board_core::id;
use agent_board_core::import::{Backlog, Followed, Report};
use agent_board_host::{Result, counted};
use agent_board_sync::{Changes, Destination, Outcome, Transaction, Workspace};

/// Makes the board follow a backlog, in one commit or none. `request` gives the actor.
pub async fn import(
    workspace: &Workspace<'_>,
    backlog: &Backlog,
    request: &Request,
    destination: Destination,
) -> Result<(Report, Outcome)> {
    let secrets: Vec<String> =
        workspace.host.secret_variables().into_iter().map(|(_, value)| value.trim().to_owned()).collect();
    let is_there = |path: &str| workspace.host.exists(&workspace.path(path));
    let judge = async |transaction: &Transaction| {
        let items = transaction.reader().await?.items().await?;
        let Followed { report, entries, files, .. } =
            items.import(backlog.clone(), request, &secrets, is_there)?;
        let actions = counted(entries.len(), "action", "actions");
        let changes = Changes {
            subject: Some(format!("card import · {} · {actions}", id::slug(&request.agent))),
            files: files.into_iter().map(|(path, content)| (path, Some(content))).collect(),
            ..Changes::of_entries(entries)
        };
        Ok((changes, report))
    };
    workspace.transact(destination, judge).await
}
