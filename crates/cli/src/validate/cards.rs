//! What `validate` checks of cards: contracts, blobs, actions that move nothing, and a pull request's
//! changes to any of them. A board without cards costs two listings.

use std::collections::BTreeSet;

use agent_board_core::cards::checks::{self, Change, is_card_file};
use agent_board_core::cards::{ARTIFACTS, CONTRACTS, Cards, ContractFile, blob_path, is_action};
use agent_board_core::{Board, Code, Entry, Leaks, layout};
use agent_board_host::{Result, paths};
use agent_board_index::{Listed, Tree};

use super::{Found, PullRequest, Scan, Scope};
use crate::context::Context;

/// All that is in `board/cards/` and `board/artifacts/`.
#[derive(Default)]
struct CardFiles {
    read: Vec<(String, Vec<u8>)>,
    unreadable: Vec<Found>,
}

impl CardFiles {
    async fn of(tree: &Tree<'_>) -> Result<CardFiles> {
        let mut files = CardFiles::default();
        for folder in [CONTRACTS, ARTIFACTS] {
            let listed = tree.list(folder).await?;
            for (content, Listed { path, .. }) in tree.read(&listed).await?.into_iter().zip(listed) {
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

/// Adds the problems of a tree's cards to the scan of its entries.
pub async fn check(context: &Context<'_>, scope: Scope<'_>, leaks: &Leaks, scan: &mut Scan) -> Result {
    let tree = scope.tree;
    match scope.named {
        Some(named) => check_named(tree, named, leaks, scan).await?,
        None => {
            let trusted = super::identity::without_untrusted(scan);
            let (mut files, own) = (CardFiles::of(tree).await?, trusted.as_ref().unwrap_or(&scan.board));
            let mut actions: Vec<Entry> =
                own.entries().iter().filter(|entry| is_action(entry)).cloned().collect();
            // With no remote, a card's history is spread over the worktrees.
            for root in context.other_folders().await {
                let other = Tree::Folder(context.folder_at(&root));
                actions.extend(
                    other.board(leaks).await?.0.entries().iter().filter(|entry| is_action(entry)).cloned(),
                );
                let is_new_blob =
                    |(path, _): &(String, _)| path.starts_with(ARTIFACTS) && files.get(path).is_none();
                let blobs: Vec<_> =
                    CardFiles::of(&other).await?.read.into_iter().filter(is_new_blob).collect();
                files.read.extend(blobs);
                files.read.sort();
            }
            scan.found.extend(files.problems(&Board::new(actions), leaks));
        }
    }
    Ok(())
}

/// The scan took every named file for an entry. A contract may be anywhere while it is a draft.
async fn check_named(whole: &Tree<'_>, named: &[Listed], leaks: &Leaks, scan: &mut Scan) -> Result {
    let is_on_board = |path: &str| is_card_file(path) || [CONTRACTS, ARTIFACTS].contains(&path);
    let is_elsewhere = |listed: &&Listed| paths::inside(layout::BOARD, &listed.path).is_none();
    for listed in named.iter().filter(is_elsewhere) {
        let content = whole.bytes(&listed.path).await?.unwrap_or_default();
        if ContractFile::is_meant_as_one(&content) {
            scan.found.retain(|found| found.path != listed.path);
            let problems = ContractFile::parse(&content, leaks).problems;
            scan.found.extend(problems.into_iter().map(|problem| Found::new(&listed.path, problem)));
        }
    }
    if named.iter().any(|listed| is_on_board(&listed.path)) || scan.board.entries().iter().any(is_action) {
        let mut found = CardFiles::of(whole).await?.problems(&whole.board(leaks).await?.0, leaks);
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
    let (before, after) = (CardFiles::of(&base).await?, CardFiles::of(&context.tree()).await?);
    if before.read.is_empty()
        && !scan.board.entries().iter().any(is_action)
        && !scan.found.iter().any(Found::is_edit)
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
