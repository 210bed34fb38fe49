//! What `validate` checks: each file, then the board as a whole, then a pull request's change.

pub mod cards;
pub mod identity;
mod pull_request;
mod report;

use agent_board_core::change::Surroundings;
use agent_board_core::config::Config;
use agent_board_core::{Board, Class, Code, Entry, Leaks, Problem, archive, layout, parse_entry_with};
use agent_board_host::Result;
use agent_board_index::{Content, Listed, Tree};
use rustc_hash::FxHashSet;
use serde::Serialize;

use crate::context::Context;

pub use pull_request::PullRequest;
pub use report::{Format, Report, report};

/// A problem, and the file that has it.
#[derive(Debug, Clone, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Found {
    pub path: String,
    #[serde(flatten)]
    pub problem: Problem,
    /// The file name of the note, which in an archive is not that of the path.
    #[serde(skip)]
    name: String,
}

impl Found {
    fn is_edit(&self) -> bool {
        matches!(self.problem.code, Code::EntryAltered | Code::EntryDeleted)
    }

    pub fn new(path: &str, problem: Problem) -> Found {
        Found { path: path.to_owned(), problem, name: layout::file_name(path).to_owned() }
    }
}

/// One note, and where it is.
#[derive(Clone)]
struct Located {
    path: String,
    name: String,
    lines_before: usize,
    content: Vec<u8>,
}

impl Located {
    fn new(path: &str, note: &archive::Note) -> Located {
        Located {
            path: path.to_owned(),
            name: note.name().to_owned(),
            lines_before: note.lines_before,
            content: note.content.to_vec(),
        }
    }

    fn found(&self, mut problem: Problem) -> Found {
        problem.line += self.lines_before;
        if layout::is_archived(&self.path)
            && (problem.class == Class::Format || problem.code == Code::FileName)
        {
            problem.fix = "restore the file from git's history: only `agent-board archive` writes here";
        }
        Found { name: self.name.clone(), ..Found::new(&self.path, problem) }
    }
}

/// What is to be checked.
#[derive(Clone, Copy)]
pub struct Scope<'a> {
    pub tree: &'a Tree<'a>,
    /// Only these files of the checkout, or beside it.
    pub named: Option<&'a [Listed]>,
}

impl<'a> Scope<'a> {
    fn whole(tree: &'a Tree<'a>) -> Self {
        Scope { tree, named: None }
    }

    async fn map<R: Send>(self, work: impl Fn(&str, Content<&[u8]>) -> R + Sync) -> Result<Vec<R>> {
        match self.named {
            Some(files) => self.tree.map(files, work).await,
            None => self.tree.map(&self.tree.notes().await?, work).await,
        }
    }
}

pub struct Scan {
    pub found: Vec<Found>,
    /// The entries that were checked.
    pub board: Board,
    /// The file names of further entries, which were looked up for a `resolves`.
    elsewhere: FxHashSet<String>,
}

/// What one file gave.
#[derive(Default)]
struct Scanned {
    found: Vec<Found>,
    entries: Vec<Entry>,
    /// The entries that can only be judged once the whole board is known.
    undecided: Vec<(Entry, Located)>,
}

impl Scan {
    pub async fn of(context: &Context<'_>, scope: Scope<'_>, leaks: &Leaks) -> Result<Scan> {
        let alone = Surroundings { leaks, now: context.now(), exists: &|_| false };
        let (mut found, mut entries, mut undecided) = (Vec::new(), Vec::new(), Vec::new());
        for scanned in scope.map(|path, content| scan_file(path, content, &alone)).await? {
            found.extend(scanned.found);
            entries.extend(scanned.entries);
            undecided.extend(scanned.undecided);
        }
        if scope.named.is_none() {
            let config = scope.tree.file(layout::CONFIG).await?;
            found.extend(config.iter().flat_map(|read| {
                scan_file(layout::CONFIG, read.as_deref().map_err(Clone::clone), &alone).found
            }));
        }

        let mut scan = Scan { found, board: Board::new(entries), elsewhere: FxHashSet::default() };
        let lacks_any =
            |scan: &Scan| undecided.iter().flat_map(|(entry, _)| &entry.resolves).any(|id| !scan.has(id));
        if lacks_any(&scan) && !matches!(scope.tree, Tree::Commit(..)) {
            scan.elsewhere = context.tree().names().await?;
            for root in context.other_folders().await {
                scan.elsewhere.extend(Tree::Folder(context.folder_at(&root)).names().await?);
            }
            if lacks_any(&scan) {
                scan.elsewhere.extend(context.last_fetched().await.names().await.unwrap_or_default());
            }
        }
        let among_all = Surroundings { exists: &|id| scan.has(id), ..alone };
        let decide = |(entry, note): &(Entry, Located)| -> Vec<Found> {
            among_all
                .problems_of(entry, &note.content)
                .into_iter()
                .map(|problem| note.found(problem))
                .collect()
        };
        let decided: Vec<Found> = undecided.iter().flat_map(decide).collect();
        scan.found.extend(decided);
        Ok(scan)
    }

    fn has(&self, id: &str) -> bool {
        self.board.get(id).is_some() || self.elsewhere.contains(&format!("{id}.md"))
    }
}

fn scan_file(path: &str, content: Content<&[u8]>, alone: &Surroundings) -> Scanned {
    let mut scanned = Scanned::default();
    let whole_file =
        |problems: Vec<Problem>| problems.into_iter().map(|problem| Found::new(path, problem)).collect();
    match content {
        Err(problem) => scanned.found = whole_file(vec![problem]),
        Ok(content) if path == layout::CONFIG => scanned.found = whole_file(Config::parse(content).problems),
        Ok(content) => {
            for note in archive::notes_in(path, content) {
                let parsed = parse_entry_with(note.name(), &note.content, alone.leaks);
                scanned.found.extend(
                    parsed.problems.into_iter().map(|problem| Located::new(path, &note).found(problem)),
                );
                let undecided =
                    parsed.entry.as_ref().filter(|entry| !alone.problems_of(entry, &note.content).is_empty());
                scanned.undecided.extend(undecided.map(|entry| (entry.clone(), Located::new(path, &note))));
                scanned.entries.extend(parsed.entry);
            }
        }
    }
    scanned
}

pub async fn stale_digest(tree: &Tree<'_>, board: &Board) -> Result<Option<Found>> {
    let is_unused = board.entries().is_empty() && tree.file(layout::DIGEST).await?.is_none();
    let is_stale = !is_unused && !tree.has_digest(&board.digest().markdown()).await?;
    let problem = Problem::whole_file(Code::StaleDigest, "the digest is not the one that the entries give");
    Ok(is_stale.then(|| Found::new(layout::DIGEST, problem)))
}
