//! What `init` changes in a repository. All of it is planned before any of it is written, so a file
//! that we cannot merge with leaves every file as it was.

mod config;
mod file;
mod harness;
mod instructions;
mod json;
mod local;
pub mod marked;
pub mod spelling;
mod workflow;

use agent_board_core::config::Config;
use agent_board_host::{FileKind, Result, paths};

use self::marked::HASH;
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
    pub workflow: bool,
    /// Whether the board is to be private, and the set-up personal.
    pub is_local: bool,
    /// The personal files that git tracks, and that a personal set-up therefore leaves alone.
    pub tracked: Vec<String>,
    /// The plan sets it to the configuration's `push`.
    pub pushes: bool,
}

impl Wanted {
    /// What `init` does with no options.
    pub async fn usual(context: &Context<'_>) -> Wanted {
        let (branch, hooks, servers) = Default::default();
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
        }
    }
}

pub struct Plan<'a> {
    context: &'a Context<'a>,
    /// The folder whose files are being edited.
    root: String,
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
        Plan { context, root: context.root().to_owned(), files, skipped, notices }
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
        let wanted = Wanted { pushes: config.push, ..wanted.clone() };
        plan.edit(ATTRIBUTES_FILE, &mut |file| file.put_block(HASH, ATTRIBUTES))?;
        instructions::add(&mut plan, &wanted)?;
        harness::add(&mut plan, &wanted)?;
        workflow::add(&mut plan, &wanted, config.branch.is_some() || config.remote.is_some())?;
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
        harness::remove(&mut plan)?;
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
        matches!(File::open_in(self.context, &self.root, path), Ok(Some(file)) if file.text.contains(text))
    }
}
