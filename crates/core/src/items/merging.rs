//! What `merge` writes on the board, and what it reads there of other merges.

use std::collections::BTreeSet;

use super::event::{merge_in, merge_link};
use super::outline::Outline;
use super::record::Phase;
use super::writer::Writer;
use super::{Actor, Item, Log, Merged, Overrides, Purpose, State, WorkItems, Written};
use crate::cards::{Card, List, Refusal, Request, Verb};
use crate::state::Logged;
use crate::{Draft, Entry, Kind, Query, rewrap_body};

/// A longer check is named by its start.
const CHECK_CHARS: usize = 80;
/// Older notes are not searched for the work items that have been merged.
const MOST_NOTES: usize = 500;

/// Work that has passed the project's check.
#[derive(Debug, Clone)]
pub struct Merging {
    /// Who merges it.
    pub actor: Actor,
    /// Its work item.
    pub package: String,
    /// The actor's own words, if any.
    pub text: String,
    /// The work's branch.
    pub branch: Option<String>,
    /// The commit of the default branch that the work was put on top of.
    pub base: String,
    /// The work's last commit.
    pub commit: String,
    /// The default branch.
    pub into: String,
    /// The check's shell line.
    pub check: String,
}

/// Where checked work has gone.
#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum Delivered {
    /// It is on the default branch.
    Merged,
    /// It is on a branch of its own, and needs a pull request.
    Proposed,
}

/// Work that waits in a pull request, and is finished as soon as that is merged.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Proposal {
    /// Its work item.
    pub package: String,
    /// The commit that was checked.
    pub commit: String,
    /// The branch that it was pushed to.
    pub branch: Option<String>,
}

/// A work item whose work is on the default branch.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct MergedItem {
    /// Its id.
    pub package: String,
    /// The commit before its own, where `merge` has merged it.
    pub base: Option<String>,
    /// The commit that finished it.
    pub commit: String,
}

impl Item<'_> {
    /// The id of the entry which says that its work waits in a pull request.
    pub(super) fn proposed_in(&self) -> Option<&str> {
        match (self.card, &self.phase) {
            (Some(card), _) if card.is_proposed() => card.latest(Verb::Propose).map(|action| &*action.id),
            (None, Phase::Proposed(note)) => Some(&note.id),
            _ => None,
        }
    }
}

