//! Leaving out the entries that would undo what the board has gained meanwhile.

use std::collections::BTreeSet;

use agent_board_core::cards::{Action, Card, Cards};
use agent_board_core::items::{Fold, Holder, Records, WorkItems};
use agent_board_core::limits::RETRY_WINDOW;
use agent_board_core::{Query, Timestamp, posting};
use agent_board_host::Result;
use agent_board_index::Source;

use super::plan::{Candidate, Plan};

impl Plan<'_, '_> {
    /// Leaving one entry out can strand another, so it looks again until nothing changes.
    pub(super) async fn skip_conflicts(&mut self, settled: &BTreeSet<String>, now: Timestamp) -> Result {
        self.skip_reposted(settled)?;
        loop {
            let count = self.entries.len();
            let (cards, _) = self.cards().await?;
            self.skip_outrun_actions(&cards).await?;
            if self.entries.len() == count {
                self.skip_second_holders(&cards, settled, now).await?;
                self.skip_dangling()?;
            }
            if self.entries.len() == count {
                return Ok(());
            }
        }
    }

    /// A writer that did not find its note after a rewrite has posted it again.
    fn skip_reposted(&mut self, settled: &BTreeSet<String>) -> Result {
        let mut reposted = Vec::new();
        for (id, Candidate { entry, .. }) in &self.entries {
            let mut near = Query::default();
            near.agents.push(entry.agent.clone());
            (near.since, near.until) =
                (Some(entry.ts.plus(-RETRY_WINDOW)), Some(entry.ts.plus(RETRY_WINDOW)));
            let (found, _) = self.reader.search(&near, usize::MAX)?;
            let later = self
                .reader
                .entries(found.iter().filter(|other| other.id() != id && !settled.contains(other.id())))?;
            let again =
                later.into_iter().find(|other| !entry.is_redacted() && posting::repeats(entry, other));
            reposted.extend(again.map(|again| (id.clone(), again.id)));
        }
        reposted
            .iter()
            .for_each(|(id, again)| self.skip(id, format!("it has been posted again, as {again}")));
        Ok(())
    }

    /// Leaves out the actions on a card from a number on, or with no card named all actions.
    fn skip_actions(&mut self, card: Option<&str>, from: u32, reason: &str) {
        let is_meant = |action: &Action| {
            card.is_none_or(|card| action.card.eq_ignore_ascii_case(card)) && action.number >= from
        };
        let is_new = |id: &&String| self.reader.find(id).is_ok_and(|there| there.is_none());
        let new = self.entries.iter().filter(|(id, _)| is_new(id));
        let meant =
            new.filter(|(_, candidate)| Action::read(&candidate.entry).is_ok_and(|action| is_meant(&action)));
        let ids: Vec<String> = meant.map(|(id, _)| id.clone()).collect();
        ids.iter().for_each(|id| self.skip(id, reason));
    }

    /// An action must not push one that has landed out of its card's history, and must count itself.
    async fn skip_outrun_actions(&mut self, cards: &Cards) -> Result {
        let before = self.reader.cards().await?.ignored();
        let count = self.entries.len();
        let is_displaced =
            |id: &&String| !self.entries.contains_key(*id) && before.iter().all(|known| known.id != **id);
        let displaced: Vec<String> =
            cards.ignored().iter().map(|ignored| &ignored.id).filter(is_displaced).cloned().collect();
        for id in &displaced {
            if let Some(action) = self.reader.get(id)?.and_then(|there| Action::read(&there.entry).ok()) {
                self.skip_actions(
                    Some(&action.card),
                    0,
                    &format!("{} has moved on since, with {id}", action.card),
                );
            }
        }
        if let Some(id) = displaced.first() {
            if self.entries.len() == count {
                self.skip_actions(None, 0, &format!("it could undo {id}, which has landed since"));
            }
            return Ok(());
        }
        let lacks_contract = |action: &Action| {
            action.fields.contract.as_ref().is_some_and(|hash| !self.blobs.contains_key(hash))
        };
        let incomplete: Vec<String> =
            self.actions().filter(lacks_contract).map(|action| action.card).collect();
        for ignored in cards.ignored() {
            let Some(candidate) =
                self.entries.get(&ignored.id).filter(|candidate| !candidate.entry.is_redacted())
            else {
                continue;
            };
            let may_land_later = incomplete.iter().any(|card| candidate.entry.has_package(card));
            let lack =
                "this clone lacks its card's contract: run the same command in the clone that added the card";
            self.skip(&ignored.id, if may_land_later { lack } else { &ignored.reason });
            self.skipped.last_mut().into_iter().for_each(|skipped| skipped.may_land_later = may_land_later);
        }
        Ok(())
    }

    /// A start or a claim must not take a work item from an agent that has taken it since.
    async fn skip_second_holders(
        &mut self,
        cards: &Cards,
        settled: &BTreeSet<String>,
        now: Timestamp,
    ) -> Result {
        let files: Vec<_> =
            self.entries.iter().map(|(id, candidate)| (id.as_str(), candidate.content.as_slice())).collect();
        let merged = self.reader.clone().with_files(Source::Landing, &files)?;
        let settings = self.reader.settings();
        let records = Records::fold(&Fold { log: &merged, cards, humans: &settings.identity.humans, now })?;
        let after = WorkItems::new(&merged, (cards, &records), settings, now);
        let packages: BTreeSet<String> =
            self.entries.values().flat_map(|candidate| candidate.entry.packages.clone()).collect();
        let before = self.reader.items().await?.get(&Vec::from_iter(packages))?;
        let holds: Vec<(String, Holder)> =
            before.into_iter().filter_map(|item| Some((item.package, item.holder?))).collect();
        for (package, holder) in holds.iter().filter(|(_, holder)| !settled.contains(&holder.taken_by)) {
            let item = after.one(package)?;
            let Some(rival) = item.rival(&holder.actor) else { continue };
            let reason = format!("{} has taken {package} since", holder.actor.agent);
            let mut actions = item.card.into_iter().flat_map(Card::actions);
            match actions.find(|action| action.id == rival.taken_by) {
                Some(claim) => self.skip_actions(Some(package), claim.number, &reason),
                None if self.entries.contains_key(&rival.taken_by) => self.skip(&rival.taken_by, &reason),
                None => {}
            }
        }
        Ok(())
    }

    fn skip_dangling(&mut self) -> Result {
        let mut dangling = Vec::new();
        for (id, candidate) in self.entries.iter().filter(|(_, candidate)| !candidate.entry.is_redacted()) {
            for resolved in candidate.entry.resolves.iter().filter(|id| !self.entries.contains_key(*id)) {
                dangling
                    .extend(self.reader.find(resolved)?.is_none().then(|| (id.clone(), resolved.clone())));
            }
        }
        dangling.iter().for_each(|(id, resolved)| {
            self.skip(id, format!("it resolves {resolved}, which is not on the board"))
        });
        Ok(())
    }
}
