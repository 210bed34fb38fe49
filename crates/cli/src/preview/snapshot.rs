//! What a page is sent: the whole board at first, and then only the files that have changed.

use std::collections::BTreeMap;

use agent_board_core::limits::MINUTE;
use agent_board_core::{Timestamp, layout};
use agent_board_host::Result;
use agent_board_index::Reader;
use agent_board_sync::Freshness;
use serde::Serialize;

use super::conflicts::Conflicts;
use super::day::Day;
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
    agent: Option<&'a str>,
    day: Option<&'a Day>,
    conflicts: &'a Conflicts,
    #[serde(flatten)]
    pub about: &'a About,
}

/// Follows the board, and numbers its changes.
pub struct Tracker<'a> {
    context: &'a Context<'a>,
    limit: usize,
    agent: Option<String>,
    reading: Reading,
    day: Day,
    /// Holds lapse and agents fall quiet with no change to the board.
    day_minute: i64,
    day_changed: u32,
    pub(super) conflicts: Conflicts,
    /// Tells this run's versions from those that a page has kept from an earlier run.
    run: u32,
    version: u32,
    /// A page that is older than this version must start over.
    settings_changed: u32,
    /// The version in which each file last changed or went.
    changed: BTreeMap<String, u32>,
}

impl<'a> Tracker<'a> {
    pub fn new(context: &'a Context<'a>, limit: usize, agent: Option<String>) -> Self {
        let (reading, day, conflicts, changed) = Default::default();
        Tracker {
            context,
            limit,
            agent,
            reading,
            day,
            day_minute: 0,
            day_changed: 0,
            conflicts,
            run: context.host.clock.random(),
            version: 0,
            settings_changed: 0,
            changed,
        }
    }

    pub async fn update(&mut self, freshness: Freshness) -> Result {
        let new = self.reading.again(self.context, freshness, self.limit).await?;
        let minute = self.context.now().unix() / MINUTE;
        if new.is_some() || minute != self.day_minute {
            let packages = &new.as_ref().unwrap_or(&self.reading).packages;
            let ask =
                async |reader: &Reader| Day::read(self.context, reader, self.agent.as_ref(), packages).await;
            let day = self.context.read(Freshness::Silent, ask).await?;
            if day != self.day {
                self.version += 1;
                (self.day, self.day_changed) = (day, self.version);
            }
            self.day_minute = minute;
        }
        let Some(new) = new else { return Ok(()) };
        let old = std::mem::replace(&mut self.reading, new);
        let Reading { files, about, .. } = &self.reading;
        self.version += 1;
        if (&old.about.allow, &old.about.humans) != (&about.allow, &about.humans) {
            self.settings_changed = self.version;
        }
        let differing =
            old.files.keys().chain(files.keys()).filter(|path| old.files.get(*path) != files.get(*path));
        self.changed.extend(differing.map(|path| (path.clone(), self.version)));
        Ok(())
    }

    pub async fn find_conflicts(&mut self, freshness: Freshness) {
        self.conflicts = Conflicts::find(self.context, freshness).await;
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
            agent: self.agent.as_deref(),
            day: Some(&self.day).filter(|_| known.is_none_or(|known| known < self.day_changed)),
            conflicts: &self.conflicts,
            about,
        }
    }
}
