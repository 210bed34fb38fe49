//! Questions about revisions, and about what the clone has checked out.

use std::collections::{BTreeSet, VecDeque};

use agent_board_core::limits::INPUT_BYTES;
use agent_board_host::Oid;

use crate::fault::Outcome;
use crate::{Cause, Client, Git, ObjectStore, Repo, Settings};

/// Without the `git` program, commits are read one by one.
const MOST_WALKED: usize = 20_000;

impl Git<'_> {
    /// The commit that a person means by a hash, a branch or another revision, if there is one.
    pub async fn commit_of(&self, revision: &str) -> Outcome<Option<Oid>> {
        let commit = format!("{revision}^{{commit}}");
        match self.read_line(&["rev-parse", "--quiet", "--verify", "--end-of-options", &commit]).await {
            Err(fault) if fault.cause == Cause::NoGit => Err(fault),
            found => Ok(found.ok().and_then(|hash| Oid::parse(&hash))),
        }
    }

    /// Fails unless `older` is `newer` or comes before it.
    pub async fn check_ancestor(&self, older: Oid, newer: Oid) -> Outcome {
        self.read_line(&["merge-base", "--is-ancestor", &older.to_string(), &newer.to_string()])
            .await
            .map(drop)
    }

    /// Brings the objects of a remote's refs or commits, and moves no ref.
    pub(crate) async fn fetch_objects(&self, remote: &str, wanted: &[String]) -> Outcome {
        let mut arguments = vec!["fetch", "--progress", "--no-tags", "--no-prune", "--no-recurse-submodules"];
        arguments.extend(["--no-write-fetch-head", "--refmap=", "--", remote]);
        arguments.extend(wanted.iter().map(String::as_str));
        self.read(&arguments, b"").await.map(drop)
    }

    /// The refs that `git ls-remote` gives for these arguments, by their whole names.
    pub(crate) async fn remote_refs(&self, arguments: &[&str]) -> Outcome<Vec<(String, Oid)>> {
        let listing = self.read_line(&[&["ls-remote"], arguments].concat()).await?;
        let listed = listing.lines().filter_map(|line| line.split_once('\t'));
        Ok(listed.filter_map(|(commit, name)| Some((name.to_owned(), Oid::parse(commit)?))).collect())
    }

    /// The commits that `git rev-list` gives for these arguments.
    pub async fn commits(&self, arguments: &[&str]) -> Outcome<Vec<Oid>> {
        let listed = self.read_line(&[&["rev-list"], arguments].concat()).await?;
        Ok(listed.lines().filter_map(Oid::parse).collect())
    }

    pub async fn is_shallow(&self) -> Outcome<bool> {
        Ok(self.read_line(&["rev-parse", "--is-shallow-repository"]).await? == "true")
    }
}

