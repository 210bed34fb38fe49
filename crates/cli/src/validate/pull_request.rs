//! A pull request's change: everything from the merge base to the working tree.

use agent_board_core::change::Surroundings;
use agent_board_core::config::Config;
use agent_board_core::{Class, Code, Leaks, Problem, archive, layout, text};
use agent_board_git::{Git, ObjectStore};
use agent_board_host::{Error, ErrorKind, Oid, Result, paths};
use agent_board_index::Tree;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Found, Located, Scan};
use crate::context::Context;

pub struct PullRequest<'a> {
    store: ObjectStore<'a>,
    merge_base: Oid,
    target: Oid,
    /// The paths under `board/` that may differ from the merge base, and the digest if it may.
    pub touched: FxHashSet<String>,
    /// The base's, so that a change cannot excuse itself.
    pub leaks: Leaks,
}

impl<'a> PullRequest<'a> {
    pub async fn find(context: &'a Context<'a>, revision: &str) -> Result<Self> {
        if context.repo().is_none() {
            return Err(Error::usage(
                "--pr-base needs a git repository",
                "run it in a clone, or without --pr-base",
            ));
        }
        let (git, store) = (context.git.git().offline(), context.git.objects());
        let base = commit_of(&git, revision).await?;
        let merge_base = merge_base(context, &store, base, commit_of(&git, "HEAD").await?).await?;
        let config = Tree::Commit(store.clone(), base).bytes(layout::CONFIG).await?;

        // Plumbing, which leaves git's index alone. It also lists a file whose time alone has changed.
        let (from, within) = (merge_base.to_string(), ["--", layout::BOARD, layout::DIGEST]);
        let mut listing = git
            .read(&[&["diff-index", "-z", "--name-only", "--no-renames", &from], &within[..]].concat(), b"")
            .await?;
        listing.extend(
            git.read(&[&["ls-files", "-z", "--others", "--exclude-standard"], &within[..]].concat(), b"")
                .await?,
        );
        let touched = String::from_utf8_lossy(&listing).split_terminator('\0').map(String::from).collect();
        Ok(PullRequest {
            store,
            merge_base,
            target: base,
            touched,
            leaks: Config::parse(&config.unwrap_or_default()).leaks,
        })
    }

    /// The board at the merge base.
    pub fn base(&self) -> Tree<'a> {
        Tree::Commit(self.store.clone(), self.merge_base)
    }

    /// The board at the commit that the change would be merged into.
    pub fn target(&self) -> Tree<'a> {
        Tree::Commit(self.store.clone(), self.target)
    }

    /// Turns a scan of the checkout into the verdict on this change.
    pub async fn check(&self, context: &Context<'_>, scan: &mut Scan) -> Result {
        let after = self.notes_in_checkout(context);
        let names_after: FxHashSet<&str> = after.iter().map(|note| note.name.as_str()).collect();
        let before = self.notes_at_base(&names_after).await?;
        // A `resolves` that dangles now may have been sound at the base, and must not excuse an edit.
        let names_before = if before.is_empty() { FxHashSet::default() } else { self.base().names().await? };
        let at_base = Surroundings {
            leaks: &self.leaks,
            now: context.now(),
            exists: &|id| names_before.contains(&format!("{id}.md")) || scan.has(id),
        };
        let at_head = Surroundings { exists: &|id| scan.has(id), ..at_base };

        let (mut found, mut added, mut altered) = (Vec::new(), FxHashSet::default(), FxHashSet::default());
        for note in &after {
            match before.get(&note.name) {
                None => {
                    added.insert((note.path.as_str(), note.name.as_str()));
                    found.extend(
                        at_head
                            .added(&note.name, &note.content)
                            .into_iter()
                            .map(|problem| note.found(problem)),
                    );
                }
                Some(landed) if is_same_text(&landed.content, &note.content) => {}
                Some(landed) => {
                    altered.insert(note.name.as_str());
                    // A copy that a stale branch brings back loses to the redacted one.
                    let is_older_copy = landed.path != note.path
                        && !self.touched.contains(&landed.path)
                        && at_base.edit_problem(&note.name, &note.content, Some(&landed.content)).is_none();
                    let problem = at_base.edit_problem(&note.name, &landed.content, Some(&note.content));
                    found.extend(problem.filter(|_| !is_older_copy).map(|problem| note.found(problem)));
                }
            }
        }
        for landed in before.values().filter(|landed| !names_after.contains(landed.name.as_str())) {
            let kept = scan.board.get(landed.name.trim_end_matches(".md")).map(|entry| entry.render());
            let problem =
                at_base.edit_problem(&landed.name, &landed.content, kept.as_deref().map(str::as_bytes));
            found.extend(problem.map(|problem| landed.found(problem)));
        }
        found.extend(self.changed_digest(context).await?);

        scan.found.retain(|old| {
            !added.contains(&(old.path.as_str(), old.name.as_str()))
                && (old.problem.class != Class::Format || altered.contains(old.name.as_str()))
        });
        scan.found.extend(found);
        Ok(())
    }

    fn notes_in_checkout(&self, context: &Context) -> Vec<Located> {
        let is_note_file = |path: &&String| matches!(paths::parent(&format!("/{path}")), Some(folder) if [layout::ENTRIES, layout::ARCHIVE].contains(&&folder[1..]));
        let read = |path: &String| Some(notes(path, &context.checkout().file(path)?.ok()?));
        self.touched.iter().filter(is_note_file).filter_map(read).flatten().collect()
    }

    /// The notes of the touched files, and any other copy with one of these names.
    async fn notes_at_base(&self, names: &FxHashSet<&str>) -> Result<FxHashMap<String, Located>> {
        let base = self.base();
        let mut listed = base.notes().await?;
        listed.retain(|listed| {
            self.touched.contains(&listed.path)
                || names.contains(layout::file_name(&listed.path))
                || (layout::is_archived(&listed.path) && !names.is_empty())
        });
        let mut found = FxHashMap::default();
        for (listed, content) in listed.iter().zip(base.read(&listed).await?) {
            for note in notes(&listed.path, &content.unwrap_or_default()) {
                if self.touched.contains(&note.path) || names.contains(note.name.as_str()) {
                    found.entry(note.name.clone()).or_insert(note);
                }
            }
        }
        Ok(found)
    }

    async fn changed_digest(&self, context: &Context<'_>) -> Result<Option<Found>> {
        if !self.touched.contains(layout::DIGEST) {
            return Ok(None);
        }
        let is_same = match (self.base().file(layout::DIGEST).await?, context.checkout().file(layout::DIGEST))
        {
            (Some(Ok(before)), Some(Ok(after))) => is_same_text(&before, &after),
            (before, after) => before == after,
        };
        let problem = Problem::whole_file(Code::GeneratedChanged, "this change alters a generated file");
        Ok((!is_same).then(|| Found::new(layout::DIGEST, problem)))
    }
}

