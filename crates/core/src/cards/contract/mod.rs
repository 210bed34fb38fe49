//! `board/cards/<ID>.md`: what a card promises. People write it, so it is read forgivingly.

mod body;
mod header;
mod marked;
mod template;
mod terms;
pub(crate) mod yaml;

use std::collections::BTreeMap;
use std::ops::Range;

use borsh::{BorshDeserialize, BorshSerialize};
use serde::Serialize;
use strum::{Display, IntoStaticStr, VariantArray};

pub(crate) use body::{MOST_CRITERIA, take_criteria};
pub(crate) use header::TITLE_CHARS;
pub use template::template;
pub use terms::Terms;

use super::{ATTRIBUTES, Amounts, Glob, artifacts};
use crate::parse::MOST_OF_ONE_CODE;
use crate::{Code, Leaks, Problem, text};

/// The folder that holds each card's current contract.
pub const CONTRACTS: &str = "board/cards";

/// What kind of actor owns a card.
#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    Serialize,
    Display,
    IntoStaticStr,
    VariantArray,
    BorshSerialize,
    BorshDeserialize,
)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum OwnerType {
    Agent,
    Runner,
    Human,
}

/// How much can go wrong, from least to most.
#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    Serialize,
    Display,
    IntoStaticStr,
    VariantArray,
    BorshSerialize,
    BorshDeserialize,
)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub enum Risk {
    R0,
    R1,
    R2,
    R3,
}

/// How capable a model the work needs.
#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    Serialize,
    Display,
    IntoStaticStr,
    VariantArray,
    BorshSerialize,
    BorshDeserialize,
)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Tier {
    Budget,
    Standard,
    Premium,
}

/// What a contract says. Its text is safe to show.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, BorshSerialize, BorshDeserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
#[allow(missing_docs, reason = "the fields are the file's keys and sections")]
pub struct Contract {
    pub card: String,
    pub title: String,
    pub owner: String,
    pub owner_type: Option<OwnerType>,
    pub risk: Option<Risk>,
    pub tier: Option<Tier>,
    pub parent: Option<String>,
    pub depends_on: Vec<String>,
    pub owns: Vec<Glob>,
    /// The paths that it may change, and other cards too.
    pub shares: Vec<Glob>,
    /// 0 is the most urgent. A card with none comes after those that have one.
    pub priority: Option<u32>,
    /// Whether it must be approved. If not, its implementer finishes it.
    pub review: bool,
    /// Whether it may go without a goal and criteria of its own.
    pub task: bool,
    /// Where it came from: a link into an imported backlog, or the work item on which it was found.
    pub source: Option<String>,
    pub budget: Amounts,
    pub roles: BTreeMap<String, Vec<String>>,
    pub goal: String,
    pub acceptance: Vec<String>,
    /// All of the Markdown that is neither the goal nor a criterion.
    pub details: String,
    /// Whether its file has the marked lines that version 0.1 stored.
    #[serde(skip)]
    is_marked: bool,
}

impl Contract {
    /// Whether this is what `stored` was written from, before some of its lines were marked.
    pub(super) fn is_source_of(&self, stored: &Contract) -> bool {
        stored.is_marked && *stored == Contract { is_marked: true, ..self.clone() }
    }

    /// Whether it is small work, which waits for whoever claims it and needs no owner to hand it out.
    pub(super) fn is_task(&self) -> bool {
        self.task || !self.review
    }

    /// The goal, the criteria and the source, each with a label: what an implementer needs to begin.
    pub fn brief(&self) -> Vec<String> {
        let criteria =
            (1..).zip(&self.acceptance).map(|(number, words)| format!("criterion {number}: {words}"));
        let goal = format!("goal: {}", super::names::one_line(&self.goal));
        let source = self.source.iter().map(|source| format!("source: {source}"));
        [goal].into_iter().chain(criteria).chain(source).collect()
    }
}

/// The path of a card's contract.
pub fn contract_path(card: &str) -> String {
    format!("{CONTRACTS}/{card}.md")
}