impl Client<'_> {
    /// Asks git for what reading the clone's files could not settle: settings that an `includeIf` may
    /// add, a remote that the user's own settings may define, and refs in a reftable.
    pub async fn ask_where_unsure(&mut self) {
        let Some(repo) = &self.repo else { return };
        let is_conditional = repo.settings.section("includeif").next().is_some()
            || (repo.settings.remote_url("origin").is_none() && self.may_inherit_remotes());
        let has_reftable = repo.has_reftable();
        let settings = if is_conditional { self.settings().await.ok().flatten().cloned() } else { None };
        let refs = if has_reftable { self.list_refs(repo).await.ok() } else { None };
        let Some(repo) = &mut self.repo else { return };
        refs.inspect(|refs| repo.set_refs(self.host, refs));
        if let Some(settings) = settings {
            repo.settings = settings;
        }
    }

    /// Starting git only to learn that a clone has no remote would double the time of a search.
    fn may_inherit_remotes(&self) -> bool {
        let files = Settings::user_files(self.host);
        let mut texts =
            files.iter().filter_map(|file| self.host.read_text(file)).map(|text| text.to_lowercase());
        ["GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "GIT_CONFIG_COUNT"]
            .iter()
            .any(|name| self.host.variable(name).is_some())
            || texts.any(|text| text.contains("[include") || text.contains("[remote"))
    }

    async fn list_refs(&self, repo: &Repo) -> Outcome<String> {
        let format = "--format=%(refname) %(objectname) %(symref)";
        let refs = self
            .git()
            .read_line(&["for-each-ref", format, "refs/heads", "refs/remotes", "refs/agent-board"])
            .await?;
        Ok(format!(
            "{refs}\nHEAD - {}",
            self.git().in_worktree(repo).read_line(&["symbolic-ref", "HEAD"]).await.unwrap_or_default()
        ))
    }

    /// The branch that is checked out. `None` on a detached head.
    pub fn branch(&self) -> Option<String> {
        self.repo.as_ref()?.branch(self.host)
    }

    /// The commit of a ref, given by its whole name.
    pub fn reference(&self, name: &str) -> Option<Oid> {
        self.repo.as_ref()?.reference(self.host, name).map(|(commit, _)| commit)
    }

    /// Whether git tracks a file of the working tree. Where that cannot be told, the answer is yes.
    pub async fn may_track(&self, path: &str) -> bool {
        let Some(repo) = &self.repo else { return false };
        if let Some(is_listed) = repo.index_lists(self.host, path) {
            return is_listed;
        }
        let git = self.git().in_worktree(repo).offline();
        !git.read_line(&["ls-files", "--", path]).await.is_ok_and(|listed| listed.is_empty())
    }

    /// The tracked files that match these patterns of git's, or none where git cannot tell.
    pub async fn tracked(&self, patterns: &[&str]) -> Vec<String> {
        let arguments = [&["ls-files", "-z", "--"], patterns].concat();
        let listed = self.git().offline().read_line(&arguments).await.unwrap_or_default();
        listed.split_terminator('\0').map(String::from).collect()
    }

    /// Those of these files that a sparse checkout tracks and leaves out, with their content.
    pub async fn left_out(&self, paths: &[&str]) -> Outcome<Vec<(String, Vec<u8>)>> {
        if !self.repo.as_ref().is_some_and(Repo::is_sparse) {
            return Ok(Vec::new());
        }
        let listed = self.git().read_line(&[&["ls-files", "-t", "--"], paths].concat()).await?;
        let mut files = Vec::new();
        for path in listed.lines().filter_map(|line| line.strip_prefix("S ")) {
            let content = self.git().read(&["cat-file", "blob", &format!(":{path}")], b"").await?;
            files.push((path.to_owned(), content));
        }
        Ok(files)
    }
}

impl ObjectStore<'_> {
    /// Whether `commit` is `tip` or before it. `None` where the store has too little history to tell.
    pub async fn reaches(&self, tip: Oid, commit: Oid) -> Option<bool> {
        if let Ok(git) = self.git().await.map(Git::offline) {
            match git.check_ancestor(commit, tip).await {
                Ok(()) => return Some(true),
                Err(fault) if fault.cause == Cause::NoGit => {}
                Err(_) => {
                    let is_shallow = git.is_shallow().await.ok()?;
                    return (!is_shallow && self.has(tip).await).then_some(false);
                }
            }
        }
        let (mut waiting, mut seen, mut is_whole) = (VecDeque::from([tip]), BTreeSet::new(), true);
        while let Some(next) = waiting.pop_front() {
            if next == commit || seen.len() > MOST_WALKED {
                return (next == commit).then_some(true);
            }
            let Ok(read) = self.read(&[next], INPUT_BYTES).await else {
                is_whole = false;
                continue;
            };
            let text = String::from_utf8_lossy(&read[0]);
            let header = text.lines().take_while(|line| !line.is_empty());
            let parents = header.filter_map(|line| line.strip_prefix("parent "));
            waiting.extend(parents.filter(|parent| seen.insert(parent.to_string())).filter_map(Oid::parse));
        }
        is_whole.then_some(false)
    }
}
