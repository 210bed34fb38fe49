//! Running the `git` program: in the C locale, with no prompts and none of the user's hooks.

use std::cell::OnceCell;
use std::io::ErrorKind;

use agent_board_host::{Finished, Host, Oid, Patience, Project, Spawn, explain};

use crate::fault::Outcome;
use crate::{Case, Cause, Fault, Repo, Settings};

/// Hooks set these, and they would turn git on the wrong repository or index.
const INHERITED_FROM_HOOKS: &[&str] = &[
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_COMMON_DIR",
    "GIT_PREFIX",
    "GIT_NAMESPACE",
    "GIT_OBJECT_DIRECTORY",
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_QUARANTINE_PATH",
];
/// Traces print headers, and would end up in our messages.
const TRACES: &[&str] = &["GIT_TRACE", "GIT_TRACE_CURL", "GIT_CURL_VERBOSE", "GIT_TRACE_PACKET"];

const QUIET_VARIABLES: &[(&str, &str)] = &[
    ("LC_ALL", "C"),
    ("GIT_TERMINAL_PROMPT", "0"),
    ("GIT_ASKPASS", ""),
    ("SSH_ASKPASS_REQUIRE", "never"),
    ("GCM_INTERACTIVE", "never"),
    ("GIT_OPTIONAL_LOCKS", "0"),
    ("GIT_NO_REPLACE_OBJECTS", "1"),
];

const QUIET_SETTINGS: &[(&str, &str)] = &[
    ("core.hooksPath", "/dev/null"),
    ("core.fsmonitor", "false"),
    ("gc.auto", "0"),
    ("maintenance.auto", "false"),
    // Or a power cut could leave an empty ref or object of ours, which breaks the user's own `git fetch`.
    ("core.fsync", "objects,reference"),
];

/// These use the network or can start a hook, so they must not run where git would ignore our settings.
const GUARDED_COMMANDS: &[&str] = &[
    "branch",
    "checkout",
    "commit",
    "credential",
    "fetch",
    "ls-remote",
    "merge",
    "push",
    "read-tree",
    "rebase",
    "reset",
    "update-index",
    "update-ref",
    "worktree",
];
const NO_LAZY_FETCH: &str = "GIT_NO_LAZY_FETCH";
/// Git before 2.31 takes no settings from the environment, and so does not list this one.
const MARK: &str = "agentboard.marked";
/// Git lists this for every repository that it agrees to work in.
const FORMAT: &str = "core.repositoryformatversion";

/// The folder that a command works on, and the clone there.
pub struct Client<'a> {
    pub host: Host<'a>,
    /// The top of the working tree, or outside git the folder that holds the board.
    pub root: String,
    pub repo: Option<Repo>,
    settings: OnceCell<Option<Settings>>,
    version: OnceCell<String>,
}

impl<'a> Client<'a> {
    pub fn new(host: Host<'a>, root: String, repo: Option<Repo>) -> Self {
        Client { host, root, repo, settings: OnceCell::new(), version: OnceCell::new() }
    }

    /// The clone or worktree whose top this is.
    pub fn at(host: Host<'a>, root: &str) -> Self {
        Client::new(host, root.to_owned(), Repo::discover(host, root, false))
    }

    /// Git in the user's clone.
    pub fn git(&self) -> Git<'_> {
        QUIET_SETTINGS.iter().fold(Git::plain(self), |git, (key, value)| git.setting(key, value))
    }

    /// Git as the user would run it, hooks and all. Only `merge` and `run --next` do so.
    pub(crate) fn git_with_hooks(&self) -> Git<'_> {
        let mut git = Git { runs_hooks: true, ..Git::plain(self) };
        // A hook needs the user's locale. This alone keeps git's own words in English.
        git.variables.retain(|(name, _)| name != "LC_ALL");
        git.variable("LANGUAGE", Some("en"))
    }

    /// What `git version` prints.
    pub(crate) async fn version(&self) -> Outcome<&str> {
        if let Some(version) = self.version.get() {
            return Ok(version);
        }
        let version = self.git().read_line(&["version"]).await?;
        Ok(self.version.get_or_init(|| version))
    }

    /// Whether git has this major and minor version, or a later one.
    pub(crate) async fn is_at_least(&self, least: [u32; 2]) -> Outcome<bool> {
        let numbers = self.version().await?.split([' ', '.']).filter_map(|part| part.parse::<u32>().ok());
        Ok(numbers.ge(least))
    }

    /// Every setting in force in the clone, or `None` where there is no `git` to ask.
    pub async fn settings(&self) -> Outcome<Option<&Settings>> {
        if self.settings.get().is_none() {
            let listed = match Git::plain(self).setting(MARK, "true").list_settings().await {
                Err(fault) if fault.cause == Cause::NoGit => None,
                listed => Some(listed?),
            };
            let _ = self.settings.set(listed);
        }
        Ok(self.settings.get().and_then(Option::as_ref))
    }

    /// The same, but it fails unless git can work here.
    pub(crate) async fn usable_settings(&self) -> Outcome<&Settings> {
        let settings = self.settings().await?.ok_or_else(|| Fault::new(Cause::NoGit, ""))?;
        if !settings.is_on(MARK) {
            return Err(Fault::of(Case::OLD_GIT, self.version().await?));
        }
        if self.repo.is_some() && settings.get(FORMAT).is_none() {
            self.git().read_line(&["rev-parse", "--git-dir"]).await?;
        }
        Ok(settings)
    }
}