impl<L: Log> WorkItems<'_, L> {
    /// Says on the board where checked work has gone, unless the board says so already. That finishes a task or a plain
    /// item. A card that needs a review is left for its owner.
    pub fn deliver(&self, merging: &Merging, delivered: Delivered) -> Result<Written<()>, L::Error> {
        let item = self.one(&merging.package)?;
        let mut writer = self.writer();
        if self.is_delivered(&item, merging, delivered)? {
            return Ok(writer.finish(()));
        }
        // A `done` would close a blocker that has come since the work was last judged.
        if let Some(obstacle) =
            self.check(&merging.actor, std::slice::from_ref(&item), Purpose::Merge).first()
        {
            let hint = obstacle.cause.advice().unwrap_or("see `agent-board status`");
            return Err(Refusal::new("not-allowed", &obstacle.message, hint).into());
        }
        match item.card {
            Some(card) => drop(self.act_with(
                &mut writer,
                &self.request(card, merging, delivered)?,
                Overrides::default(),
            )?),
            None => drop(self.post_admitted(&mut writer, self.note(&item, merging, delivered))?),
        }
        Ok(writer.finish(()))
    }

    fn is_delivered(&self, item: &Item, merging: &Merging, delivered: Delivered) -> Result<bool, L::Error> {
        let commit = Some(merging.commit.as_str());
        Ok(match (item.card, delivered) {
            (Some(card), Delivered::Merged) => {
                card.commit.is_some() || card.merged_commit.as_deref() == commit
            }
            // Such a card is in review already, and stays there until its owner has merged it.
            (Some(card), Delivered::Proposed) if card.needs_review() => true,
            (_, Delivered::Proposed) => {
                self.proposal_of(item)?.is_some_and(|own| own.commit == merging.commit)
            }
            (None, Delivered::Merged) => self.thread(&[&item.package])?.iter().any(|note| {
                note.kind != Kind::Handoff && merge_in(note.links()).map(|(_, commit)| commit) == commit
            }),
        })
    }

    fn request(&self, card: &Card, merging: &Merging, delivered: Delivered) -> Result<Request, Refusal> {
        let verb = match delivered {
            Delivered::Proposed => Verb::Propose,
            Delivered::Merged if card.needs_review() => Verb::Merge,
            Delivered::Merged => Verb::Done,
        };
        let mut request = Request::new(verb, card.id(), &merging.actor.agent);
        request.text.clone_from(&merging.text);
        request.session.clone_from(&merging.actor.session);
        request.branch.clone_from(&merging.branch);
        request.links.push(merge_link(&merging.base, &merging.commit));
        request.set("commit", &merging.commit)?;
        request.set("check", &self.name_of_check(&merging.check))?;
        if delivered == Delivered::Merged {
            request.set("merged", &merging.into)?;
        }
        Ok(request)
    }

    fn note(&self, item: &Item, merging: &Merging, delivered: Delivered) -> Draft {
        let Merging { commit, into, .. } = merging;
        let check = self.name_of_check(&merging.check);
        let (kind, evidence) = match delivered {
            Delivered::Merged => {
                (Kind::Done, format!("Merged into {into} as {commit:.10}, where `{check}` passed."))
            }
            Delivered::Proposed => {
                (Kind::Handoff, format!("Waits for its pull request. `{check}` passed on {commit:.10}."))
            }
        };
        // An agent may post its `done` before it merges, and an item is finished only once.
        let kind = if item.state == State::Done && kind == Kind::Done { Kind::Finding } else { kind };
        let body = rewrap_body(format!("{}\n{evidence}", merging.text.trim()).trim());
        let mut draft = Draft::new(&merging.actor.agent, kind, body);
        draft.packages.push(item.package.clone());
        draft.session.clone_from(&merging.actor.session);
        draft.branch.clone_from(&merging.branch);
        draft.links.push(merge_link(&merging.base, commit));
        draft
    }

    /// A check may hold what no entry may, such as an absolute path.
    fn name_of_check(&self, line: &str) -> String {
        if !self.config.leaks.permits(line) {
            return "[merge] check".to_owned();
        }
        crate::text::cut(&line.split_whitespace().collect::<Vec<_>>().join(" "), CHECK_CHARS)
    }

    fn post_admitted(&self, writer: &mut Writer<L>, mut draft: Draft) -> Result<Entry, L::Error> {
        draft.resolves = self.admit(&draft.stamp(self.now), Overrides::default())?.resolves;
        if let Some(problem) = draft.problems(self.now, &self.config.leaks).first() {
            let message = format!("the text cannot be in a note: {}", problem.message);
            return Err(Refusal::new(problem.code.as_str(), message, problem.fix).into());
        }
        writer.post(&draft)
    }

    /// The work that waits in pull requests. One with an open blocker is left out, since finishing it would close that.
    pub fn proposals(&self) -> Result<Vec<Proposal>, L::Error> {
        let is_in_review = |outline: &Outline| outline.rank_at(self.now).state == State::InReview;
        let plain = self.select(None, |outline| !outline.has_card && is_in_review(outline))?;
        let mut proposals = Vec::new();
        for item in plain.into_iter().map(Ok).chain(self.of_cards(Card::is_proposed)) {
            let item = item?;
            if item.state == State::InReview {
                proposals.extend(self.proposal_of(&item)?);
            }
        }
        Ok(proposals)
    }

    /// An item's work, if that waits in a pull request.
    pub fn proposal_of(&self, item: &Item) -> Result<Option<Proposal>, L::Error> {
        let Some(id) = item.proposed_in() else { return Ok(None) };
        let commit = match item.card {
            Some(card) => card.latest(Verb::Propose).and_then(|action| action.fields.commit.clone()),
            None => self.log.entry(id)?.and_then(|note| Some(merge_in(note.links())?.1.to_owned())),
        };
        let branch = item.branches().first().map(|name| name.to_string());
        Ok(commit.map(|commit| Proposal { package: item.package.clone(), commit, branch }))
    }

    /// Finishes work whose pull request has been merged. It gives the entry.
    pub(super) fn finish_proposal(
        &self,
        writer: &mut Writer<L>,
        agent: &str,
        package: &str,
        merged: &Merged,
    ) -> Result<Option<Entry>, L::Error> {
        let text = format!(
            "Its pull request is merged: {} has its changes at {:.10}.",
            merged.branch, merged.commit
        );
        if self.cards.get(package).is_none() {
            let mut draft = Draft::new(agent, Kind::Done, text);
            draft.packages.push(package.to_owned());
            return self.post_admitted(writer, draft).map(Some);
        }
        let mut request = Request::new(Verb::Done, package, agent);
        request.text = text;
        request.set("commit", &merged.commit)?;
        request.set("merged", &merged.branch)?;
        Ok(self.act_with(writer, &request, Overrides::default())?.entry)
    }

    /// The work items that were finished or merged at any of these commits.
    pub fn merged_at(&self, commits: &BTreeSet<String>) -> Result<Vec<MergedItem>, L::Error> {
        let mut found = Vec::new();
        for card in self.cards.iter().filter(|card| matches!(card.list, List::Qa | List::Done)) {
            let merged = [&card.merged_commit, &card.commit].into_iter().flatten();
            let Some(commit) = merged.into_iter().find(|commit| commits.contains(*commit)) else { continue };
            let mut ranges =
                card.actions().filter_map(|action| merge_in(action.links.iter().map(String::as_str)));
            let base = ranges.find(|(_, last)| last == commit).map(|(base, _)| base.to_owned());
            found.push(MergedItem { package: card.id().to_owned(), base, commit: commit.clone() });
        }
        let query = Query { kinds: vec![Kind::Done, Kind::Finding], ..Query::default() };
        for note in self.log.newest(&query, MOST_NOTES)?.iter().filter(|note| !note.is_action) {
            let Some((base, commit)) = merge_in(note.links()) else { continue };
            for package in note.packages().filter(|_| commits.contains(commit)) {
                found.push(MergedItem {
                    package: package.to_owned(),
                    base: Some(base.to_owned()),
                    commit: commit.to_owned(),
                });
            }
        }
        Ok(found)
    }
}
