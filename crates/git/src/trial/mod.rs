//! Trial merges. They write only to a private folder, take none of git's locks, and run none of the user's
//! hooks, filters or merge drivers.

mod heading;
mod history;
mod merge;
mod patch;
mod scratch;
mod snapshot;
mod status;

use std::collections::{BTreeMap, BTreeSet};

use agent_board_host::{Access, Host, Oid, Patience, explain, paths, short_hash};
use serde::Serialize;
use serde::de::DeserializeOwned;

use self::scratch::Scratch;
use crate::fault::Outcome;
use crate::{Case, Cause, Client, Fault, Git, Repo, Transports};

pub use merge::{Conflict, Merging};
pub use patch::{Hunk, Patch};
pub use snapshot::Taken;
pub use status::{Filters, Status, Uncommitted};

const PATIENCE: Patience = Patience::new(60_000, 60_000);
const NETWORK_PATIENCE: Patience = Patience::new(20_000, 60_000);
/// A command line has room for only so many paths.
const PATHS_AT_ONCE: usize = 150;
const NAME_STATUS: [&str; 5] = ["diff-tree", "-r", "--name-status", "--no-renames", "-z"];
const FIRST_WITH_MERGE_TREE: [u32; 2] = [2, 38];
/// Stands in for each of the user's merge drivers. Only the real one could tell a conflict, so this never fails. Where
/// a text merge does not work out, the result still differs from both versions.
const DRIVER: &str = "git merge-file --quiet %A %O %B || (cat %B; echo conflict) >> %A";

pub struct Trials<'a> {
    host: Host<'a>,
    client: &'a Client<'a>,
    repo: &'a Repo,
    /// It uses no network, and reads the objects of the clone, of `folder` and of `scratch`.
    git: Git<'a>,
    /// The same, with the login for the home remote. What it fetches goes into `folder`.
    online: Git<'a>,
    folder: String,
    scratch: Scratch<'a>,
    /// The names of the user's merge drivers.
    drivers: Vec<String>,
    /// `merge.default`, the driver of a file that names none.
    default_driver: Option<String>,
    /// The names of the user's filters.
    filters: BTreeSet<String>,
    /// Whether a partial clone may fetch the files that a comparison needs.
    pub fills_gaps: bool,
}

impl<'a> Trials<'a> {
    /// `folder` keeps fetched objects and answers from one run to the next. What a comparison makes of anyone's files
    /// goes into a folder in `scratch`, and is removed with this value.
    pub async fn open(transports: &Transports<'a>, folder: &str, scratch: &str) -> Outcome<Self> {
        let client = transports.client;
        let host = client.host;
        let repo =
            client.repo.as_ref().ok_or_else(|| Fault::new(Cause::Other, "this is not a git repository"))?;
        let settings = client.usable_settings().await?;
        let fetched = paths::join(folder, "objects");
        let scratch = Scratch::within(host, scratch);
        for objects in [&fetched, &scratch.objects()] {
            let made = host.files.make_folders(objects, Access::Owner);
            made.map_err(|error| Fault::new(Cause::Other, explain(&error).0))?;
        }
        let quoted = |folder: String| format!("\"{}\"", folder.replace('\\', r"\\").replace('"', "\\\""));
        let readable = [paths::join(&repo.common_dir, "objects"), fetched.clone(), scratch.objects()];
        let readable = readable.map(quoted).join(if host.is_windows() { ";" } else { ":" });
        let mut git = (client.git().variable("GIT_OBJECT_DIRECTORY", Some(&fetched)))
            .variable("GIT_ALTERNATE_OBJECT_DIRECTORIES", Some(&readable))
            .variable("GIT_LITERAL_PATHSPECS", Some("1"))
            .setting("merge.conflictStyle", "merge");
        for off in ["core.splitIndex", "core.safecrlf", "merge.renormalize", "fetch.writeCommitGraph"] {
            git = git.setting(off, "false");
        }
        let filters: BTreeSet<String> =
            settings.section("filter").map(|(filter, ..)| filter.to_owned()).collect();
        for filter in &filters {
            for (name, value) in [("clean", ""), ("process", ""), ("required", "false")] {
                git = git.setting(&format!("filter.{filter}.{name}"), value);
            }
        }
        let drivers = settings.section("merge").filter(|(_, name, _)| *name == "driver");
        let drivers: Vec<String> = drivers.map(|(driver, ..)| driver.to_owned()).collect();
        for driver in &drivers {
            git = git.setting(&format!("merge.{driver}.driver"), DRIVER);
        }
        let mut online = transports.logged_in(git.clone()).await?;
        online.patience = NETWORK_PATIENCE;
        git.patience = PATIENCE;
        git.deadline_ms = Some(i64::MAX);
        Ok(Trials {
            host,
            client,
            repo,
            git: git.offline(),
            online,
            folder: folder.to_owned(),
            scratch,
            drivers,
            default_driver: settings.get("merge.default").map(str::to_owned),
            filters,
            fills_gaps: false,
        })
    }

    /// From then on each step that compares fails with [`Case::OUT_OF_TIME`].
    pub fn set_deadline(&mut self, deadline_ms: i64) {
        self.git.deadline_ms = Some(deadline_ms);
    }

    /// The same failure, for a step that starts no git.
    pub fn check_deadline(&self) -> Outcome {
        self.git.time_left_ms().map(drop)
    }

