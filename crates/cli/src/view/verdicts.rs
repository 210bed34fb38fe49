//! What a view knows of who wrote its entries.

use std::rc::Rc;

use agent_board_core::Entry;
use agent_board_identity::Judgement;

use super::{Source, Stored, View};
use crate::Result;
use crate::identity::{Files, Judge, Policy, Subject};
use crate::index::{Facts, Trust};
use crate::listing::Shown;
use crate::remote::Setup;

impl View<'_> {
    /// Comes after the remote's layer.
    pub async fn with_identity(self, setup: &Setup, trust: Trust) -> Result<Self> {
        Ok(View { judge: Judge::open(self.context, setup, trust).await?.map(Rc::new), ..self })
    }

    /// `None` on a board that does not use identity.
    pub fn policy(&self) -> Option<&Policy> {
        self.judge.as_ref().map(|judge| &judge.policy)
    }

    /// Whether readers must be told of this verdict.
    pub fn is_alarming(&self, judgement: &Judgement) -> bool {
        self.policy().is_some_and(|policy| judgement.verdict.is_alarming(policy.is_required))
    }

    /// One for each entry. There is none where the board does not use identity, nor for a note
    /// that has yet to land, since landing signs it.
    pub fn judgements(&self, entries: &[Stored]) -> Result<Vec<Option<Judgement>>> {
        self.judgements_by(entries, |policy, subjects| policy.judge_remembering(self.context, subjects))
    }

    /// The same, with every signature checked again.
    pub fn fresh_judgements(&self, entries: &[Stored]) -> Result<Vec<Option<Judgement>>> {
        self.judgements_by(entries, |policy, subjects| policy.judge(self.context, subjects))
    }

    fn judgements_by(
        &self,
        entries: &[Stored],
        work: impl Fn(&Policy, &[Subject]) -> Result<Vec<Judgement>>,
    ) -> Result<Vec<Option<Judgement>>> {
        let Some(judge) = &self.judge else { return Ok(vec![None; entries.len()]) };
        let signatures = |stored: &Stored| match stored.source {
            Source::Remote => Some(&judge.landed),
            Source::Checkout => Some(&Files::Checkout),
            Source::Landing | Source::Queue => None,
        };
        let subjects = entries.iter().filter_map(|stored| {
            Some(Subject { entry: &stored.entry, content: &stored.content, signatures: signatures(stored)? })
        });
        let mut judged = work(&judge.policy, &subjects.collect::<Vec<_>>())?.into_iter();
        Ok(entries.iter().map(|stored| signatures(stored).and_then(|_| judged.next())).collect())
    }

    pub fn load_all<'f>(&self, facts: impl IntoIterator<Item = &'f Facts>) -> Result<Vec<Stored>> {
        facts.into_iter().map(|facts| self.load(facts)).collect()
    }

    /// [`View::entries`] with their verdicts, for whatever puts notes before a reader.
    pub fn shown<'f>(&self, facts: impl IntoIterator<Item = &'f Facts>) -> Result<Vec<Shown>> {
        let stored = self.load_all(facts)?;
        let judgements = self.judgements(&stored)?;
        Ok(Shown::all(self, stored, judgements))
    }

    /// [`View::entries`], but where signatures are required, only those that may move a card.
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
