//! Which files change when entries move into the archive, or back out of it.

use agent_board_core::config::{Config, with_key};
use agent_board_core::{Timestamp, archive, id, layout, parse_entry_with};
use agent_board_git::Edit;
use agent_board_host::{Error, ErrorKind, Result, counted, parallel};
use agent_board_index::{Reader, Source, Tree, shown_path};
use agent_board_sync::{Changes, Destination, Outcome, Transaction, Workspace};
use rustc_hash::FxHashSet;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Task {
    Archive { before: Timestamp },
    Restore,
}

impl Task {
    pub fn describe(self, count: usize) -> String {
        format!(
            "{} {}",
            if self == Task::Restore { "restored" } else { "archived" },
            counted(count, "entry", "entries")
        )
    }
}

/// Gives how many entries moved.
pub async fn run(
    workspace: &Workspace<'_>,
    task: Task,
    destination: Destination,
) -> Result<(usize, Outcome)> {
    let judge = async |transaction: &Transaction| {
        let tree = &transaction.tree;
        let moves = match tree {
            Tree::Folder(_) => Moves::plan(task, tree, &workspace.reader_of_checkout().await?).await?,
            _ => Moves::plan(task, tree, transaction.reader().await?).await?,
        };
        workspace.messages.progress("Moving the entries");
        let subject = (!moves.edits.is_empty()).then(|| task.describe(moves.count));
        Ok((Changes { subject, ..Changes::of_files(moves.edits) }, moves.count))
    };
    workspace.transact(destination, judge).await
}

struct Moves {
    /// Every write comes before every removal, so that being cut off loses nothing.
    edits: Vec<Edit>,
    count: usize,
}

impl Moves {
    /// `reader` is the index of `tree`.
    async fn plan(task: Task, tree: &Tree<'_>, reader: &Reader<'_>) -> Result<Moves> {
        let mut moves = match task {
            Task::Archive { before } => {
                let mut moves = into_archive(before, tree, reader).await?;
                if !moves.edits.is_empty() && reader.settings().version.get() < archive::VERSION {
                    moves.edits.extend(raised_version(tree).await?);
                }
                moves
            }
            Task::Restore => out_of_archive(tree, reader).await?,
        };
        moves.edits.sort_by_key(|(_, content)| content.is_none());
        Ok(moves)
    }
}

/// The configuration with the first `version` that has an archive, unless it has that or a later one.
async fn raised_version(tree: &Tree<'_>) -> Result<Option<Edit>> {
    let content = tree.bytes(layout::CONFIG).await?.unwrap_or_default();
    let config = Config::parse(&content);
    if let Some(problem) = config.failure() {
        let message = format!("{}:{}: {}", layout::CONFIG, problem.line, problem.message);
        return Err(Error::failed(ErrorKind::Config, message, problem.fix));
    }
    if config.version.get() >= archive::VERSION {
        return Ok(None);
    }
    let raised = with_key(&String::from_utf8_lossy(&content), "version", &archive::VERSION.to_string(), None);
    Ok(Some((layout::CONFIG.to_owned(), Some(raised.into_bytes()))))
}

async fn into_archive(before: Timestamp, tree: &Tree<'_>, reader: &Reader<'_>) -> Result<Moves> {
    let digest = reader.digest()?;
    let linked: FxHashSet<&str> = digest.split(['(', ')']).collect();
    let mut old = Vec::new();
    let mut edits = Vec::new();
    for listed in tree.notes().await?.into_iter().filter(|listed| !layout::is_archived(&listed.path)) {
        if linked.contains(listed.path.as_str()) {
            continue;
        }
        let id = id::from_file_name(layout::file_name(&listed.path));
        let Some(facts) =
            id.map(|id| reader.find(id)).transpose()?.flatten().filter(|facts| facts.ts < before)
        else {
            continue;
        };
        match reader.bytes(&facts)? {
            (Source::Landing, _) => {}
            (_, content) if !facts.is_archived() => old.push((facts, content)),
            // A stale branch brought it back.
            _ => {
                let copy = tree.bytes(&listed.path).await?.unwrap_or_default();
                let copy = parse_entry_with(&listed.path, copy, reader.leaks()).entry;
                let kept = reader.load(&facts)?.entry;
                edits.extend(copy.filter(|copy| kept.is_copy_of(copy)).map(|_| (listed.path, None)));
            }
        }
    }
    // An entry with a problem stays where it can be healed, mended or deleted.
    let leaks = reader.leaks();
    let records = parallel::map(&old, |(facts, content)| {
        let is_valid = parse_entry_with(&layout::entry_path(facts.id()), content, leaks).problems.is_empty();
        if is_valid { archive::record(facts.id(), content) } else { None }
    });
    let moved = old.iter().zip(&records).filter(|(_, record)| record.is_some());
    edits.extend(moved.map(|((facts, _), _)| (layout::entry_path(facts.id()), None)));
    let count = edits.len();
    edits.extend(
        archive::files(records.into_iter().flatten())
            .into_iter()
            .map(|(path, text)| (path, Some(text.into_bytes()))),
    );
    Ok(Moves { edits, count })
}

async fn out_of_archive(tree: &Tree<'_>, reader: &Reader<'_>) -> Result<Moves> {
    let mut edits = Vec::new();
    let mut restored = FxHashSet::default();
    for listed in tree.notes().await?.into_iter().filter(|listed| layout::is_archived(&listed.path)) {
        let content = tree.bytes(&listed.path).await?.unwrap_or_default();
        for note in archive::notes_in(&listed.path, &content) {
            let Some(facts) =
                id::from_file_name(note.name()).map(|id| reader.find(id)).transpose()?.flatten()
            else {
                let place = format!("{}:{}", shown_path(&listed.path, reader.leaks()), note.lines_before + 1);
                let hint = "`agent-board validate` says why; restore the file from git's history";
                return Err(Error::refused(
                    ErrorKind::Archive,
                    format!("{place}: this is no entry, so nothing is restored"),
                    hint,
                ));
            };
            if restored.insert(facts.id().to_owned()) {
                edits.push((layout::entry_path(facts.id()), Some(reader.bytes(&facts)?.1)));
            }
        }
        edits.push((listed.path, None));
    }
    Ok(Moves { edits, count: restored.len() })
}
