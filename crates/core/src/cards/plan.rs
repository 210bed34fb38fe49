//! Adding and amending contracts, and what must hold between them.

use std::collections::{BTreeMap, BTreeSet};

use sha2::{Digest, Sha256};

use super::{
    Acted, Action, Card, Cards, ContractFile, Glob, List, Outside, Refusal, Request, Terms, Verb, Who,
};
use super::{graph, handle, sha256};
use crate::{Code, Problem};

/// The search ends soon after so many, or a plan whose cards all own one path would have millions.
const MOST_OVERLAPS: usize = 500;

/// The digits of a chosen id. They leave out the letters that look like others.
const ID_DIGITS: &[u8; 32] = b"0123456789abcdefghjkmnpqrstvwxyz";
const ID_LENGTH: usize = 7;

/// Something wrong between cards: the card that has it, the key of its contract, and the message.
pub(super) type Conflict<'a> = (&'a Card, &'static str, String);

impl Cards {
    /// Adds or amends a card for each file, or changes nothing. `request` gives the verb and the actor,
    /// and its `card` is not used. A contract that is in force already gives no entry.
    pub fn land_plan(
        &mut self,
        files: &[ContractFile],
        request: &Request,
        outside: &Outside,
    ) -> Result<Vec<Acted>, Refusal> {
        let mut problems = Vec::new();
        for (place, file) in files.iter().enumerate() {
            let as_draft = if self.has_in_force(file) { Vec::new() } else { file.draft_problems() };
            let found = file.problems.iter().cloned().chain(file.denied(&outside.leaks)).chain(as_draft);
            problems.extend(found.map(|problem| (place, problem)));
        }
        refuse_any(problems)?;

        let (mut planned, mut acted, mut places) = (self.clone(), Vec::new(), BTreeMap::new());
        for (place, file) in files.iter().enumerate() {
            let id = file.contract.as_ref().map(|contract| contract.card.to_ascii_lowercase());
            if places.insert(id.unwrap_or_default(), place).is_some() {
                let message = "another file of the plan has this id too".to_owned();
                refuse_any(vec![(place, file.problem_at("card", Code::CardPlan, message))])?;
            }
            acted.push(planned.land_contract(file, request, outside)?);
        }

        let place_of = |card: &Card| places.get(&card.id().to_ascii_lowercase()).copied();
        let is_changed = |card: &Card| place_of(card).is_some_and(|place| acted[place].entry.is_some());
        let locate = |(card, key, message): Conflict| match place_of(card) {
            Some(place) => (place, files[place].problem_at(key, Code::CardPlan, message)),
            // An amendment took away the dependency that kept two other cards apart.
            None => (0, files[0].problem_at("depends_on", Code::CardPlan, message)),
        };
        refuse_any(planned.conflicts(is_changed).into_iter().map(locate).collect())?;
        *self = planned;
        Ok(acted)
    }

    /// The id for a new task that was given none. `writer` tells this clone from every other. The same terms from the
    /// same writer get the same id while that task is open, so a repeated command adds no second one.
    pub fn id_for(&self, terms: &Terms, writer: &str) -> String {
        let mut id = hashed_id(&format!("{writer}\n{}", terms.task()));
        while let Some(card) = self.get(&id) {
            let hash = sha256(Terms { card: Some(id.clone()), ..terms.clone() }.task().as_bytes());
            let first_hash = card.latest(Verb::Add).and_then(|add| add.fields.contract.as_ref());
            if card.list != List::Done && first_hash == Some(&hash) && !card.is_retitled() {
                break;
            }
            id = hashed_id(&id);
        }
        id
    }

    /// Refuses to reopen a card that could not be added as the board is now.
    pub(super) fn check_reopening(&self, card: &Card, action: &Action) -> Result<(), Refusal> {
        if let Some(root) = self.lineage(card).skip(1).find(|above| above.has_archive) {
            let message = format!("{} belongs to {}, which is archived", card.id(), root.id());
            return Err(Refusal::new(
                "not-allowed",
                message,
                format!("first run `{}`", root.command(Verb::Reopen)),
            ));
        }
        if card.paths().next().is_none() {
            return Ok(());
        }
        let mut reopened = self.clone();
        reopened.apply(action.clone(), card.contract.clone());
        match reopened.overlaps(&|other: &Card| other.id() == card.id()).into_iter().next() {
            Some((.., message)) => Err(Refusal::new(
                Code::CardPlan.as_str(),
                message,
                "finish the other card first, or amend its paths",
            )),
            None => Ok(()),
        }
    }

    /// Whether this file is the contract that its card has now.
    pub(super) fn has_in_force(&self, file: &ContractFile) -> bool {
        let card = file.contract.as_ref().and_then(|contract| self.get(&contract.card));
        card.is_some_and(|card| file.hash() == card.contract_hash)
    }

