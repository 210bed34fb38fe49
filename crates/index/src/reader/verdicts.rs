//! What a reader knows of who wrote its entries.

use agent_board_core::Entry;
use agent_board_core::items::Ending;
use agent_board_host::Result;
use agent_board_identity::Judgement;
use serde::Serialize;

use super::parts::{Reader, Source, Stored};
use crate::segments::Facts;
use crate::signatures::{Policy, SignedEntry, TrustFiles};

/// An entry as a reader gives it.
#[derive(Debug, Clone, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Shown {
    #[serde(flatten)]
    pub entry: Entry,
    /// Only on a board that uses identity, and not for a note that waits in the queue.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub signature: Option<Judgement>,
    /// What replaced or closed it. A listing says so of decisions, and `show` of any note.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ended: Option<Ending>,
    #[serde(skip)]
    pub is_alarming: bool,
}

impl Shown {
    pub fn all(reader: &Reader, stored: Vec<Stored>, judgements: Vec<Option<Judgement>>) -> Vec<Shown> {
        let shown = |(stored, signature): (Stored, Option<Judgement>)| Shown {
            is_alarming: signature.as_ref().is_some_and(|judgement| reader.is_alarming(judgement)),
            entry: stored.entry,
            signature,
            ended: None,
        };
        stored.into_iter().zip(judgements).map(shown).collect()
    }

    /// Starts the line of an entry that is not to be trusted, where no text of a note can stand.
    pub fn mark(&self) -> String {
        match &self.signature {
            Some(judgement) if self.is_alarming => format!("[{}] ", judgement.verdict),
            _ => String::new(),
        }
    }
}

impl Reader<'_> {
    /// `None` on a board that does not use identity.
    pub fn policy(&self) -> Option<&Policy> {
        self.verifier.as_ref().map(|verifier| &verifier.policy)
    }

    /// Whether readers must be told of this verdict.
    pub fn is_alarming(&self, judgement: &Judgement) -> bool {
        self.policy().is_some_and(|policy| judgement.verdict.is_alarming(policy.is_required))
    }

    /// One for each entry. There is none where the board does not use identity, nor for a note
    /// that has yet to land, since landing signs it.
    pub fn judgements(&self, entries: &[Stored]) -> Result<Vec<Option<Judgement>>> {
        self.judgements_by(entries, |policy, subjects| policy.judge_remembering(self.local, subjects))
    }

    /// The same, with every signature checked again.
    pub fn fresh_judgements(&self, entries: &[Stored]) -> Result<Vec<Option<Judgement>>> {
        self.judgements_by(entries, |policy, subjects| policy.judge(self.local, subjects))
    }

    fn judgements_by(
        &self,
        entries: &[Stored],
        work: impl Fn(&Policy, &[SignedEntry]) -> Result<Vec<Judgement>>,
    ) -> Result<Vec<Option<Judgement>>> {
        let Some(verifier) = &self.verifier else { return Ok(vec![None; entries.len()]) };
        let others: Vec<TrustFiles> =
            self.scope.other_folders.iter().cloned().map(TrustFiles::Folder).collect();
        let signatures = |stored: &Stored| match stored.source {
            Source::Remote => Some(&verifier.landed),
            Source::Earlier(place) => verifier.earlier.get(place),
            Source::Checkout => Some(&TrustFiles::Checkout),
            Source::Worktree(place) => others.get(place),
            Source::Landing | Source::Queue => None,
        };
        let subjects = entries.iter().filter_map(|stored| {
            Some(SignedEntry {
                entry: &stored.entry,
                content: &stored.content,
                signatures: signatures(stored)?,
            })
        });
        let mut judged = work(&verifier.policy, &subjects.collect::<Vec<_>>())?.into_iter();
        Ok(entries.iter().map(|stored| signatures(stored).and_then(|_| judged.next())).collect())
    }

    pub fn load_all<'f>(&self, facts: impl IntoIterator<Item = &'f Facts>) -> Result<Vec<Stored>> {
        facts.into_iter().map(|facts| self.load(facts)).collect()
    }

    /// [`Reader::entries`] with their verdicts, for whatever puts notes before a reader.
    pub fn shown<'f>(&self, facts: impl IntoIterator<Item = &'f Facts>) -> Result<Vec<Shown>> {
        let stored = self.load_all(facts)?;
        let judgements = self.judgements(&stored)?;
        Ok(Shown::all(self, stored, judgements))
    }

    /// The entry with this id, and its verdict.
    pub fn shown_by_id(&self, id: &str) -> Result<Option<Shown>> {
        Ok(self.shown(&self.find(id)?)?.pop())
    }

    /// [`Reader::entries`], but where signatures are required, only those that count.
    pub fn trusted_entries<'f>(&self, facts: impl IntoIterator<Item = &'f Facts>) -> Result<Vec<Entry>> {
        if !self.policy().is_some_and(|policy| policy.is_required) {
            return self.entries(facts);
        }
        let stored = self.load_all(facts)?;
        let judged = self.judgements(&stored)?.into_iter().zip(stored);
        let trusted =
            judged.filter(|(judgement, _)| judgement.as_ref().is_none_or(|judgement| judgement.trusted));
        Ok(trusted.map(|(_, stored)| stored.entry).collect())
    }
}