    /// Fails where git is too old for a merge. All else here works without one.
    pub async fn check_version(&self) -> Outcome {
        if self.client.is_at_least(FIRST_WITH_MERGE_TREE).await? {
            return Ok(());
        }
        Err(Fault::of(Case::NO_TRIAL_MERGE, self.client.version().await?))
    }

    /// The answer to a question whose answer never changes. It must hold nothing of anyone's uncommitted files.
    pub async fn remember<T: Serialize + DeserializeOwned, E>(
        &self,
        question: &str,
        work: impl Future<Output = Result<T, E>>,
    ) -> Result<T, E> {
        let file = format!("{}/answers/{}", self.folder, short_hash(question));
        match self.host.read_json(&file) {
            Some(answer) => Ok(answer),
            None => work.await.inspect(|answer| self.host.cache_json(&file, answer)),
        }
    }

    /// Git for a step that reads trees and files.
    pub fn comparing(&self) -> Git<'a> {
        if !self.fills_gaps || !self.repo.is_partial() {
            return self.git.clone();
        }
        let mut git = self.online.clone();
        git.deadline_ms = self.git.deadline_ms;
        git
    }

    /// The same git for a step that makes objects.
    fn writing(&self, git: Git<'a>) -> Git<'a> {
        git.variable("GIT_OBJECT_DIRECTORY", Some(&self.scratch.objects())).setting("core.fsync", "none")
    }

    /// Gives the names that git prints with `-z`.
    async fn names(&self, arguments: &[&str]) -> Outcome<Vec<String>> {
        Ok(split(&self.comparing().read(arguments, b"").await?))
    }

    pub async fn has(&self, commit: Oid) -> bool {
        let commit = commit.to_string();
        self.remember(&format!("has {commit}"), self.git.read_line(&["cat-file", "-e", &commit]))
            .await
            .is_ok()
    }

    /// Those of the branches that a remote has, with their tips.
    pub async fn tips(&self, remote: &str, branches: &[String]) -> Outcome<Vec<(String, Oid)>> {
        let mut arguments = vec!["--heads", "--", remote];
        arguments.extend(branches.iter().map(String::as_str));
        let as_branch =
            |(name, tip): (String, Oid)| Some((name.strip_prefix("refs/heads/")?.to_owned(), tip));
        Ok(self.online.remote_refs(&arguments).await?.into_iter().filter_map(as_branch).collect())
    }

    /// Brings the objects of branches, and moves no ref.
    pub async fn fetch(&self, remote: &str, branches: &[&str]) -> Outcome {
        let refs: Vec<String> = branches.iter().map(|name| format!("refs/heads/{name}")).collect();
        self.online.fetch_objects(remote, &refs).await
    }

    /// The same for a commit that may be on no branch any more. Most hosts still have it.
    pub async fn fetch_commit(&self, remote: &str, commit: Oid) -> Outcome {
        self.online.fetch_objects(remote, &[commit.to_string()]).await
    }

    /// Each path that differs, with git's letter for how: `A`, `D`, `M` or `T`.
    pub async fn changes(&self, from: Oid, to: Oid) -> Outcome<Vec<(String, char)>> {
        if from == to {
            return Ok(Vec::new());
        }
        let (from, to) = (from.to_string(), to.to_string());
        let arguments = [&NAME_STATUS[..], &[&from, &to]].concat();
        let listed = self.remember(&format!("changes {from} {to}"), self.names(&arguments)).await?;
        Ok(listed
            .as_chunks()
            .0
            .iter()
            .filter_map(|[how, path]| Some((path.clone(), how.chars().next()?)))
            .collect())
    }

    /// The same for each of these pairs of commits, in one run of git.
    pub async fn changes_of_each(&self, ranges: &[[Oid; 2]]) -> Outcome<Vec<Vec<(String, char)>>> {
        if ranges.iter().all(|[from, to]| from == to) {
            return Ok(vec![Vec::new(); ranges.len()]);
        }
        let input: String = ranges.iter().map(|[from, to]| format!("{to} {from}\n")).collect();
        let arguments = [&NAME_STATUS[..], &["--always", "--stdin"]].concat();
        let mut listed =
            split(&self.comparing().read(&arguments, input.as_bytes()).await?).into_iter().peekable();
        let mut all = Vec::new();
        // Each list starts with a commit's hash, which is longer than a letter.
        while listed.next().is_some() {
            let next_change = || {
                let how = listed.next_if(|word| word.len() == 1)?.chars().next()?;
                Some((listed.next()?, how))
            };
            all.push(std::iter::from_fn(next_change).collect());
        }
        if all.len() != ranges.len() {
            return Err(Fault::new(Cause::Other, "git has not compared each commit"));
        }
        Ok(all)
    }
}

/// The value that `.gitattributes` gives each of these paths for one attribute, where it says anything.
async fn attribute(git: &Git<'_>, name: &str, paths: &[&str]) -> Outcome<BTreeMap<String, String>> {
    if paths.is_empty() {
        return Ok(BTreeMap::new());
    }
    let input = paths.join("\0") + "\0";
    let listed = split(&git.read(&["check-attr", "-z", "--stdin", name], input.as_bytes()).await?);
    let given = listed.as_chunks().0.iter().filter(|[_, _, value]| value != "unspecified");
    Ok(given.map(|[path, _, value]| (path.clone(), value.clone())).collect())
}

fn split(output: &[u8]) -> Vec<String> {
    String::from_utf8_lossy(output).split_terminator('\0').map(String::from).collect()
}
