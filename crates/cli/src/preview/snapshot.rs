//! What a page is sent: the whole board at first, and then only the files that have changed.

use std::collections::BTreeMap;

use agent_board_core::{Timestamp, layout};
use agent_board_host::Result;
use agent_board_store::Freshness;
use serde::Serialize;

use super::reading::{About, File, Reading};
use crate::context::Context;

/// `Snapshot` in `npm/preview/board.ts` describes the fields.
#[derive(Serialize)]
pub struct Snapshot<'a> {
    title: &'a str,
    program: &'static str,
    now: Timestamp,
    pub version: Option<String>,
    complete: bool,
    files: BTreeMap<&'a str, Option<&'a File>>,
    pub warning: Option<String>,
    #[serde(flatten)]
    pub about: &'a About,
}

/// Follows the board, and numbers its changes.
pub struct Tracker<'a> {
    context: &'a Context<'a>,
    limit: usize,
    reading: Reading,
    /// Tells this run's versions from those that a page has kept from an earlier run.
    run: u32,
    version: u32,
    /// A page that is older than this version must start over.
    settings_changed: u32,
    /// The version in which each file last changed or went.
    changed: BTreeMap<String, u32>,
}

impl<'a> Tracker<'a> {
    pub fn new(context: &'a Context<'a>, limit: usize) -> Self {
        let (reading, changed) = Default::default();
        Tracker {
            context,
            limit,
            reading,
            run: context.host.clock.random(),
            version: 0,
            settings_changed: 0,
            changed,
        }
    }

    pub async fn update(&mut self, freshness: Freshness) -> Result {
        let Some(new) = self.reading.again(self.context, freshness, self.limit).await? else { return Ok(()) };
        let old = std::mem::replace(&mut self.reading, new);
        let Reading { files, about, .. } = &self.reading;
        self.version += 1;
        if (&old.about.allow, &old.about.humans, old.about.strict)
            != (&about.allow, &about.humans, about.strict)
        {
            self.settings_changed = self.version;
        }
        let differing =
            old.files.keys().chain(files.keys()).filter(|path| old.files.get(*path) != files.get(*path));
        self.changed.extend(differing.map(|path| (path.clone(), self.version)));
        Ok(())
    }

    /// What has changed after a version. Without one that it knows, the whole board.
    pub fn since(&self, version: Option<&str>) -> Snapshot<'_> {
        let prefix = format!("{:x}.", self.run);
        let known = version.and_then(|version| version.strip_prefix(&prefix)?.parse().ok());
        let known = known.filter(|known| (self.settings_changed..=self.version).contains(known));
        let Reading { files, about, .. } = &self.reading;
        let paths: Vec<&String> = match known {
            Some(known) => self.changed.iter().filter(|(_, at)| **at > known).map(|(path, _)| path).collect(),
            None => files.keys().collect(),
        };
        let is_npx = self.context.host.variable("npm_command").is_some();
        Snapshot {
            title: layout::file_name(self.context.root()),
            program: if is_npx { "npx agent-board" } else { "agent-board" },
            now: self.context.now(),
            version: Some(format!("{prefix}{}", self.version)),
            complete: known.is_none(),
            files: paths.into_iter().map(|path| (path.as_str(), files.get(path))).collect(),
            warning: None,
            about,
        }
    }
}
