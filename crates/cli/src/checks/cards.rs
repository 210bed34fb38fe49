//! What `validate` checks of cards: contracts, blobs, actions that move nothing, and a pull request's
//! changes to any of them. A board without cards costs two listings.

use std::collections::BTreeSet;

use agent_board_core::cards::checks::{self, Change, is_card_file};
use agent_board_core::cards::{ARTIFACTS, CONTRACTS, Cards, ContractFile, blob_path, is_action};
use agent_board_core::{Board, Code, Leaks, layout};

use super::{Found, PullRequest, Scan};
use crate::checkout::{self, Listed};
use crate::git::TreeEntry;
use crate::snapshot::{Content, Snapshot};
use crate::{Context, Result, paths, remote};

/// All that is in `board/cards/` and `board/artifacts/`.
#[derive(Default)]
struct Files {
    read: Vec<(String, Vec<u8>)>,
    unreadable: Vec<Found>,
}

impl Files {
    async fn of(snapshot: &Snapshot<'_>) -> Result<Files> {
        let mut files = Files::default();
        for folder in [CONTRACTS, ARTIFACTS] {
            for (path, content) in folder_of(snapshot, folder).await? {
                match content {
                    Ok(content) => files.read.push((path, content)),
                    // The scan of the entries has reported a `board` that is no folder.
                    Err(_) if path == layout::BOARD => {}
                    Err(problem) => files.unreadable.push(Found::new(&path, problem)),
                }
            }
        }
        files.read.sort();
        Ok(files)
    }

    fn get(&self, path: &str) -> Option<&[u8]> {
        let place = self.read.binary_search_by(|(own, _)| own.as_str().cmp(path)).ok()?;
        Some(&self.read[place].1)
    }

    fn fold(&self, board: &Board, leaks: &Leaks) -> Cards {
        Cards::fold(board.entries(), |hash| self.get(&blob_path(hash)), leaks)
    }

    fn problems(&self, board: &Board, leaks: &Leaks) -> Vec<Found> {
        let found = checks::board(&self.fold(board, leaks), board.entries(), &self.read, leaks);
        found
            .into_iter()
            .map(|(path, problem)| Found::new(&path, problem))
            .chain(self.unreadable.clone())
            .collect()
    }
}

async fn folder_of(snapshot: &Snapshot<'_>, folder: &str) -> Result<Vec<(String, Content)>> {
    Ok(match snapshot {
        Snapshot::Checkout(context) | Snapshot::Named(context, _) => {
            let read = |listed: Listed| {
                (listed.path.clone(), checkout::read(context.host.files, &context.root, &listed))
            };
            checkout::list_folder(context, folder)?.into_iter().map(read).collect()
        }
        Snapshot::Commit(store, commit) => {
            let mut listed = Vec::new();
            let mut add = |file: TreeEntry| {
                listed.push((
                    Listed { path: paths::join(folder, &file.name()), is_file: file.is_file() },
                    file.oid,
                ))
            };
            store.list(*commit, folder, &mut add).await?;
            listed.retain(|(listed, _)| !layout::is_ignored(layout::file_name(&listed.path)));
            let contents = remote::read(store, &listed)
                .await?
                .into_iter()
                .map(|content| content.ok_or_else(checkout::stray));
            listed.into_iter().map(|(listed, _)| listed.path).zip(contents).collect()
        }
        Snapshot::Empty => Vec::new(),
    })
}

/// Adds the problems of a snapshot's cards to the scan of its entries.
pub async fn check(snapshot: &Snapshot<'_>, leaks: &Leaks, scan: &mut Scan) -> Result {
    match snapshot {
        Snapshot::Named(context, named) => check_named(context, named, leaks, scan).await?,
        _ => {
            let trusted = super::identity::without_untrusted(scan);
            scan.found
                .extend(Files::of(snapshot).await?.problems(trusted.as_ref().unwrap_or(&scan.board), leaks));
        }
    }
    Ok(())
}

