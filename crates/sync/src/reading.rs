//! Opening a reader: fetching where that is due, and building the index again where it is damaged.

use agent_board_core::items::may_be_overtaken;
use agent_board_host::{Result, counted};
use agent_board_index::{Layer, Reader, Scope, Source, Trust, is_outdated, outdated};

use crate::blobs::FetchedBlobs;
use crate::config::BoardConfig;
use crate::queue::Queued;
use crate::remote::{Earlier, Fetched, Freshness, saved_layer};
use crate::workspace::Workspace;

impl<'a> Workspace<'a> {
    /// Asks the board a question. It may be asked again, so it must do nothing but read.
    pub async fn read<T>(
        &'a self,
        freshness: Freshness,
        ask: impl AsyncFn(&Reader<'a>) -> Result<T>,
    ) -> Result<T> {
        let answer =
            self.with_fresh_index(freshness, async |trust| match self.reader(freshness, trust).await {
                Ok(reader) => (ask(&reader).await, Some(reader)),
                Err(error) => (Err(error), None),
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
            let skipped = if freshness == Freshness::Silent {
                Ok(None)
            } else {
                reader.as_ref().map(Reader::skipped).transpose()
            };
            if answer.as_ref().is_err_and(is_outdated) || skipped.as_ref().is_err_and(is_outdated) {
                self.forget_config();
                stale = self.freshen(freshness.at_most_recent()).await?.or(stale);
                continue;
            }
            if let Some((reader, skipped)) = reader.as_ref().zip(skipped?) {
                self.config().await.warn(self.messages);
                stale.inspect(|why| self.messages.say(why));
                self.warn_all(&self.alarms(reader)?);
                self.warn_of_skipped(skipped);
            }
            return answer;
        }
        Err(outdated())
    }

    /// The index of all that is on this machine.
    async fn layers(&self, earlier: &[Earlier], trust: Trust) -> Result<Vec<(Source, Layer)>> {
        let config = self.config().await;
        let leaks = &config.settings.leaks;
        let landed = saved_layer(self, &config, trust).await?;
        let mut layers = Vec::from_iter(landed.clone().map(|layer| (Source::Remote, layer)));
        for (place, earlier) in earlier.iter().enumerate() {
            let layer = earlier.layer(self, &config, landed.as_ref(), trust).await?;
            layers.extend(layer.map(|layer| (Source::Earlier(place), layer)));
        }
        let covering = layers.first().map(|(_, layer)| layer);
        let checkout = Layer::of_checkout(self, self.checkout(), covering, leaks, trust).await?;
        layers.push((Source::Checkout, checkout.clone()));
        for (place, root) in self.other_folders().await.iter().enumerate() {
            let layer = Layer::of_checkout(self, self.folder_at(root), Some(&checkout), leaks, trust).await?;
            layers.push((Source::Worktree(place), layer));
        }
        Ok(layers)
    }

    /// Call this after writing a note into the checkout, so that the next reader need not list that folder.
    pub async fn update_index(&self) {
        let _ = self.layers(&Earlier::all(self, &*self.config().await).await, Trust::Full).await;
    }

    /// A reader of all that is on this machine.
    pub(crate) async fn reader(&'a self, freshness: Freshness, trust: Trust) -> Result<Reader<'a>> {
        // A note leaves the queue only after the remote's layer has it, so this order misses none.
        let queue = self.queue().waiting().await;
        let other_folders = self.other_folders().await;
        let config = self.config().await;
        let earlier = Earlier::all(self, &config).await;
        let layers = self.layers(&earlier, trust).await?;
        let mut scope = Scope {
            other_folders,
            checks_checkout: trust != Trust::None,
            warns: freshness != Freshness::Silent,
            ..plain_scope(&config)
        };
        if !config.is_local_only() {
            let may_fetch = !matches!(freshness, Freshness::Silent | Freshness::Offline);
            scope.blobs = Some(Box::new(FetchedBlobs { workspace: self, may_fetch }));
        }
        let reader = Reader::new(self, scope, &layers, self.verifier(&config, &earlier, trust).await?)?;
        with_queue(reader, &queue).await
    }

    /// A reader of exactly the commit that was fetched.
    pub async fn reader_at(&'a self, tip: &Fetched<'a>, trust: Trust) -> Result<Reader<'a>> {
        let layers = Vec::from_iter(tip.layer_with(self, trust).await?.map(|layer| (Source::Remote, layer)));
        let scope = Scope { blobs: Some(Box::new(tip.tree())), ..plain_scope(&tip.config) };
        Reader::new(self, scope, &layers, self.verifier(&tip.config, &[], trust).await?)
    }

    /// A reader of exactly the checkout's files, each read afresh.
    pub async fn reader_of_checkout(&'a self) -> Result<Reader<'a>> {
        let config = self.config().await;
        let layer =
            Layer::of_checkout(self, self.checkout(), None, &config.settings.leaks, Trust::None).await?;
        Reader::new(self, plain_scope(&config), &[(Source::Checkout, layer)], None)
    }

    pub fn warn_of_skipped(&self, skipped: usize) {
        if skipped > 0 {
            let files = counted(skipped, "file that does not parse", "files that do not parse");
            self.messages.say(&format!(
                "warning: skipped {files}; `agent-board validate` (or with --remote) says why"
            ));
        }
    }
}

fn plain_scope<'a>(config: &BoardConfig) -> Scope<'a> {
    Scope {
        settings: config.settings.clone(),
        is_local_only: config.is_local_only(),
        branch_key: config.board().map(|branch| branch.key()),
        other_folders: Vec::new(),
        blobs: None,
        checks_checkout: false,
        warns: false,
    }
}

/// Adds the notes that wait to land, each as it would land now.
async fn with_queue<'a>(reader: Reader<'a>, queue: &[Queued]) -> Result<Reader<'a>> {
    let mut texts: Vec<String> = queue.iter().map(|note| note.text.clone()).collect();
    let landed = std::cell::LazyCell::new(|| reader.landed());
    for (note, text) in queue.iter().zip(&mut texts) {
        let Some(entry) = note.entry(reader.leaks()).filter(may_be_overtaken) else { continue };
        let landed = landed.as_ref().map_err(Clone::clone)?;
        if landed.find(&entry.id)?.is_none()
            && let Some(overtaken) = landed.items().await?.overtaken(&entry, &note.basis)?
        {
            *text = overtaken.entry.render();
        }
    }
    let files = queue.iter().zip(&texts).map(|(note, text)| (note.id.as_str(), text.as_bytes()));
    reader.with_files(Source::Queue, &files.collect::<Vec<_>>())
}
