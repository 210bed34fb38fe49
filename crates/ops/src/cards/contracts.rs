//! The contracts of an `add` or an `amend`. Those that come from options depend on the board that they land on.

use std::collections::BTreeSet;

use agent_board_core::cards::{Card, Cards, ContractFile, Refusal, Terms, blob_path};
use agent_board_host::{Error, ErrorKind, Result};
use agent_board_index::{Blobs, Reader};

/// Where the contracts of an action come from.
#[derive(Default)]
pub enum Contracts {
    /// The action is neither an `add` nor an `amend`.
    #[default]
    None,
    Files(Vec<Draft>),
    /// A new task. Where the terms have no id, one is chosen.
    Task(Terms),
    /// The cards with these ids get these terms.
    Amended(Vec<String>, Terms),
}

/// A contract as its writer gave it.
#[derive(Clone)]
pub struct Draft {
    /// What messages call it.
    pub name: String,
    pub content: Vec<u8>,
    /// For a copy that was edited: its card's id, and the hash of the contract that was copied.
    pub copied_from: Option<(String, String)>,
}

impl Draft {
    pub fn new(name: &str, content: Vec<u8>) -> Draft {
        Draft { name: name.to_owned(), content, copied_from: None }
    }

    /// An edited copy must not undo a change that landed while it was being edited, nor become another card's.
    async fn check_origin(&self, reader: &Reader<'_>) -> Result {
        let Some((id, hash)) = &self.copied_from else { return Ok(()) };
        let edited = ContractFile::parse(&self.content, reader.leaks());
        if edited.contract.as_ref().is_some_and(|contract| contract.card != *id) {
            return Err(Error::usage(
                format!("{}: the id of {id} cannot change", self.name),
                "restore `card`",
            ));
        }
        if ![hash, &edited.hash()].contains(&&reader.cards().await?.find(id)?.contract_hash) {
            let message = format!("{id} was amended while you were editing it");
            let hint = format!(
                "your copy would undo that, so bring the change into it from `agent-board card show {id} --contract`"
            );
            return Err(Error::refused(ErrorKind::Rule("stale-version"), message, hint));
        }
        Ok(())
    }
}

impl Contracts {
    /// The contracts to land on this board. `writer` tells this clone from every other.
    pub(super) async fn drafts(&self, reader: &Reader<'_>, writer: &str) -> Result<Vec<Draft>> {
        let cards = reader.cards().await?;
        match self {
            Contracts::None => Ok(Vec::new()),
            Contracts::Files(drafts) => {
                for draft in drafts {
                    draft.check_origin(reader).await?;
                }
                Ok(drafts.clone())
            }
            Contracts::Task(terms) => {
                let mut terms = terms.clone();
                let id = terms.card.clone().unwrap_or_else(|| cards.id_for(&terms, writer));
                terms.card = Some(id.clone());
                Ok(vec![Draft::new(&id, terms.task().into_bytes())])
            }
            Contracts::Amended(ids, terms) => {
                let amended = |(card, stored): (&Card, Vec<u8>)| {
                    Draft::new(card.id(), terms.amended(&stored, reader.leaks()).into_bytes())
                };
                Ok(named_contracts(reader, cards, ids).await?.into_iter().map(amended).collect())
            }
        }
    }

    /// A plan's refusal, with each problem at its place. A contract that stands for options is a file that the user never
    /// saw, so its problems are told by option.
    pub(super) fn explain(&self, drafts: &[Draft], mut refusal: Refusal) -> Error {
        if refusal.problems.is_empty() {
            return refusal.into();
        }
        let mut lines = Vec::new();
        for (place, problem) in &refusal.problems {
            let name = &drafts[*place].name;
            let (class, code) = (problem.class.as_str(), problem.code.as_str());
            lines.push(match self {
                Contracts::Task(_) | Contracts::Amended(..) => by_option(&problem.message),
                _ => format!(
                    "{name}:{}:{}: {class}[{code}]: {}",
                    problem.line, problem.column, problem.message
                ),
            });
        }
        lines.dedup();
        let options = |action| format!("correct the options; `agent-board card {action} --help` lists them");
        (refusal.message, refusal.hint) = match self {
            Contracts::Task(_) => (format!("no card was added: {}", lines.join("; ")), options("add")),
            Contracts::Amended(..) => (
                format!("no card was changed: {}", lines.join("; ")),
                options("amend") + ", and with none it opens the editor",
            ),
            _ => (format!("no card was changed\n{}", lines.join("\n")), refusal.hint),
        };
        refusal.into()
    }
}

/// A problem's message, with the option in place of each key that one sets.
fn by_option(message: &str) -> String {
    let same = ["title", "priority", "owns", "shares", "parent"].map(|key| (key, key));
    let options = [("card", "id"), ("depends_on", "after")].into_iter().chain(same);
    options.fold(message.to_owned(), |text, (key, option)| {
        text.replace(&format!("`{key}`"), &format!("--{option}"))
    })
}

/// Each card that the ids name, once, with the file of its contract.
pub async fn named_contracts<'c>(
    reader: &Reader<'_>,
    cards: &'c Cards,
    ids: &[String],
) -> Result<Vec<(&'c Card, Vec<u8>)>> {
    let mut named = ids.iter().map(|id| cards.find(id)).collect::<Result<Vec<_>, _>>()?;
    let mut seen = BTreeSet::new();
    named.retain(|card| seen.insert(card.id()));
    let stored = stored_contracts(reader, &named).await?;
    Ok(named.into_iter().zip(stored).collect())
}

/// The file of each card's contract, as it was landed.
pub async fn stored_contracts(reader: &Reader<'_>, cards: &[&Card]) -> Result<Vec<Vec<u8>>> {
    let hashes = cards.iter().map(|card| card.contract_hash.clone()).collect();
    let blobs = reader.blobs(&hashes, &Blobs::new()).await?.blobs;
    let stored = |card: &&Card| {
        blobs.get(&card.contract_hash).cloned().ok_or_else(|| {
            let message = format!(
                "the contract of {} is not in this clone, as {}",
                card.id(),
                blob_path(&card.contract_hash)
            );
            Error::failed(ErrorKind::NotFetched, message, "try again once the remote can be reached")
        })
    };
    cards.iter().map(stored).collect()
}