/// The scan took every named file for an entry. A contract may be anywhere while it is a draft.
async fn check_named(context: &Context<'_>, named: &[Listed], leaks: &Leaks, scan: &mut Scan) -> Result {
    let is_on_board = |path: &str| is_card_file(path) || [CONTRACTS, ARTIFACTS].contains(&path);
    let is_elsewhere = |listed: &&Listed| paths::inside(layout::BOARD, &listed.path).is_none();
    for listed in named.iter().filter(is_elsewhere) {
        let content = checkout::read(context.host.files, &context.root, listed).unwrap_or_default();
        if ContractFile::is_meant_as_one(&content) {
            scan.found.retain(|found| found.path != listed.path);
            let problems = ContractFile::parse(&content, leaks).problems;
            scan.found.extend(problems.into_iter().map(|problem| Found::new(&listed.path, problem)));
        }
    }
    if named.iter().any(|listed| is_on_board(&listed.path)) || scan.board.entries().iter().any(is_action) {
        let whole = Snapshot::Checkout(context);
        let mut found = Files::of(&whole).await?.problems(&whole.board(leaks).await?.0, leaks);
        let wanted: BTreeSet<&str> = named.iter().map(|listed| listed.path.as_str()).collect();
        found.retain(|found| {
            wanted.contains(&*found.path)
                || found.path.rsplit_once('/').is_some_and(|(folder, _)| wanted.contains(folder))
        });
        scan.found.retain(|found| !is_on_board(&found.path));
        scan.found.extend(found);
    }
    Ok(())
}

/// Adds what a change does that only `card` commands may, and lets it delete an action that moves
/// nothing. With no remote, actions are written to the checkout, and do arrive in such changes.
pub async fn check_change(
    context: &Context<'_>,
    change: &PullRequest<'_>,
    has_remote: bool,
    scan: &mut Scan,
) -> Result {
    let (base, leaks) = (change.base(), &change.leaks);
    if change.touched.is_empty() {
        return Ok(());
    }
    let (before, after) = (Files::of(&base).await?, Files::of(&Snapshot::Checkout(context)).await?);
    let is_edit = |found: &Found| matches!(found.problem.code, Code::EntryDeleted | Code::EntryAltered);
    if before.read.is_empty()
        && !scan.board.entries().iter().any(is_action)
        && !scan.found.iter().any(is_edit)
    {
        return Ok(());
    }
    let landed = base.board(leaks).await?.0;
    let cards = before.fold(&landed, leaks);
    let is_clean_up = |found: &Found| {
        found.problem.code == Code::EntryDeleted
            && checks::is_ignored(&cards, found.name.trim_end_matches(".md"))
    };
    scan.found.retain(|found| !is_clean_up(found));
    if !has_remote {
        return Ok(());
    }

    // By id and not by path, since an entry may move into an archive.
    let actions = landed.entries().iter().chain(scan.board.entries()).filter(|entry| is_action(entry));
    let ids: BTreeSet<&str> =
        actions.map(|entry| entry.id.as_str()).filter(|id| landed.get(id) != scan.board.get(id)).collect();
    let text = |board: &Board, id| board.get(id).map(|entry| entry.render().into_bytes());
    let entries: Vec<_> = ids
        .into_iter()
        .map(|id| (layout::entry_path(id), text(&landed, id), text(&scan.board, id)))
        .collect();
    let entries = entries.iter().map(|(path, before, after)| Change {
        path,
        before: before.as_deref(),
        after: after.as_deref(),
    });
    let files =
        change.touched.iter().filter(|path| is_card_file(path) && before.get(path) != after.get(path));
    let files = files.map(|path| Change { path, before: before.get(path), after: after.get(path) });
    let found = checks::pull_request(&cards, &entries.chain(files).collect::<Vec<_>>(), leaks);
    scan.found.extend(found.into_iter().map(|(path, problem)| Found::new(&path, problem)));
    Ok(())
}