    pub(crate) fn land_contract(
        &mut self,
        file: &ContractFile,
        request: &Request,
        outside: &Outside,
    ) -> Result<Acted, Refusal> {
        let (contract, hash) = (file.contract.clone().unwrap_or_default(), file.hash());
        let card = if request.verb == Verb::Add {
            self.get(&contract.card)
        } else {
            Some(self.find(&contract.card)?)
        };
        if let Some(card) = card {
            let in_force = card.actions().rfind(|action| action.fields.contract.is_some());
            let is_same = hash == card.contract_hash || contract.is_source_of(&card.contract);
            let agent = handle(&request.agent)?;
            let may_amend =
                request.verb == Verb::Amend && card.lets(Who::Owner, &agent, outside.humans.contains(&agent));
            let repeated = in_force.filter(|action| is_same && (may_amend || action.agent == agent));
            if let Some(earlier) = repeated.and_then(|action| card.acted(action.number)) {
                return Ok(earlier);
            }
            // Two spellings would be two files, which macOS and Windows cannot both check out.
            if request.verb == Verb::Amend && card.id() != contract.card {
                let message = format!("the card's id is spelled {}", card.id());
                return Err(Refusal::new("invalid-value", message, "keep that spelling in `card`"));
            }
        }
        let mut request = Request { card: contract.card.clone(), ..request.clone() };
        request.fields.contract = Some(hash);
        if request.text.trim().is_empty() {
            let what = if request.verb == Verb::Add { "Added" } else { "Amended" };
            request.text = format!("{what}: {}", contract.title);
        }
        self.keep(self.write(&request, Some(contract), outside)?)
    }

    /// Unknown ids, cycles and overlaps, as far as the changed cards bear on them.
    pub(super) fn conflicts(&self, is_changed: impl Fn(&Card) -> bool) -> Vec<Conflict<'_>> {
        let mut found = Vec::new();
        let cards: Vec<&Card> = self.iter().collect();
        let places: BTreeMap<&str, usize> = cards.iter().map(|card| card.id()).zip(0..).collect();
        let place_of = |id: &String| Some(places[self.get(id)?.id()]);
        let edges = |card: &&Card| card.contract.depends_on.iter().filter_map(place_of).collect();
        let edges: Vec<Vec<usize>> = cards.iter().map(edges).collect();
        let is_doubtful = graph::doubtful(&edges);
        for (place, &card) in cards.iter().enumerate().filter(|(_, card)| is_changed(card)) {
            let (id, contract) = (card.id(), &card.contract);
            let named = contract.parent.iter().map(|id| ("parent", id));
            for (key, other) in named.chain(contract.depends_on.iter().map(|id| ("depends_on", id))) {
                if self.get(other).is_none() {
                    found.push((
                        card,
                        key,
                        format!("{id} names {other}, which is neither on the board nor in the plan"),
                    ));
                }
            }
            let parent = contract.parent.as_ref().and_then(|parent| self.get(parent));
            if parent.is_some_and(|parent| self.lineage(parent).any(|above| above.id() == id)) {
                found.push((card, "parent", format!("{id} is its own ancestor")));
            }
            if card.list != List::Done && self.is_archived(card) {
                found.push((card, "parent", format!("{id} would belong to an archived deliverable")));
            }
            if is_doubtful[place] && graph::reaches(&edges, place, place) {
                found.push((card, "depends_on", format!("{id} depends on itself, through a cycle")));
            }
        }
        found.extend(self.overlaps(&is_changed));
        found
    }

    /// The cards that `card` depends on, directly or through those for which `follows` holds.
    fn dependencies<'a>(&'a self, card: &'a Card, follows: fn(&Card) -> bool) -> BTreeSet<&'a str> {
        let (mut found, mut waiting) = (BTreeSet::new(), vec![card]);
        while let Some(card) = waiting.pop() {
            let direct =
                card.contract.depends_on.iter().filter(|_| follows(card)).filter_map(|id| self.get(id));
            waiting.extend(direct.filter(|other| found.insert(other.id())));
        }
        found
    }

    fn overlaps(&self, is_changed: &impl Fn(&Card) -> bool) -> Vec<Conflict<'_>> {
        // A dependency keeps two cards apart only while the later one has not been started.
        let is_unstarted = |card: &Card| card.list != List::Done && card.implementer.is_none();
        let open = self.iter().filter(|card| card.list != List::Done && card.paths().next().is_some());
        let open: Vec<_> = open
            .map(|card| {
                let before = self.dependencies(card, is_unstarted);
                let is_affected =
                    is_changed(card) || before.iter().filter_map(|id| self.get(id)).any(is_changed);
                (card, before, is_affected)
            })
            .collect();
        let mut by_stem: BTreeMap<String, Vec<usize>> = BTreeMap::new();
        for (place, (card, ..)) in open.iter().enumerate() {
            card.paths().for_each(|glob| by_stem.entry(glob.stem()).or_default().push(place));
        }
        let mut found = Vec::new();
        for (place, (a, before_a, is_a_affected)) in open.iter().enumerate() {
            if found.len() >= MOST_OVERLAPS {
                break;
            }
            let near: BTreeSet<usize> = a
                .paths()
                .flat_map(|glob| with_related_stem(&by_stem, glob.stem()))
                .filter(|other| *other > place)
                .collect();
            for (b, before_b, is_b_affected) in near.into_iter().map(|other| &open[other]) {
                if (*is_a_affected || *is_b_affected)
                    && !before_a.contains(b.id())
                    && !before_b.contains(a.id())
                {
                    let (own, other) = if is_changed(b) { (b, a) } else { (a, b) };
                    found.extend(overlap(own, other).map(|(key, message)| (*own, key, message)));
                }
            }
        }
        found
    }
}

