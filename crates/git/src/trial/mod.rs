//! Trial merges. They write only to a private folder, take none of git's locks, and run none of the user's
//! hooks, filters or merge drivers.

mod merge;
mod snapshot;
mod status;

use agent_board_host::{Access, Host, Oid, Patience, explain, paths, short_hash};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::fault::Outcome;
use crate::{Case, Cause, Client, Fault, Git, Repo, Transports};

pub use merge::Conflict;
pub use snapshot::Snapshot;
pub use status::Status;

const PATIENCE: Patience = Patience::new(20_000, 60_000);
const FIRST_WITH_MERGE_TREE: [u32; 2] = [2, 38];

pub struct Trials<'a> {
    host: Host<'a>,
    client: &'a Client<'a>,
    repo: &'a Repo,
    /// It reads the clone's objects, and writes its own into `folder`.
    git: Git<'a>,
    /// The same, with the login for the home remote.
    online: Git<'a>,
    folder: String,
    has_drivers: bool,
    /// Whether a partial clone may fetch the files that a comparison needs.
    pub fills_gaps: bool,
}

impl<'a> Trials<'a> {
    /// `folder` keeps objects and answers from one run to the next.
    pub async fn open(transports: &Transports<'a>, folder: &str) -> Outcome<Self> {
        let client = transports.client;
        let (host, objects) = (client.host, paths::join(folder, "objects"));
        let repo =
            client.repo.as_ref().ok_or_else(|| Fault::new(Cause::Other, "this is not a git repository"))?;
        let settings = client.usable_settings().await?;
        host.files
            .make_folders(&objects, Access::Owner)
            .map_err(|error| Fault::new(Cause::Other, explain(&error).0))?;
        let own = paths::join(&repo.common_dir, "objects").replace('\\', r"\\").replace('"', "\\\"");
        let mut git = (client.git().variable("GIT_OBJECT_DIRECTORY", Some(&objects)))
            .variable("GIT_ALTERNATE_OBJECT_DIRECTORIES", Some(&format!("\"{own}\"")))
            .variable("GIT_LITERAL_PATHSPECS", Some("1"))
            .setting("merge.conflictStyle", "merge");
        git.patience = PATIENCE;
        for off in ["core.splitIndex", "core.safecrlf", "merge.renormalize", "fetch.writeCommitGraph"] {
            git = git.setting(off, "false");
        }
        for (filter, ..) in settings.section("filter") {
            for (name, value) in [("clean", ""), ("process", ""), ("required", "false")] {
                git = git.setting(&format!("filter.{filter}.{name}"), value);
            }
        }
        let mut has_drivers = false;
        for (driver, ..) in settings.section("merge").filter(|(_, name, _)| *name == "driver") {
            git = git.setting(&format!("merge.{driver}.driver"), "git merge-file --quiet %A %O %B");
            has_drivers = true;
        }
        let online = transports.logged_in(git.clone()).await?;
        Ok(Trials {
            host,
            client,
            repo,
            git,
            online,
            folder: folder.to_owned(),
            has_drivers,
            fills_gaps: false,
        })
    }

    /// Fails where git is too old for a merge. All else here works without one.
    pub async fn check_version(&self) -> Outcome {
        let ask = async {
            let version = self.git.read_line(&["version"]).await?;
            let numbers: Vec<u32> = version.split([' ', '.']).filter_map(|part| part.parse().ok()).collect();
            if numbers[..] < FIRST_WITH_MERGE_TREE[..] {
                return Err(Fault::of(Case::NO_TRIAL_MERGE, version));
            }
            Ok(())
        };
        self.remember("version", ask).await
    }

    /// The answer to a question whose answer never changes.
    async fn remember<T: Serialize + DeserializeOwned>(
        &self,
        question: &str,
        work: impl Future<Output = Outcome<T>>,
    ) -> Outcome<T> {
        let file = format!("{}/answers/{}", self.folder, short_hash(question));
        match self.host.read_json(&file) {
            Some(answer) => Ok(answer),
            None => work.await.inspect(|answer| self.host.cache_json(&file, answer)),
        }
    }

    /// Git for a step that reads trees and files.
    fn comparing(&self) -> Git<'a> {
        if self.fills_gaps { self.online.clone() } else { self.git.clone().offline() }
    }

    /// Gives the names that git prints with `-z`.
    async fn names(&self, arguments: &[&str]) -> Outcome<Vec<String>> {
        Ok(split(&self.comparing().read(arguments, b"").await?))
    }

    pub async fn has(&self, commit: Oid) -> bool {
        let commit = commit.to_string();
        let git = self.git.clone().offline();
        self.remember(&format!("has {commit}"), git.read_line(&["cat-file", "-e", &commit])).await.is_ok()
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

    /// Whether a ref of the clone has ever had this commit, by its reflog. It may have been rebased since.
    pub async fn was_on(&self, name: &str, commit: Oid) -> bool {
        let git = self.git.clone().offline();
        let earlier = git.commits(&["--walk-reflogs", name, "--"]).await.unwrap_or_default();
        let excluded: String = earlier.iter().map(|tip| format!("^{tip}\n")).collect();
        let arguments = ["rev-list", "-1", &commit.to_string(), &format!("^{name}"), "--stdin"];
        git.read(&arguments, excluded.as_bytes()).await.is_ok_and(|new| new.is_empty())
    }

    /// Where two histories part. Criss-cross merges give several commits.
    pub async fn merge_bases(&self, a: Oid, b: Oid) -> Outcome<Vec<Oid>> {
        if a == b {
            return Ok(vec![a]);
        }
        let (a, b) = (a.to_string(), b.to_string());
        let ask = async {
            let found = self.git.clone().offline().run(&["merge-base", "--all", &a, &b], b"").await?;
            let bases: Vec<Oid> =
                String::from_utf8_lossy(&found.stdout).lines().filter_map(Oid::parse).collect();
            let none = || Fault::new(Cause::Other, "this clone has no history that they share");
            Some(bases).filter(|bases| !bases.is_empty()).ok_or_else(none)
        };
        self.remember(&format!("bases {a} {b}"), ask).await
    }

    /// Whether `older` is `newer` or comes before it.
    pub async fn is_ancestor(&self, older: Oid, newer: Oid) -> bool {
        self.merge_bases(older, newer).await.is_ok_and(|bases| bases == [older])
    }

    /// Each path that differs, with git's letter for how: `A`, `D`, `M` or `T`.
    pub async fn changes(&self, from: Oid, to: Oid) -> Outcome<Vec<(String, char)>> {
        if from == to {
            return Ok(Vec::new());
        }
        let (from, to) = (from.to_string(), to.to_string());
        let arguments = ["diff-tree", "-r", "--name-status", "--no-renames", "-z", &from, &to];
        let listed = self.remember(&format!("changes {from} {to}"), self.names(&arguments)).await?;
        Ok(listed
            .as_chunks()
            .0
            .iter()
            .filter_map(|[how, path]| Some((path.clone(), how.chars().next()?)))
            .collect())
    }

    /// The commits after `base` and up to `tip` that touch any of these paths, oldest first.
    pub async fn commits_touching(&self, base: Oid, tip: Oid, paths: &[&str]) -> Outcome<Vec<Oid>> {
        let range = format!("{base}..{tip}");
        self.comparing().commits(&[&["--reverse", &range, "--"], paths].concat()).await
    }
}

fn split(output: &[u8]) -> Vec<String> {
    String::from_utf8_lossy(output).split_terminator('\0').map(String::from).collect()
}
