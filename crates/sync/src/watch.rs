//! Following a board for a long time. What happens on this machine shows within a second. The remote is asked
//! less and less often, down to twice a minute.

use agent_board_host::Result;
use agent_board_index::Reader;

use crate::remote::{Freshness, home_tip};
use crate::workspace::Workspace;

const LOOK_EVERY_MS: i64 = 500;
const FIRST_PAUSE_MS: i64 = 2000;
const LONGEST_PAUSE_MS: i64 = 30_000;

pub struct Watch<'a> {
    workspace: &'a Workspace<'a>,
    /// How it fetches, when a fetch is due.
    freshness: Freshness,
    fetch_at_ms: i64,
    pause_ms: i64,
    is_stale: bool,
    /// Tells the board that was last read from any other.
    seen: Option<String>,
    follows_default_branch: bool,
}

impl<'a> Watch<'a> {
    /// With `Freshness::Offline` it never fetches.
    pub fn new(workspace: &'a Workspace<'a>, freshness: Freshness) -> Self {
        let freshness = if freshness == Freshness::Offline { freshness } else { Freshness::Fetch };
        Watch {
            workspace,
            freshness,
            fetch_at_ms: 0,
            pause_ms: FIRST_PAUSE_MS,
            is_stale: false,
            seen: None,
            follows_default_branch: false,
        }
    }

    /// The same, but a move of the default branch counts as a change too.
    pub fn with_default_branch(self) -> Self {
        Watch { follows_default_branch: true, ..self }
    }

    /// Asks the board a question at once the first time, and after that when the board has changed. `None` means
    /// that the deadline has passed, and that a last fetch brought nothing.
    pub async fn next<T>(
        &mut self,
        deadline_ms: Option<i64>,
        ask: impl AsyncFn(&Reader<'a>) -> Result<T>,
    ) -> Result<Option<T>> {
        let workspace = self.workspace;
        loop {
            let is_last = deadline_ms.is_some_and(|deadline_ms| workspace.now_ms() >= deadline_ms);
            if is_last || workspace.now_ms() >= self.fetch_at_ms {
                self.fetch().await?;
            }
            workspace.forget_config();
            let default_tip = if self.follows_default_branch { home_tip(workspace).await } else { None };
            let if_changed = async |reader: &Reader<'a>| {
                let version = Some(format!("{} {default_tip:?}", reader.state()?));
                if version == self.seen {
                    return Ok(None);
                }
                workspace.warn_all(&workspace.alarms(reader)?);
                Ok(Some((version, ask(reader).await?)))
            };
            match workspace.read(Freshness::Silent, if_changed).await? {
                Some((version, answer)) => {
                    self.seen = version;
                    return Ok(Some(answer));
                }
                None if is_last => return Ok(None),
                None => workspace.host.clock.sleep(LOOK_EVERY_MS).await,
            }
        }
    }

    /// It warns once of an outage, and not at every try.
    async fn fetch(&mut self) -> Result {
        let stale = self.workspace.freshen(self.freshness).await?;
        self.workspace.messages.end_progress();
        if let Some(why) = &stale
            && !self.is_stale
        {
            self.workspace.messages.say(why);
        }
        self.is_stale = stale.is_some();
        self.fetch_at_ms = self.workspace.now_ms() + self.pause_ms;
        self.pause_ms = LONGEST_PAUSE_MS.min(self.pause_ms * 2);
        Ok(())
    }
}
