//! What `init` changes in a repository. All of it is planned before any of it is written, so a file
//! that we cannot merge with leaves every file as it was.

mod config;
pub mod copy;
mod file;
mod hooks;
mod instructions;
mod json;
mod local;
pub mod marked;
mod originals;
mod outdated;
pub mod permissions;
mod servers;
pub mod spelling;
mod workflow;

use agent_board_core::config::Config;
use agent_board_core::layout;
use agent_board_host::{Error, FileKind, Result, paths};
use bstr::ByteSlice;
use serde_json::Value;

use self::marked::{BEGIN, Comment, HASH};
use crate::context::Context;
use crate::harness::Harness;

pub use self::file::{Checkout, File};

/// Said wherever notes land on the default branch.
pub const DEFAULT_BRANCH_COST: &str = "On the default branch, notes crowd the log, get your own pushes rejected and leave pull \
    requests out of date, and a tag on a [skip ci] commit starts no release.";

const ATTRIBUTES_FILE: &str = ".gitattributes";
const ATTRIBUTES: &str = "/board/entries/** text eol=lf\n/board/archive/** text eol=lf\n/AGENT-BOARD.md text eol=lf linguist-generated\n";

#[derive(Clone)]
pub struct Wanted {
    /// How the repository runs this program.
    pub command: String,
    pub branch: Option<String>,
    /// The project's check, for `merge`.
    pub check: Option<String>,
    pub hooks: Vec<Harness>,
    /// Whether the hooks run `check` before a merge or a launch.
    pub gates: bool,
    pub servers: Vec<Harness>,
    /// With `--auto`, the harnesses that may use the board unasked.
    pub rules: Option<Vec<Harness>>,
    pub workflow: bool,
    /// Whether the board is to be private, and the set-up personal.
    pub is_local: bool,
    /// The personal files that git tracks, and that a personal set-up therefore leaves alone.
    pub tracked: Vec<String>,
    /// The text of the configuration on the remote's default branch.
    pub config_in_force: Option<String>,
    /// The plan sets this and all below, from the configuration and the files as they will be.
    pub pushes: bool,
    pub has_check: bool,
    pub is_hooked: bool,
    pub has_server: bool,
    pub crowds_default_branch: bool,
}

impl Wanted {
    fn allows(&self, harness: Harness) -> bool {
        self.rules.as_ref().is_some_and(|rules| rules.contains(&harness))
    }

    /// What `init` does with no options.
    pub async fn usual(checkout: &Checkout<'_>) -> Wanted {
        let context = checkout.context;
        let (branch, hooks, servers, rules) = Default::default();
        Wanted {
            command: spelling::chosen(checkout),
            branch,
            check: None,
            hooks,
            gates: false,
            servers,
            workflow: false,
            is_local: context.is_private(),
            tracked: local::tracked(context).await,
            pushes: true,
            rules,
            config_in_force: context.config().await.source_text.clone(),
            has_check: context.is_private() && context.config().await.settings.merge.check.is_some(),
            is_hooked: false,
            has_server: false,
            crowds_default_branch: false,
        }
    }
}

/// The repository's files, with each that `init` reads or writes.
pub async fn checkout<'a>(context: &'a Context<'a>) -> Result<Checkout<'a>> {
    let mut paths = vec![
        layout::CONFIG,
        ATTRIBUTES_FILE,
        workflow::PATH,
        originals::SHARED,
        outdated::LAUNCHER,
        outdated::CODEX_RULES,
    ];
    paths.extend(instructions::paths());
    paths.extend(spelling::PACKAGE_MANAGERS.iter().map(|manager| manager.sign));
    for row in Harness::ALL.map(Harness::row) {
        paths.push(row.hooks.file());
        paths.extend(row.servers.0);
    }
    Checkout::with(context, &paths).await
}

pub struct Plan<'a> {
    context: &'a Context<'a>,
    checkout: &'a Checkout<'a>,
    originals: originals::Record,
    /// The folder whose files are being edited.
    root: String,
    /// How the repository has run this program so far.
    earlier: String,
    /// Each file that was looked at, as it will be.
    pub files: Vec<File>,
    /// The links that lead to no file of this repository.
    pub skipped: Vec<String>,
    /// What else was left alone, and why.
    pub notices: Vec<String>,
    /// Each file from an earlier version that is mended, with the harm that it did.
    pub harms: Vec<(&'static str, &'static str)>,
}

