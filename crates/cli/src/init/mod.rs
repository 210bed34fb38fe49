//! What `init` changes in a repository. All of it is planned before any of it is written, so a file
//! that we cannot merge with leaves every file as it was.

mod config;
mod file;
mod hooks;
mod instructions;
mod json;
mod local;
pub mod marked;
pub mod permissions;
mod servers;
pub mod spelling;
mod workflow;

use agent_board_core::config::Config;
use agent_board_host::{FileKind, Result, paths};
use agent_board_store::Freshness;
use bstr::ByteSlice;

use self::marked::{Comment, HASH};
use crate::context::Context;
use crate::harness::Harness;

pub use self::file::File;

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
    pub hooks: Vec<Harness>,
    /// Whether the hooks run `check` before a merge or a launch.
    pub gates: bool,
    pub servers: Vec<Harness>,
    /// The harnesses that may run our commands unasked.
    pub rules: Vec<Harness>,
    pub workflow: bool,
    /// Whether the board is to be private, and the set-up personal.
    pub is_local: bool,
    /// The personal files that git tracks, and that a personal set-up therefore leaves alone.
    pub tracked: Vec<String>,
    pub has_cards: bool,
    /// The plan sets this and the next two, from the configuration and the files as they will be.
    pub pushes: bool,
    pub is_hooked: bool,
    pub crowds_default_branch: bool,
}

impl Wanted {
    /// What `init` does with no options.
    pub async fn usual(context: &Context<'_>) -> Wanted {
        let (branch, hooks, servers, rules) = Default::default();
        let has_cards =
            context.read(Freshness::Silent, async |reader| reader.has_cards()).await.unwrap_or_default();
        Wanted {
            command: spelling::chosen(context),
            branch,
            hooks,
            gates: false,
            servers,
            workflow: false,
            is_local: context.is_private(),
            tracked: local::tracked(context).await,
            pushes: true,
            rules,
            has_cards,
            is_hooked: false,
            crowds_default_branch: false,
        }
    }
}

pub struct Plan<'a> {
    context: &'a Context<'a>,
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
}

impl<'a> Plan<'a> {
    fn new(context: &'a Context<'a>) -> Self {
        let (files, skipped, notices) = Default::default();
        Plan {
            context,
            root: context.root().to_owned(),
            earlier: spelling::in_use(context),
            files,
            skipped,
            notices,
        }
    }

    /// Also gives the configuration as it will be.
    pub fn to_add(context: &'a Context<'a>, wanted: &Wanted) -> Result<(Self, Config)> {
        let mut plan = Plan::new(context);
        if wanted.is_local {
            local::add(&mut plan, wanted)?;
            return Ok((plan, Config::default()));
        }
        local::remove(&mut plan)?;
        let config = config::add(&mut plan, wanted)?;
        let is_apart = config.branch.is_some() || config.remote.is_some();
        let is_hooked = !wanted.hooks.is_empty()
            || Harness::ALL.into_iter().any(|harness| hooks::are_there(&plan, harness));
        let wanted = Wanted {
            pushes: config.push,
            is_hooked,
            crowds_default_branch: config.push && !is_apart,
            ..wanted.clone()
        };
        plan.edit(ATTRIBUTES_FILE, &mut |file| file.put_block(HASH, ATTRIBUTES))?;
        instructions::add(&mut plan, &wanted)?;
        spelling::keep_launcher(&mut plan, &wanted.command)?;
        for harness in Harness::ALL {
            hooks::add(&mut plan, &wanted, harness)?;
            servers::add(&mut plan, &wanted, harness)?;
            permissions::add(&mut plan, &wanted, harness)?;
        }
        workflow::add(&mut plan, &wanted, is_apart)?;
        Ok((plan, config))
    }

    pub fn to_remove(context: &'a Context<'a>) -> Result<Self> {
        let mut plan = Plan::new(context);
        local::remove(&mut plan)?;
        if context.is_private() {
            return Ok(plan);
        }
        plan.edit(ATTRIBUTES_FILE, &mut |file| file.remove_block(HASH))?;
        instructions::remove(&mut plan)?;
        spelling::keep_launcher(&mut plan, "")?;
        for harness in Harness::ALL {
            permissions::remove(&mut plan, harness)?;
            servers::remove(&mut plan, harness)?;
            hooks::remove(&mut plan, harness)?;
        }
        workflow::remove(&mut plan)?;
        Ok(plan)
    }

    pub fn changes(&self) -> impl Iterator<Item = &File> {
        self.files.iter().filter(|file| file.is_changed())
    }

    /// A file that several links lead to is edited once, under the first of its names.
    fn edit(&mut self, path: &str, change: &mut dyn FnMut(&mut File) -> Result) -> Result {
        match File::open_in(self.context, &self.root, path)? {
            Some(file)
                if self
                    .files
                    .iter()
                    .any(|earlier| (&earlier.root, &earlier.path) == (&file.root, &file.path)) => {}
            Some(mut file) => {
                change(&mut file)?;
                self.files.push(file);
            }
            None => self.skipped.push(path.to_owned()),
        }
        Ok(())
    }

    /// The same for a file that holds several of our parts, each of which is edited in turn.
    fn edit_again(&mut self, path: &str, change: &mut dyn FnMut(&mut File) -> Result) -> Result {
        let opened = File::open_in(self.context, &self.root, path)?;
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
        if text.is_none() && !self.mentions(path, "agent-board:begin") {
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
        let shared =
            own.filter(|file| ![instructions::PERSONAL, hooks::PERSONAL_SETTINGS].contains(&&*file.path));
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
        self.context.host.exists(&paths::join(&self.root, path)) && !self.has_folder(path)
    }

    fn has_folder(&self, path: &str) -> bool {
        let host = self.context.host;
        host.files
            .real_path(&paths::join(&self.root, path))
            .is_ok_and(|real| host.kind_of(&real) == Some(FileKind::Folder))
    }

    /// A file that nobody asked us to change, and that has nothing of ours, is not even parsed.
    fn mentions(&self, path: &str, text: &str) -> bool {
        matches!(File::open_in(self.context, &self.root, path), Ok(Some(file)) if file.text.contains_str(text))
    }
}

/// The harnesses that the repository or this machine shows signs of.
pub fn harnesses_in_use(context: &Context) -> Vec<Harness> {
    let (host, home) = (context.host, context.host.environment.home_folder().unwrap_or_default());
    let has_own_text = |path: &str| {
        let file = File::open(context, path).ok().flatten().filter(|file| file.path != instructions::AGENTS);
        file.is_some_and(|file| {
            file.users_text(marked::MARKDOWN).is_ok_and(|text| !text.trim_ascii().is_empty())
        })
    };
    let is_in_use = |harness: &Harness| {
        let row = harness.row();
        row.signs.0.iter().any(|path| host.exists(&context.path(path)))
            || has_own_text(row.instructions)
            || host.exists(&paths::join(&home, row.signs.1))
            || spelling::is_on_path(context, row.name)
    };
    Harness::ALL.into_iter().filter(is_in_use).collect()
}