/// A contract's file, read.
#[derive(Debug, Clone, Default)]
pub struct ContractFile {
    /// The contract, unless a value is missing or wrong.
    pub contract: Option<Contract>,
    /// Everything wrong with the file, in the order of the text. One with a problem cannot be added.
    pub problems: Vec<Problem>,
    /// With LF line ends and no BOM.
    text: String,
    keys: Vec<(&'static str, Range<usize>)>,
    /// Each key whose value a `#` cuts short, and where that is.
    cut_values: Vec<(&'static str, usize)>,
}

impl ContractFile {
    /// Reads a file. No input makes it fail: what is wrong comes back as problems.
    pub fn parse(content: &[u8], leaks: &Leaks) -> ContractFile {
        let mut file = ContractFile::default();
        match text::decode(content) {
            Ok(text) if !text.contains('\n') => file.read(&text.replace('\r', "\n"), leaks),
            Ok(text) => file.read(&text, leaks),
            Err(problem) => file.problems.push(problem),
        }
        file.problems.sort_by_key(|problem| (problem.line, problem.column));
        file
    }

    /// Whether a file that could be anything has a contract's `card` key, however wrong the rest is.
    pub fn is_meant_as_one(content: &[u8]) -> bool {
        let text = text::decode_input(content).unwrap_or_default();
        let keys = front_matter(&text).and_then(|(yaml, _)| text.get(yaml)).unwrap_or_default();
        let mut keys = keys.lines().filter_map(|line| line.split_once(':'));
        keys.any(|(key, _)| key.trim().trim_matches(['"', '\'']).eq_ignore_ascii_case("card"))
    }

    /// The hash that an `add` or an `amend` records.
    pub fn hash(&self) -> String {
        artifacts::sha256(self.text.as_bytes())
    }

    /// What keeps a readable contract from being added or amended. One that is in force may have these.
    pub(crate) fn draft_problems(&self) -> Vec<Problem> {
        let Some(contract) = &self.contract else { return Vec::new() };
        let at = |bytes, message: String| Problem::at(&self.text, bytes, Code::Contract, message);
        let mut problems = Vec::new();
        for &(key, start) in &self.cut_values {
            let message = format!("`{key}`: YAML takes this # for a comment, so put the value in quotes");
            problems.push(at(start..self.text.len(), message));
        }
        let unedited = [
            ("title", template::TITLE, contract.title == template::TITLE),
            ("goal", template::GOAL, contract.goal == template::GOAL),
            (
                "criterion",
                template::CRITERION,
                contract.acceptance.iter().any(|own| own == template::CRITERION),
            ),
        ];
        for (what, words, _) in unedited.into_iter().filter(|(.., is_unedited)| *is_unedited) {
            let start = self.text.find(words).unwrap_or_default();
            problems.push(at(
                start..start + words.len(),
                format!("the {what} is still the template's: write your own"),
            ));
        }
        problems
    }

    /// The paths and contents that land with its `add` or `amend`.
    pub fn files(&self) -> Vec<(String, Vec<u8>)> {
        let Some(contract) = &self.contract else { return Vec::new() };
        vec![
            (contract_path(&contract.card), self.text.as_str().into()),
            (artifacts::blob_path(&self.hash()), self.text.as_str().into()),
            (ATTRIBUTES.0.to_owned(), ATTRIBUTES.1.into()),
        ]
    }

    /// A problem at a key of the front matter.
    pub(crate) fn problem_at(&self, key: &str, code: Code, message: String) -> Problem {
        let bytes = self.keys.iter().find(|(name, _)| *name == key).map(|(_, bytes)| bytes.clone());
        Problem::at(&self.text, bytes.unwrap_or_default(), code, message)
    }

    pub(crate) fn denied(&self, leaks: &Leaks) -> Vec<Problem> {
        leaks.denied(&self.text)
    }

    fn read(&mut self, text: &str, leaks: &Leaks) {
        self.text = text.to_owned();
        let mut contract = self.read_parts(text);
        let is_sound = self.problems.is_empty();
        self.problems.extend(leaks.problems(text));
        for (bytes, what) in text::unsafe_chars(text).into_iter().take(MOST_OF_ONE_CODE) {
            self.problems.push(Problem::at(text, bytes, Code::UnsafeCharacter, format!("this is {what}")));
        }
        // Masked whatever the problems, since YAML's escapes can spell what the file does not hold.
        let Contract { title, goal, details, acceptance, owns, shares, source, .. } = &mut contract;
        let patterns = owns.iter_mut().chain(shares).map(|glob| &mut glob.source);
        for value in [title, goal, details].into_iter().chain(acceptance).chain(patterns).chain(source) {
            *value = leaks.mask(value);
        }
        self.contract = is_sound.then_some(contract);
    }

    fn read_parts(&mut self, text: &str) -> Contract {
        let mut contract = Contract::default();
        match front_matter(text) {
            Some((yaml, body_start)) => {
                let plain = marked::unmarked(text, yaml.clone());
                contract.is_marked = plain != text;
                header::read(&plain, yaml, &mut contract, self);
                body::read(text, body_start, &mut contract, self);
            }
            None => self.reject(0..0, "a contract starts with its keys between two --- lines"),
        }
        contract
    }

    fn reject(&mut self, bytes: Range<usize>, message: impl Into<String>) {
        if self.problems.len() < MOST_OF_ONE_CODE {
            self.problems.push(Problem::at(&self.text, bytes, Code::Contract, message));
        }
    }
}

/// Where the YAML is, and where the Markdown starts.
pub(crate) fn front_matter(text: &str) -> Option<(Range<usize>, usize)> {
    let mut lines = text::lines_at(text, 0).filter(|(_, line)| !line.trim().is_empty());
    let (opening_at, opening) = lines.next().filter(|(_, line)| line.trim() == "---")?;
    let (closing_at, closing) = lines.find(|(_, line)| matches!(line.trim_end(), "---" | "..."))?;
    Some((opening_at + opening.len() + 1..closing_at, closing_at + closing.len()))
}