impl<'a> Plan<'a> {
    fn new(checkout: &'a Checkout<'a>) -> Result<Self> {
        let context = checkout.context;
        Ok(Plan {
            context,
            checkout,
            originals: originals::Record::load(checkout)?,
            root: context.root().to_owned(),
            earlier: spelling::recorded(checkout).unwrap_or_else(|| spelling::NATIVE.to_owned()),
            files: Vec::new(),
            skipped: Vec::new(),
            notices: Vec::new(),
            harms: Vec::new(),
        })
    }

    /// Also gives the configuration as it will be.
    pub fn to_add(checkout: &'a Checkout<'a>, wanted: &Wanted) -> Result<(Self, Config)> {
        let mut plan = Plan::new(checkout)?;
        if wanted.is_local {
            let has_check = wanted.check.is_some() || wanted.has_check;
            local::add(&mut plan, &Wanted { has_check, ..wanted.clone() })?;
            return Ok((plan.finish()?, Config::default()));
        }
        local::remove(&mut plan)?;
        let config = config::add(&mut plan, wanted)?;
        let is_apart = config.branch.is_some() || config.remote.is_some();
        let is_hooked = !wanted.hooks.is_empty()
            || Harness::ALL.into_iter().any(|harness| hooks::are_there(&plan, harness));
        let wanted = Wanted {
            pushes: config.push,
            has_check: config.merge.check.is_some(),
            is_hooked,
            has_server: !wanted.servers.is_empty()
                || Harness::ALL.into_iter().any(|harness| servers::is_there(&plan, harness)),
            crowds_default_branch: config.push && !is_apart,
            ..wanted.clone()
        };
        plan.edit(ATTRIBUTES_FILE, &mut |file| file.put_block(HASH, ATTRIBUTES))?;
        instructions::add(&mut plan, &wanted)?;
        outdated::remove(&mut plan)?;
        for harness in Harness::ALL {
            hooks::add(&mut plan, &wanted, harness)?;
            servers::add(&mut plan, &wanted, harness)?;
            permissions::add(&mut plan, &wanted, harness)?;
        }
        workflow::add(&mut plan, &wanted, is_apart)?;
        Ok((plan.finish()?, config))
    }

    pub fn to_remove(checkout: &'a Checkout<'a>) -> Result<Self> {
        let mut plan = Plan::new(checkout)?;
        local::remove(&mut plan)?;
        if checkout.context.is_private() {
            return plan.finish();
        }
        plan.edit(ATTRIBUTES_FILE, &mut |file| file.remove_block(HASH))?;
        instructions::remove(&mut plan)?;
        outdated::remove(&mut plan)?;
        for harness in Harness::ALL {
            permissions::remove(&mut plan, harness)?;
            servers::remove(&mut plan, harness)?;
            hooks::remove(&mut plan, harness)?;
        }
        workflow::remove(&mut plan)?;
        plan.finish()
    }

    fn finish(mut self) -> Result<Self> {
        originals::save(&mut self)?;
        let is_out_of_reach =
            |file: &&File| file.is_removed() && self.checkout.left_out(&file.root, &file.path).is_some();
        if let Some(File { path, .. }) = self.changes().find(is_out_of_reach) {
            let message = format!("{path} must be removed, and this sparse checkout leaves it out");
            return Err(Error::usage(message, "run `init` in a full checkout; nothing was changed"));
        }
        Ok(self)
    }

    pub fn changes(&self) -> impl Iterator<Item = &File> {
        self.files.iter().filter(|file| file.is_changed())
    }

    /// A file that several links lead to is edited once, under the first of its names.
    fn edit(&mut self, path: &str, change: &mut dyn FnMut(&mut File) -> Result) -> Result {
        match self.checkout.open_in(&self.root, path)? {
            Some(file)
                if self
                    .files
                    .iter()
                    .any(|earlier| (&earlier.root, &earlier.path) == (&file.root, &file.path)) => {}
            Some(mut file) => {
                file.originals = self.originals.of(&file);
                if file.text.trim_ascii().is_empty() {
                    file.mark_as_empty();
                }
                change(&mut file)?;
                self.files.push(file);
            }
            None => self.skipped.push(path.to_owned()),
        }
        Ok(())
    }

    /// The same for a file that holds several of our parts, each of which is edited in turn.
    fn edit_again(&mut self, path: &str, change: &mut dyn FnMut(&mut File) -> Result) -> Result {
        let opened = self.checkout.open_in(&self.root, path)?;
        let is_same = |file: &&mut File| {
            opened.as_ref().is_some_and(|own| (&own.root, &own.path) == (&file.root, &file.path))
        };
        match self.files.iter_mut().find(is_same) {
            Some(file) => change(file),
            None => self.edit(path, change),
        }
    }

