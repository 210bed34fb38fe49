//! Opening a reader: fetching where that is due, and building the index again where it is damaged.

use std::rc::Rc;

use agent_board_core::items::may_be_overtaken;
use agent_board_host::{Result, counted};

use super::{Reader, Source};
use crate::index::{Layer, Trust, is_outdated, outdated};
use crate::queue::Queued;
use crate::remote::{self, Fetched};
use crate::{Freshness, Workspace};

impl<'a> Workspace<'a> {
    /// Asks the board a question. It may be asked again, so it must do nothing but read.
    pub async fn read<T>(
        &'a self,
        freshness: Freshness,
        ask: impl AsyncFn(&Reader<'a>) -> Result<T>,
    ) -> Result<T> {
        let answer = self.with_fresh_index(freshness, async |trust| {
            match Reader::open(self, freshness, trust).await {
                Ok(reader) => (ask(&reader).await, Some(reader)),
                Err(error) => (Err(error), None),
            }
        });
        answer.await
    }

    /// Fetches where that is due, and repeats `attempt` with less trust in the index while it finds that
    /// outdated. Then it warns of what is wrong with the reader that `attempt` opened.
    pub(crate) async fn with_fresh_index<T>(
        &'a self,
        freshness: Freshness,
        attempt: impl AsyncFn(Trust) -> (Result<T>, Option<Reader<'a>>),
    ) -> Result<T> {
        let mut stale = self.freshen(freshness).await?;
        for trust in Trust::FALLING {
            let (answer, reader) = attempt(trust).await;
            let skipped =
                reader.as_ref().filter(|_| freshness != Freshness::Silent).map(Reader::skipped).transpose();
            if answer.as_ref().is_err_and(is_outdated) || skipped.as_ref().is_err_and(is_outdated) {
                self.forget_config();
                stale = self.freshen(freshness.at_most_recent()).await?.or(stale);
                continue;
            }
            if let Some((reader, skipped)) = reader.zip(skipped?) {
                reader.config.warn(self.messages);
                stale.inspect(|why| self.messages.say(why));
                self.warn_all(&reader.alarms()?);
                warn_of_skipped(self, skipped);
            }
            return answer;
        }
        Err(outdated())
    }

    async fn layers(&self, trust: Trust) -> Result<(Option<Layer>, Layer)> {
        let config = self.config().await;
        let landed = remote::layer(self, &config, trust).await?;
        let checkout =
            Layer::of_checkout(self, self.checkout(), landed.as_ref(), &config.settings.leaks, trust).await?;
        Ok((landed, checkout))
    }

    /// Call this after writing a note into the checkout, so that the next reader need not list that folder.
    pub(crate) async fn update_index(&self) {
        let _ = self.layers(Trust::Full).await;
    }
}

impl<'a> Reader<'a> {
    /// All that is on this machine.
    pub(crate) async fn open(
        workspace: &'a Workspace<'a>,
        freshness: Freshness,
        trust: Trust,
    ) -> Result<Self> {
        // A note leaves the queue only after the remote's layer has it, so this order misses none.
        let queue = workspace.queue().waiting().await;
        let (landed, checkout) = workspace.layers(trust).await?;
        let empty = Reader::empty(workspace, workspace.config().await);
        let other_folders: Rc<[String]> = workspace.other_folders().await.into();
        let reader = Reader {
            checks_checkout: trust != Trust::None,
            freshness,
            other_folders: other_folders.clone(),
            ..empty
        };
        let reader =
            landed.iter().try_fold(reader, |reader, layer| reader.with_layer(Source::Remote, layer))?;
        let mut reader = reader.with_layer(Source::Checkout, &checkout)?;
        for (place, root) in other_folders.iter().enumerate() {
            let layer = Layer::of_checkout(
                workspace,
                workspace.folder_at(root),
                Some(&checkout),
                reader.leaks(),
                trust,
            )
            .await?;
            reader.add_layer(Source::Worktree(place), &layer);
        }
        if !other_folders.is_empty() {
            reader = reader.hide_second_copies()?;
        }
        reader.with_identity(trust).await?.with_queue(&queue).await
    }

    /// Adds the notes that wait to land, each as it would land now.
    async fn with_queue(self, queue: &[Queued]) -> Result<Self> {
        let mut texts: Vec<String> = queue.iter().map(|note| note.text.clone()).collect();
        let landed = std::cell::LazyCell::new(|| self.landed());
        for (note, text) in queue.iter().zip(&mut texts) {
            let Some(entry) = note.entry(self.leaks()).filter(may_be_overtaken) else { continue };
            let landed = landed.as_ref().map_err(Clone::clone)?;
            if landed.find(&entry.id)?.is_none()
                && let Some(overtaken) = landed.items().await?.overtaken(&entry, &note.basis)?
            {
                *text = overtaken.entry.render();
            }
        }
        let files = queue.iter().zip(&texts).map(|(note, text)| (note.id.as_str(), text.as_bytes()));
        self.with_files(Source::Queue, &files.collect::<Vec<_>>())
    }

    /// Exactly the commit that was fetched.
    pub async fn at_tip(workspace: &'a Workspace<'a>, tip: &Fetched<'a>, trust: Trust) -> Result<Self> {
        let layer = tip.layer_with(workspace, trust).await?;
        let reader =
            Reader { tip: Some(Rc::new(tip.clone())), ..Reader::empty(workspace, tip.config.clone()) };
        layer
            .iter()
            .try_fold(reader, |reader, layer| reader.with_layer(Source::Remote, layer))?
            .with_identity(trust)
            .await
    }

    /// Exactly the checkout's files, each read afresh.
    pub async fn of_checkout(workspace: &'a Workspace<'a>) -> Result<Self> {
        let reader = Reader::empty(workspace, workspace.config().await);
        let layer =
            Layer::of_checkout(workspace, workspace.checkout(), None, reader.leaks(), Trust::None).await?;
        reader.with_layer(Source::Checkout, &layer)
    }
}

pub fn warn_of_skipped(workspace: &Workspace, skipped: usize) {
    if skipped > 0 {
        let files = counted(skipped, "file that does not parse", "files that do not parse");
        workspace
            .messages
            .say(&format!("warning: skipped {files}; `agent-board validate` (or with --remote) says why"));
    }
}