/// How to run git. Settings travel in the environment, where other users cannot read them.
#[derive(Clone)]
pub struct Git<'a> {
    client: &'a Client<'a>,
    folder: String,
    variables: Vec<(String, Option<String>)>,
    settings: Vec<(String, String)>,
    runs_hooks: bool,
    pub patience: Patience,
    pub output_limit: u32,
    /// When local work must have ended, all its commands together.
    pub(crate) deadline_ms: Option<i64>,
}

impl<'a> Git<'a> {
    /// Git in the user's clone, with the user's settings untouched.
    fn plain(client: &'a Client<'a>) -> Self {
        let cleared = INHERITED_FROM_HOOKS.iter().chain(TRACES).map(|name| (name.to_string(), None));
        let variables = cleared
            .chain(QUIET_VARIABLES.iter().map(|(name, value)| (name.to_string(), Some(value.to_string()))));
        let (patience, output_limit) = (Patience::ENDLESS, u32::MAX);
        let git = Git {
            client,
            folder: client.root.clone(),
            variables: variables.collect(),
            settings: Vec::new(),
            runs_hooks: false,
            patience,
            output_limit,
            deadline_ms: None,
        };
        if let Some(Project { root, git: Some(folders) }) = client.host.project {
            // Left to find its folders, git would follow files that an agent can write.
            return Git { folder: root.clone(), ..git }
                .variable("GIT_DIR", Some(&folders.own))
                .variable("GIT_COMMON_DIR", Some(&folders.common))
                .variable("GIT_WORK_TREE", Some(root));
        }
        match client.repo.as_ref().filter(|repo| repo.is_from_environment) {
            Some(repo) => {
                git.variable("GIT_DIR", Some(&repo.git_dir)).variable("GIT_WORK_TREE", Some(&repo.root))
            }
            None => git,
        }
    }

    /// The same, on another repository.
    pub fn at(self, git_dir: &str) -> Self {
        self.variable("GIT_DIR", Some(git_dir))
            .variable("GIT_COMMON_DIR", None)
            .variable("GIT_WORK_TREE", None)
    }

    /// The same, on a worktree of the clone. Git then reads that worktree's own settings too.
    pub(crate) fn in_worktree(self, repo: &Repo) -> Self {
        if self.client.host.project.is_some() {
            return self.on_files(&repo.root, &repo.git_dir);
        }
        if repo.root == self.folder {
            return self;
        }
        Git { folder: repo.root.clone(), ..self }.variable("GIT_DIR", None).variable("GIT_WORK_TREE", None)
    }

    /// The same, on this working tree and with this folder for its `HEAD`.
    pub(crate) fn on_files(self, root: &str, git_dir: &str) -> Self {
        Git { folder: root.to_owned(), ..self }
            .variable("GIT_DIR", Some(git_dir))
            .variable("GIT_WORK_TREE", Some(root))
    }

    /// The same with no working tree, started in a folder of ours.
    pub(crate) fn in_scratch(self, folder: &str, repo: &Repo) -> Self {
        let git_dir = self
            .client
            .host
            .project
            .and_then(|project| project.git.as_ref())
            .map_or(&repo.git_dir, |git| &git.own);
        Git { folder: folder.to_owned(), ..self }
            .variable("GIT_DIR", Some(git_dir))
            .variable("GIT_WORK_TREE", None)
    }

    /// The same, but a partial clone does not go to the network for what it lacks.
    pub fn offline(self) -> Self {
        self.variable(NO_LAZY_FETCH, Some("1")).variable("GIT_ALLOW_PROTOCOL", Some("none"))
    }

    /// The same, but git may ask the user's askpass program for a login. Give it a `patience`.
    pub(crate) fn with_askpass(mut self) -> Self {
        self.variables.retain(|(name, _)| name != "GIT_ASKPASS");
        // Git's last resort is the desktop's dialog, which waits for a person.
        self.variable("SSH_ASKPASS", None)
    }

    /// The same, but it goes by the `.gitattributes` of a commit, as a rebase onto that commit does.
    pub(crate) async fn with_attributes_of(self, commit: Oid) -> Outcome<Self> {
        // An earlier git ignores this variable, or crashes in a merge.
        let can = self.client.is_at_least([2, 43]).await?;
        Ok(if can { self.variable("GIT_ATTR_SOURCE", Some(&commit.to_string())) } else { self })
    }

