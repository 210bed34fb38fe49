//! Bringing the work items up to date with a reader. Only those that a change touches are folded again.

use std::collections::BTreeSet;
use std::rc::Rc;

use agent_board_core::cards::{Cards, contract_hashes};
use agent_board_core::items::{Fold, Header, Lead, Records, WorkItems};
use agent_board_core::state::Logged;
use agent_board_core::{Entry, Query, posting};
use agent_board_host::Result;

use super::blobs::{Blobs, Gathered};
use super::parts::{Reader, Source};
use crate::folded::{Coverage, Folded};
use crate::outdated::outdated;
use crate::segments::{Facts, Rows};
use crate::signatures::TrustState;

/// Every reader folds again what is not saved, so there comes a point where writing the file is cheaper.
const MOST_UNSAVED_ITEMS: usize = 16;
const MOST_UNSAVED_ENTRIES: usize = 64;

impl Reader<'_> {
    /// The work items, by this machine's clock.
    pub async fn items(&self) -> Result<WorkItems<'_, Self>> {
        let Folded { cards, records, .. } = self.folded().await?;
        Ok(WorkItems::new(self, (cards, records), self.settings(), self.local.now()))
    }

    pub async fn cards(&self) -> Result<&Cards> {
        Ok(&self.folded().await?.cards)
    }

    async fn folded(&self) -> Result<&Folded> {
        if let Some(folded) = self.folded.get() {
            return Ok(folded);
        }
        let coverage = self.coverage()?;
        let remembered =
            self.local.folded.borrow().clone().filter(|last| last.coverage.base == coverage.base);
        let earlier = remembered.or_else(|| {
            Some(Rc::new(Folded::open(
                self.local.host,
                self.local.state(),
                &self.fold_name()?,
                &coverage.base,
            )?))
        });
        let folded = match earlier {
            Some(earlier) if earlier.coverage == coverage && !coverage.contracts.is_empty() => earlier,
            Some(earlier) => Rc::new(self.fold_changes(&earlier, coverage).await?),
            None => Rc::new(self.fold_whole(coverage).await?),
        };
        self.local.folded.replace(Some(folded.clone()));
        Ok(self.folded.get_or_init(|| folded))
    }

    fn fold_with<'r>(&'r self, cards: &'r Cards) -> Fold<'r, Self> {
        Fold { log: self, cards, humans: &self.settings().identity.humans, now: self.local.now() }
    }

    async fn fold_whole(&self, mut coverage: Coverage) -> Result<Folded> {
        let cards = self.fold_all_cards(&mut coverage).await?;
        let records = Records::fold(&self.fold_with(&cards))?;
        self.save(Folded { coverage, cards: Rc::new(cards), records })
    }

    async fn fold_changes(&self, earlier: &Folded, mut coverage: Coverage) -> Result<Folded> {
        let changed = self.changed_since(&earlier.coverage, &coverage)?;
        let has_same_contracts =
            !coverage.contracts.is_empty() && coverage.contracts == earlier.coverage.contracts;
        let mut cards = earlier.cards.clone();
        let moved = if has_same_contracts {
            self.refold_cards(&mut cards, &changed, &mut coverage).await?
        } else {
            cards = Rc::new(self.fold_all_cards(&mut coverage).await?);
            cards.differing_from(&earlier.cards)
        };
        let mut records = earlier.records.clone();
        records.update(&self.fold_with(&cards), &changed, &moved)?;

        let is_worth_saving = !has_same_contracts
            || !moved.is_empty()
            || records.unsaved() > MOST_UNSAVED_ITEMS
            || changed.len() > MOST_UNSAVED_ENTRIES;
        // What is only about to land may never do so.
        let is_landing = self.parts.iter().any(|part| part.source == Source::Landing);
        let folded = Folded { coverage, cards, records };
        if is_worth_saving && !is_landing { self.save(folded) } else { Ok(folded) }
    }

    fn save(&self, folded: Folded) -> Result<Folded> {
        match self.fold_name() {
            Some(name) => folded.save(self.local.host, self.local.state(), &name),
            None => Ok(folded),
        }
    }

    async fn fold_all_cards(&self, coverage: &mut Coverage) -> Result<Cards> {
        let actions = self.card_actions()?;
        let blobs = self.contracts_of(&actions, coverage).await?;
        Ok(Cards::fold(&actions, |hash| blobs.get(hash), self.leaks()))
    }

    /// Folds the cards whose actions have changed, and then those that depend on them. It gives their ids.
    async fn refold_cards(
        &self,
        cards: &mut Rc<Cards>,
        changed: &[Header],
        coverage: &mut Coverage,
    ) -> Result<BTreeSet<String>> {
        let actions = || changed.iter().filter(|note| note.is_action);
        let mut gone: Vec<String> = actions().map(|action| action.id.clone()).collect();
        let mut next: BTreeSet<String> =
            actions().flat_map(Logged::packages).map(str::to_ascii_lowercase).collect();
        if actions().any(|action| action.packages().next().is_none()) {
            let all = self.fold_all_cards(coverage).await?;
            let moved = all.differing_from(cards);
            *cards = Rc::new(all);
            return Ok(moved);
        }
        let mut moved = BTreeSet::new();
        while !next.is_empty() {
            let mut query = Query::default();
            query.packages = next.iter().cloned().collect();
            let shared = self.shared()?;
            let (found, _) = shared.search(&query, usize::MAX)?;
            let entries = shared.trusted_entries(found.iter().filter(|facts| facts.is_action()))?;
            let blobs = self.contracts_of(&entries, coverage).await?;
            let change = (entries.as_slice(), gone.as_slice());
            let dependents = Rc::make_mut(cards).refold(&next, change, |hash| blobs.get(hash), self.leaks());
            moved.append(&mut next);
            next = dependents;
            gone.clear();
        }
        Ok(moved)
    }

    /// Where some contracts could not be had, the next reader must try again.
    async fn contracts_of(&self, actions: &[Entry], coverage: &mut Coverage) -> Result<Blobs> {
        let Gathered { blobs, is_whole } = self.contracts(&contract_hashes(actions)).await?;
        if !is_whole {
            coverage.contracts.clear();
        }
        Ok(blobs)
    }

    /// The entries that have come, gone or been altered, each as it was or is.
    fn changed_since(&self, earlier: &Coverage, present: &Coverage) -> Result<Vec<Header>> {
        let mut changed = Vec::new();
        for line in earlier.exceptions.symmetric_difference(&present.exceptions) {
            let facts = line.split_once(' ').and_then(|(_, facts)| Facts::parse(facts.as_bytes(), 0));
            changed.push(Header::of(&facts.ok_or_else(outdated)?));
        }
        let days: BTreeSet<&String> = earlier.signatures.keys().chain(present.signatures.keys()).collect();
        for day in days.into_iter().filter(|day| earlier.signatures.get(*day) != present.signatures.get(*day))
        {
            changed.extend(self.with_id_start(day)?.iter().map(Header::of));
        }
        Ok(changed)
    }

    /// The place of the largest saved segment. All other rows are few.
    fn base(&self) -> Option<usize> {
        let bases = self.parts.iter().enumerate().filter(|(_, part)| part.is_base).rev();
        bases.max_by_key(|(_, part)| part.segment.header.rows).map(|(place, _)| place)
    }

    /// The clones of one remote share a fold, unless a checkout has most of the board.
    fn fold_name(&self) -> Option<String> {
        Some(match self.parts[self.base()?].source {
            Source::Remote | Source::Earlier(_) => self.scope.branch_key.clone()?,
            _ => self.local.checkout().root.to_owned(),
        })
    }

    fn coverage(&self) -> Result<Coverage> {
        let now = self.local.now();
        let base = self.base();
        let trust = self.trust_state();
        let mut ahead = Query::default();
        ahead.since = Some(posting::horizon(now).plus(1));

        // All that the fold of an entry depends on, beside its own bytes.
        let mark_of = |source: Source| match source {
            Source::Landing | Source::Remote => "landed".to_owned(),
            Source::Earlier(place) => format!("earlier{place}"),
            Source::Queue => "queued".to_owned(),
            Source::Checkout | Source::Worktree(_) => format!("local{}", trust.of_folders),
        };
        let mut exceptions = BTreeSet::new();
        for (number, part) in self.parts.iter().enumerate() {
            let is_base = Some(number) == base;
            let rows =
                if is_base { part.segment.matching(&ahead)? } else { Rows::all(part.segment.header.rows) };
            let mark = mark_of(part.source);
            for row in part.visible(rows).descending() {
                let facts = part.segment.facts(row)?;
                exceptions.insert(format!("{mark}:{} {}", Lead::of(facts.ts, now) as u8, facts.line()));
            }
            if is_base {
                for row in &part.hidden {
                    exceptions.insert(format!("hidden {}", part.segment.facts(*row)?.line()));
                }
            }
        }
        let segment = base.map(|base| (self.parts[base].segment.header.id, mark_of(self.parts[base].source)));
        let settings = (&self.settings().identity.humans, self.is_local_only(), &trust.of_signers);
        let exceptions_to_leaks: Vec<&str> = self.leaks().exceptions().collect();
        Ok(Coverage {
            base: format!("{segment:?} {settings:?} {exceptions_to_leaks:?}"),
            exceptions,
            signatures: trust.of_days,
            contracts: self.contracts_state(),
        })
    }

    /// Changes whenever anything but the clock could change an answer: the notes, queued ones included, the
    /// settings, or the contracts.
    pub fn state(&self) -> Result<String> {
        let mut state =
            format!("{} {:?} {}", self.version(), self.settings().identity.humans, self.contracts_state());
        for part in self.parts.iter().filter(|part| matches!(part.source, Source::Landing | Source::Queue)) {
            for row in 0..part.segment.header.rows {
                state += part.segment.facts(row)?.line();
            }
        }
        Ok(state)
    }

    fn trust_state(&self) -> TrustState {
        let verifier = self.verifier.as_ref().filter(|verifier| verifier.policy.is_required);
        verifier.map(|verifier| verifier.state.clone()).unwrap_or_default()
    }
}