    /// Writes or removes a file that is all ours. One of that name that the user wrote is left alone.
    fn own_file(&mut self, path: &str, comment: Comment, text: Option<&str>) -> Result {
        if text.is_none() && !self.mentions(path, BEGIN) {
            return Ok(());
        }
        let mut is_users = false;
        self.edit_again(path, &mut |file| {
            is_users = file.block(comment)?.is_none() && !file.text.is_empty();
            match text {
                _ if is_users => Ok(()),
                Some(text) => file.put_block(comment, &text.replace("\r\n", "\n")),
                None => file.remove_block(comment),
            }
        })?;
        self.notices.extend(is_users.then(|| format!("{path} is your own, and is left as it is")));
        Ok(())
    }

    /// Each harness that has our hooks, and whether it may also run our commands unasked.
    pub fn hooked(&self) -> Vec<(Harness, bool)> {
        let hooked = Harness::ALL.into_iter().filter(|harness| hooks::are_there(self, *harness));
        hooked.map(|harness| (harness, permissions::are_there(self, harness))).collect()
    }

    /// A line for each of our files that git ignores, and that other clones would therefore lack.
    pub async fn ignored(&self) -> Vec<String> {
        let own = self.files.iter().filter(|file| file.root == self.context.root() && !file.text.is_empty());
        let shared = own.filter(|file| !file.is_personal());
        let paths: String = shared.flat_map(|file| [&file.path, "\0"]).collect();
        let found = self
            .context
            .git
            .git()
            .run(&["check-ignore", "--verbose", "-z", "--stdin"], paths.as_bytes())
            .await
            .unwrap_or_default();
        let found = String::from_utf8_lossy(&found.stdout);
        let fields: Vec<&str> = found.split_terminator('\0').collect();
        let ignored = fields.as_chunks().0.iter().filter(|[_, _, rule, _]| !rule.starts_with('!'));
        ignored.map(|[source, line, rule, path]| format!("git ignores {path}, by `{rule}` in {source}:{line}, so other clones will lack it; run `git add --force {path}`")).collect()
    }

    /// Makes edits in another folder.
    fn within(&mut self, root: &str, edits: impl FnOnce(&mut Self) -> Result) -> Result {
        let usual = std::mem::replace(&mut self.root, root.to_owned());
        let outcome = edits(self);
        self.root = usual;
        outcome
    }

    fn has_file(&self, path: &str) -> bool {
        let is_on_disk = self.context.host.exists(&paths::join(&self.root, path)) && !self.has_folder(path);
        is_on_disk || self.checkout.left_out(&self.root, path).is_some()
    }

    fn has_folder(&self, path: &str) -> bool {
        let host = self.context.host;
        host.files
            .real_path(&paths::join(&self.root, path))
            .is_ok_and(|real| host.kind_of(&real) == Some(FileKind::Folder))
    }

    /// A file's settings before any edit, where it has some that can be read.
    fn json(&self, path: &str) -> Option<Value> {
        self.checkout.open_in(&self.root, path).ok()??.json().ok()
    }

    /// A file that nobody asked us to change, and that has nothing of ours, is not even parsed.
    fn mentions(&self, path: &str, text: &str) -> bool {
        matches!(self.checkout.open_in(&self.root, path), Ok(Some(file)) if file.text.contains_str(text))
    }
}

/// The harnesses that the repository or this machine shows signs of.
pub fn harnesses_in_use(checkout: &Checkout) -> Vec<Harness> {
    let context = checkout.context;
    let (host, home) = (context.host, context.host.environment.home_folder().unwrap_or_default());
    let has_own_text = |path: &str| {
        let file = checkout.open(path).ok().flatten().filter(|file| file.path != instructions::AGENTS);
        file.is_some_and(|file| {
            file.users_text(marked::MARKDOWN).is_ok_and(|text| !text.trim_ascii().is_empty())
        })
    };
    let is_in_use = |harness: &Harness| {
        let row = harness.row();
        row.signs.0.iter().any(|path| host.exists(&context.path(path)))
            || has_own_text(row.instructions)
            || host.exists(&paths::join(&home, row.signs.1))
            || checkout.has(row.hooks.file())
            || !spelling::on_path(context, row.profile.name).is_empty()
    };
    Harness::ALL.into_iter().filter(is_in_use).collect()
}