    pub fn variable(mut self, name: &str, value: Option<&str>) -> Self {
        self.variables.retain(|(earlier, _)| earlier != name);
        self.variables.push((name.to_owned(), value.map(str::to_owned)));
        self
    }

    pub fn setting(mut self, key: &str, value: &str) -> Self {
        self.settings.push((key.to_owned(), value.to_owned()));
        self
    }

    /// Gives standard output, or why git failed.
    pub async fn read(&self, arguments: &[&str], input: &[u8]) -> Outcome<Vec<u8>> {
        let finished = self.run(arguments, input).await?;
        if finished.status == Some(0) {
            return Ok(finished.stdout);
        }
        Err(self.fault_of(&finished))
    }

    /// Why a command has failed.
    pub(crate) fn fault_of(&self, finished: &Finished) -> Fault {
        if finished.was_stopped {
            return Fault::new(Cause::Silent, "");
        }
        let fault =
            Fault::from_text(&format!("{}\n{}", finished.stderr, String::from_utf8_lossy(&finished.stdout)));
        // Git has many words for an object that it may not fetch, and some are those for a broken one.
        let is_offline = self.variables.iter().any(|(name, _)| name == NO_LAZY_FETCH);
        if fault.cause == Cause::Other
            && is_offline
            && self.client.repo.as_ref().is_some_and(Repo::is_partial)
            && self.deadline_ms.is_some()
        {
            return Fault::of(Case::NOT_FETCHED, fault.detail);
        }
        fault
    }

    /// Gives standard output as one trimmed line.
    pub async fn read_line(&self, arguments: &[&str]) -> Outcome<String> {
        Ok(String::from_utf8_lossy(&self.read(arguments, b"").await?).trim().to_owned())
    }

    /// Gives the object that git names on standard output.
    pub async fn read_oid(&self, arguments: &[&str], input: &[u8]) -> Outcome<Oid> {
        let output = self.read(arguments, input).await?;
        Oid::parse(String::from_utf8_lossy(&output).trim())
            .ok_or_else(|| Fault::new(Cause::Other, "git named no object"))
    }

    /// Fails only where git could not be started, cannot work here, or has passed its deadline.
    pub async fn run(&self, arguments: &[&str], input: &[u8]) -> Outcome<Finished> {
        let host = self.client.host;
        let mut spawn = self.spawn(arguments).await?;
        if let Some(left_ms) = self.time_left_ms()? {
            spawn.patience.total_ms = left_ms.min(self.patience.total_ms);
        }
        let finished = host.run(spawn, input).await.map_err(|error| match error.kind() {
            ErrorKind::NotFound => Fault::new(Cause::NoGit, ""),
            _ => Fault::new(Cause::Other, explain(&error).0),
        })?;
        if finished.was_stopped && self.deadline_ms.is_some() {
            return Err(Fault::of(Case::OUT_OF_TIME, ""));
        }
        Ok(finished)
    }

    /// `None` without a deadline. Fails once that has passed.
    pub(crate) fn time_left_ms(&self) -> Outcome<Option<i32>> {
        let Some(deadline_ms) = self.deadline_ms else { return Ok(None) };
        match deadline_ms - self.client.host.clock.now_ms() {
            ..=0 => Err(Fault::of(Case::OUT_OF_TIME, "")),
            left_ms => Ok(Some(i32::try_from(left_ms).unwrap_or(i32::MAX))),
        }
    }

    /// How to start it.
    pub(crate) async fn spawn(&self, arguments: &[&str]) -> Outcome<Spawn> {
        let host = self.client.host;
        let mut settings = self.settings.clone();
        if !self.runs_hooks && arguments.first().is_some_and(|command| GUARDED_COMMANDS.contains(command)) {
            // `core.hooksPath` does not stop the hooks that settings define. Each has a switch of its own.
            let hooks = Box::pin(self.client.usable_settings()).await?.section("hook");
            let hooks = hooks.filter(|(_, name, _)| *name == "event");
            settings.extend(hooks.map(|(hook, ..)| (format!("hook.{hook}.enabled"), "false".to_owned())));
        }
        let inherited =
            host.variable("GIT_CONFIG_COUNT").and_then(|count| count.parse().ok()).unwrap_or(0usize);
        let mut variables = self.variables.clone();
        variables.push(("GIT_CONFIG_COUNT".to_owned(), Some((inherited + settings.len()).to_string())));
        for (number, (key, value)) in (inherited..).zip(settings) {
            variables.push((format!("GIT_CONFIG_KEY_{number}"), Some(key)));
            variables.push((format!("GIT_CONFIG_VALUE_{number}"), Some(value)));
        }
        Ok(Spawn {
            program: "git".to_owned(),
            arguments: arguments.iter().map(|argument| argument.to_string()).collect(),
            folder: self.folder.clone(),
            variables,
            patience: self.patience,
            output_limit: self.output_limit,
        })
    }

    pub(crate) async fn list_settings(&self) -> Outcome<Settings> {
        Ok(Settings::from_listing(&self.read(&["config", "-z", "--list"], b"").await?))
    }
}
