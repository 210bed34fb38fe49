//! The folder for what one comparison makes of people's files. It does not outlive the comparison.

use agent_board_host::{Host, paths, short_hash};

/// After this long, a folder counts as left behind even where its process cannot be asked.
const ABANDONED_MS: i64 = 6 * 3_600_000;

pub(super) struct Scratch<'a> {
    host: Host<'a>,
    pub folder: String,
}

impl<'a> Scratch<'a> {
    /// Names a new one in `parent`, and removes those of programs that were killed.
    pub fn within(host: Host<'a>, parent: &str) -> Self {
        let machine = short_hash(&host.processes.machine());
        for name in host.names_in(parent) {
            let folder = paths::join(parent, &name);
            let process = name.strip_prefix(&machine).and_then(|rest| rest.split('-').nth(1)?.parse().ok());
            if process.is_some_and(|id| !host.processes.is_alive(id)) || host.is_older(&folder, ABANDONED_MS)
            {
                host.remove_tree(&folder);
            }
        }
        let name = format!("{machine}-{}-{:08x}", host.processes.own_id(), host.clock.random());
        Scratch { host, folder: paths::join(parent, &name) }
    }

    pub fn objects(&self) -> String {
        paths::join(&self.folder, "objects")
    }

    /// A path in it that no other step uses.
    pub fn new_path(&self) -> String {
        format!("{}/{:08x}{:08x}", self.folder, self.host.clock.random(), self.host.clock.random())
    }
}

impl Drop for Scratch<'_> {
    fn drop(&mut self) {
        self.host.remove_tree(&self.folder);
    }
}