/// An id of the form `T-k3v9x2m` that stands for a text.
pub(crate) fn hashed_id(text: &str) -> String {
    let digits = Sha256::digest(text).into_iter().take(ID_LENGTH);
    "T-".chars()
        .chain(digits.map(|byte| char::from(ID_DIGITS[usize::from(byte) % ID_DIGITS.len()])))
        .collect()
}

/// Two patterns can match one path only where the stem of one starts with that of the other.
fn with_related_stem(by_stem: &BTreeMap<String, Vec<usize>>, stem: String) -> Vec<usize> {
    let shorter = stem.char_indices().filter_map(|(end, _)| by_stem.get(&stem[..end]));
    let longer = by_stem.range(stem.clone()..).take_while(|(other, _)| other.starts_with(&stem));
    shorter.chain(longer.map(|(_, places)| places)).flatten().copied().collect()
}

/// The key of `own` that collides with `other`, and how.
fn overlap(own: &Card, other: &Card) -> Option<(&'static str, String)> {
    let (own_id, other_id) = (own.id(), other.id());
    let both_own = common_path(&own.contract.owns, &other.contract.owns, |_| true)
        .map(|(a, b, path)| ("owns", format!("{own_id} (`{a}`) and {other_id} (`{b}`) both own `{path}`")));
    let owned_and_shared = |key, owner: &Card, sharer: &Card| {
        // What the owner shares too is not its alone.
        let is_kept = |shared: &Glob| !owner.contract.shares.iter().any(|own| own.covers(shared));
        let (a, b, path) = common_path(&owner.contract.owns, &sharer.contract.shares, is_kept)?;
        let (owner, sharer) = (owner.id(), sharer.id());
        Some((
            key,
            format!("{sharer} shares `{path}` (`{b}`), which {owner} owns (`{a}`) and does not share"),
        ))
    };
    let (key, collision) = both_own
        .or_else(|| owned_and_shared("owns", own, other))
        .or_else(|| owned_and_shared("shares", other, own))?;
    Some((key, crate::Leaks::default().mask(&format!("{collision}, and neither waits for the other"))))
}

/// A pattern of each list, and a path that both match. Of the second list only the wanted ones count.
fn common_path<'a>(
    first: &'a [Glob],
    second: &'a [Glob],
    is_wanted: impl Fn(&Glob) -> bool,
) -> Option<(&'a str, &'a str, String)> {
    // Git cannot have a file and a folder of one name, so `src/api` collides with `src/api/x`.
    let as_folder = |a: &Glob, b: &Glob| {
        let (head, below) = b.as_str().split_at_checked(a.as_str().len())?;
        (below.starts_with('/') && head.eq_ignore_ascii_case(a.as_str()) && !head.contains('*'))
            .then(|| head.to_owned())
    };
    let mut pairs = first.iter().flat_map(|a| second.iter().filter(|b| is_wanted(b)).map(move |b| (a, b)));
    pairs.find_map(|(a, b)| {
        let path = a.overlap(b).or_else(|| as_folder(a, b)).or_else(|| as_folder(b, a))?;
        Some((a.as_str(), b.as_str(), path))
    })
}

fn refuse_any(mut problems: Vec<(usize, Problem)>) -> Result<(), Refusal> {
    problems.sort_by_key(|(place, problem)| (*place, problem.line));
    let Some((_, first)) = problems.first() else { return Ok(()) };
    let refusal =
        Refusal::new(first.code.as_str(), format!("no card was changed: {}", first.message), first.fix);
    Err(Refusal { problems, ..refusal })
}

impl Card {
    /// The patterns of the paths that it may change: those that it owns, and those that it shares.
    pub fn paths(&self) -> impl Iterator<Item = &Glob> {
        self.contract.owns.iter().chain(&self.contract.shares)
    }

    /// Those of these paths that the card neither owns nor shares.
    pub fn strays<'a>(&self, paths: impl IntoIterator<Item = &'a str>) -> Vec<&'a str> {
        paths.into_iter().filter(|path| !self.paths().any(|glob| glob.matches(path))).collect()
    }
}
