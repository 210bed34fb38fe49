//! The private keys on this machine, in `<state folder>/keys/<agent>.<number>.<remote>`.

use std::io;

use agent_board_core::cards::SWEEP_AGENT;
use agent_board_core::{Entry, id};
use agent_board_host::{Access, Error, ErrorKind, Result, paths};
use agent_board_identity::{Key, is_redaction};
use serde::{Deserialize, Serialize};

use crate::workspace::Workspace;

pub const KEY_FILE: &str = "AGENT_BOARD_KEY_FILE";

/// What a writer's environment says of its key. A queued note keeps this, as another command may land it.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct SigningOptions {
    key_file: Option<String>,
    agent: Option<String>,
}

#[derive(Debug, Clone)]
pub struct KeyFile {
    pub path: String,
    /// Whether to sign with it even though the signers file lacks it. A key that was made for another
    /// repository, or for another agent, signs only what it may.
    pub is_own: bool,
    number: u32,
}

impl SigningOptions {
    pub fn now(workspace: &Workspace) -> SigningOptions {
        let current =
            || workspace.host.environment.current_folder().unwrap_or_else(|_| workspace.folder.clone());
        SigningOptions {
            key_file: workspace.host.variable(KEY_FILE).map(|path| paths::resolve(&current(), &path)),
            agent: workspace.host.variable("AGENT_BOARD_AGENT"),
        }
    }

    /// The keys that could sign an entry, the best first.
    pub fn candidates(&self, workspace: &Workspace, entry: &Entry) -> Vec<KeyFile> {
        if let Some(path) = &self.key_file {
            return vec![KeyFile { path: path.clone(), is_own: true, number: 0 }];
        }
        let of_actor = self.agent.as_ref().map(|agent| of_agent(workspace, agent)).unwrap_or_default();
        let lent = || of_actor.iter().map(|key| KeyFile { is_own: false, ..key.clone() }).collect();
        if is_redaction(entry) && self.agent.is_some() {
            of_actor
        } else if entry.session.as_deref() == Some(SWEEP_AGENT) {
            // The agent did not write the sweep's handoff, even where its key is at hand.
            [of_agent(workspace, SWEEP_AGENT), lent()].concat()
        } else {
            [of_agent(workspace, &entry.agent), lent()].concat()
        }
    }
}

fn folder(workspace: &Workspace) -> Option<String> {
    workspace.state().home.as_ref().map(|home| paths::join(home, "keys"))
}

/// An agent's keys, the newest first.
pub fn of_agent(workspace: &Workspace, agent: &str) -> Vec<KeyFile> {
    let Some(folder) = folder(workspace) else { return Vec::new() };
    let slug = id::slug(agent);
    let read = |name: &String| {
        let (number, remote) = name.strip_prefix(&*slug)?.strip_prefix('.')?.split_once('.')?;
        let number = number.parse().ok()?;
        let is_own = remote == workspace.state().key;
        (!remote.contains('.')).then(|| KeyFile { path: paths::join(&folder, name), is_own, number })
    };
    let mut keys: Vec<KeyFile> = workspace.host.names_in(&folder).iter().filter_map(read).collect();
    keys.sort_by_key(|key| std::cmp::Reverse(key.number));
    keys
}

impl KeyFile {
    /// `None` for a key that only `ssh-keygen` can sign with.
    pub fn load(&self, workspace: &Workspace) -> Result<Option<Key>> {
        let content = workspace.host.read_input_file(&self.path);
        Ok(Key::parse(&content.map_err(|error| Error::io("read the key", &self.path, &error))?))
    }
}

/// Makes a key that its owner alone can read, and gives it with its path.
pub fn create(workspace: &Workspace, agent: &str) -> Result<(Key, String)> {
    let host = workspace.host;
    let hint = "set AGENT_BOARD_HOME to a folder outside the repository";
    let folder =
        folder(workspace).ok_or_else(|| Error::failed(ErrorKind::Io, "there is no state folder", hint))?;
    let existing =
        paths::ancestors(&folder).find_map(|above| host.files.real_path(above).ok()).unwrap_or_default();
    let mut checkouts = workspace
        .repo()
        .into_iter()
        .flat_map(|repo| repo.worktrees(host))
        .chain([workspace.root().to_owned()]);
    if workspace.repo().is_some()
        && checkouts.any(|root| existing == root || paths::inside(&root, &existing).is_some())
    {
        return Err(Error::failed(
            ErrorKind::KeyInRepository,
            format!("{folder} is inside the repository"),
            hint,
        ));
    }

    let key = Key::from_seed(&host.secure_random()?);
    let file =
        key.file().ok_or_else(|| Error::failed(ErrorKind::Io, "cannot encode the key", "try again"))?;

    let number = of_agent(workspace, agent).first().map_or(1, |newest| newest.number.saturating_add(1));
    let path = format!("{folder}/{}.{number}.{}", id::slug(agent), workspace.state().key);
    let made = host.files.make_folders(&folder, Access::Owner);
    let written = made.and_then(|()| host.files.write_new(&path, file.as_ref().as_bytes(), Access::Owner));
    if written.as_ref().is_err_and(|error| error.kind() != io::ErrorKind::AlreadyExists) {
        let _ = host.files.remove_file(&path);
    }
    written.and_then(|()| host.files.flush(&path)).map_err(|error| Error::io("write", &path, &error))?;
    Ok((key, path))
}