fn notes(path: &str, content: &[u8]) -> Vec<Located> {
    archive::notes_in(path, content).iter().map(|note| Located::new(path, note)).collect()
}

fn is_same_text(before: &[u8], after: &[u8]) -> bool {
    before == after
        || text::decode(before).is_ok_and(|before| text::decode(after).is_ok_and(|after| before == after))
}

async fn commit_of(git: &Git<'_>, revision: &str) -> Result<Oid> {
    let hint = "fetch it with enough history: `git fetch origin BRANCH`, with --unshallow in a shallow clone (in GitHub Actions, fetch-depth: 0)";
    let missing =
        || Error::failed(ErrorKind::NoBase, format!("this clone has no commit called {revision}"), hint);
    git.commit_of(revision).await?.ok_or_else(missing)
}

async fn merge_base(context: &Context<'_>, store: &ObjectStore<'_>, base: Oid, head: Oid) -> Result<Oid> {
    // A shallow clone hides a commit's parents from git, but the commit still names them.
    if store.commit_field(head, "parent").await?.contains(&base) {
        return Ok(base);
    }
    let (git, ends) = (context.git.git().offline(), [base.to_string(), head.to_string()]);
    let found =
        git.read_line(&["merge-base", &ends[0], &ends[1]]).await.ok().and_then(|line| Oid::parse(&line));
    let cut =
        context.repo().and_then(|repo| context.host.read_text(&paths::join(&repo.common_dir, "shallow")));
    let too_shallow = || {
        let hint = "run `git fetch --unshallow origin` (in GitHub Actions, check out with fetch-depth: 0)";
        Error::failed(ErrorKind::Shallow, "the history is too shallow to tell what this change is", hint)
    };
    match (found, cut) {
        // A better merge base could lie behind a cut on the way to this one.
        (Some(found), Some(cut)) if found != base && found != head => {
            let between = git.read_line(&["rev-list", &ends[0], &ends[1], &format!("^{found}")]).await?;
            if between.lines().any(|commit| cut.contains(commit)) { Err(too_shallow()) } else { Ok(found) }
        }
        (Some(found), _) => Ok(found),
        (None, Some(_)) => Err(too_shallow()),
        (None, None) => Err(Error::failed(
            ErrorKind::NoBase,
            "HEAD and the base have no commit in common",
            "name the branch that this one merges into",
        )),
    }
}
