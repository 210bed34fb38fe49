//! Answers that take a fold of the whole board, saved for as long as nothing that they rest on changes.

use agent_board_core::cards::ARTIFACTS;
use agent_board_core::items::turning_points;
use agent_board_core::limits::DAY;
use agent_board_core::{Query, Timestamp};
use agent_board_host::{Result, short_hash};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{Reader, Source};

const UNUSED_MS: i64 = 7 * DAY * 1000;

impl Reader<'_> {
    /// What `work` gives, or gave before. Each checkout keeps one answer under each `name`, and `question` holds
    /// whatever `work` depends on beside the board and the clock. Nothing that decides who may work is saved so.
    pub(crate) async fn saved<T: Serialize + DeserializeOwned>(
        &self,
        name: &str,
        question: &str,
        work: impl Future<Output = Result<T>>,
    ) -> Result<T> {
        let (host, key) = (self.workspace.host, self.answer_key(question).await?);
        let folder = self.workspace.state().cache("answers");
        let file = format!("{folder}/{name}-{}", short_hash(self.workspace.root()));
        if let Some((_, answer)) = host.read_json::<(String, T)>(&file).filter(|(saved, _)| *saved == key) {
            return Ok(answer);
        }
        let answer = work.await?;
        if self.cards.get().is_none_or(|(_, is_whole)| *is_whole) {
            host.prune(&folder, UNUSED_MS);
            host.cache_json(&file, &(key, &answer));
        }
        Ok(answer)
    }

    async fn answer_key(&self, question: &str) -> Result<String> {
        let clock = turning_points(self.workspace.now()).map(|point| self.count_until(point));
        let clock = clock.into_iter().collect::<Result<Vec<_>>>()?;
        Ok(format!("{} {} {clock:?} {question}", env!("CARGO_PKG_VERSION"), self.state().await?))
    }

    /// Changes whenever anything but the clock could change an answer: the notes, queued ones included, the
    /// settings, or the contracts.
    pub async fn state(&self) -> Result<String> {
        let (workspace, settings) = (self.workspace, &self.config.settings);
        let mut state = format!("{} {:?}", self.version(), settings.identity.humans);
        for part in self.parts.iter().filter(|part| matches!(part.source, Source::Landing | Source::Queue)) {
            for row in 0..part.segment.header.rows {
                let facts = part.segment.facts(row)?;
                state += &format!(" {}:{}", facts.id(), facts.is_redacted());
            }
        }
        if self.config.is_local_only() {
            // The index does not cover a checkout's contracts.
            for root in
                workspace.other_folders().await.iter().map(String::as_str).chain([workspace.checkout().root])
            {
                let folder = workspace.host.files.stat(&workspace.folder_at(root).full_path(ARTIFACTS));
                state += &format!(" {:?}", folder.ok().map(|folder| folder.changed_ms));
            }
        }
        Ok(state)
    }

    /// How many entries are stamped at or before this time.
    pub(crate) fn count_until(&self, time: Timestamp) -> Result<usize> {
        let mut query = Query::default();
        query.until = Some(time);
        Ok(self.search(&query, 0)?.1)
    }
}
