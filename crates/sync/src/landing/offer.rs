//! What a waiting ref holds. A writer that has lost a race leaves one, which nobody contends. It names a commit with
//! no files, whose message is an [`Offer`] in JSON.

use agent_board_core::items::Basis;
use agent_board_core::limits::INPUT_BYTES;
use agent_board_core::{Entry, Problem, id, layout, parse_entry_with};
use agent_board_git::Edit;
use agent_board_identity::{Payload, Proof, signature_path};
use agent_board_index::Reader;
use serde::{Deserialize, Serialize};

const FORMAT: u32 = 1;
const SUBJECT: &str = "board: waiting\n\n";
const MOST_NOTES: usize = 100;

/// One that any release wrote must still land, so a field can be added but never changed.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Offer {
    format: u32,
    /// Each note is followed by the card actions that it stands for.
    pub notes: Vec<Offered>,
    /// An exclusive start or a claim, which lands after the notes or not at all.
    pub contested: Option<Contested>,
    /// In place of entries: its writer has something that only it can judge, and asks the others to let it push.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub turn: Option<Turn>,
    /// In place of entries: the host did not let its writer delete the ref, so nobody should leave another.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_undeletable: bool,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Offered {
    pub id: String,
    pub text: String,
    pub signature: Option<String>,
    #[serde(default)]
    pub basis: Basis,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Contested {
    pub entry: Offered,
    pub reopen: bool,
    /// By then its writer has given up.
    pub deadline_ms: i64,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct Turn {
    /// How long one try takes its writer.
    pub try_ms: i64,
    /// By then its writer has given up.
    pub deadline_ms: i64,
}

impl Offer {
    /// `None` for more than others would take.
    pub fn of_entries(notes: Vec<Offered>, contested: Option<Contested>) -> Option<Offer> {
        (notes.len() <= MOST_NOTES).then_some(Offer { format: FORMAT, notes, contested, ..Offer::default() })
    }

    pub fn of_turn(turn: Turn) -> Offer {
        Offer { format: FORMAT, turn: Some(turn), ..Offer::default() }
    }

    pub fn undeletable() -> Offer {
        Offer { format: FORMAT, is_undeletable: true, ..Offer::default() }
    }

    pub fn message(&self) -> String {
        format!("{SUBJECT}{}\n", serde_json::to_string(self).unwrap_or_default())
    }

    /// Anyone can push such a commit, so one that is damaged or too large is an empty offer. `None` for a newer
    /// program's, which is left to a newer program.
    pub fn read(commit: &[u8]) -> Option<Offer> {
        let text = String::from_utf8_lossy(commit);
        let json = text.split_once(SUBJECT).map_or("", |(_, json)| json);
        let json: serde_json::Value = serde_json::from_str(json).unwrap_or_default();
        if json["format"].as_u64() > Some(FORMAT.into()) {
            return None;
        }
        let offer: Offer = serde_json::from_value(json).unwrap_or_default();
        let is_too_large = offer.notes.len() > MOST_NOTES || commit.len() > INPUT_BYTES;
        Some(if is_too_large { Offer::default() } else { offer })
    }
}

impl Offered {
    pub fn of(entry: &Entry, signatures: &[Edit]) -> Offered {
        let own = signatures.iter().find(|(path, _)| *path == signature_path(&entry.id));
        let signature = own.and_then(|(_, content)| String::from_utf8(content.clone()?).ok());
        Offered { id: entry.id.clone(), text: entry.render(), signature, basis: Basis::default() }
    }

    /// The entry, if it passes all that a new note of this machine's own must.
    pub fn checked(&self, reader: &Reader) -> Option<Entry> {
        id::parse(&self.id)?;
        let parsed = parse_entry_with(&layout::entry_path(&self.id), &self.text, reader.leaks());
        let is_faulty =
            parsed.problems.iter().chain(&reader.leaks().denied(&self.text)).any(Problem::is_failure);
        let entry =
            parsed.entry.filter(|entry| !is_faulty && entry.render() == self.text && !entry.is_redacted())?;
        let proof = Proof::of(
            &Payload::of(&entry.id, self.text.as_bytes()),
            self.signature.as_deref().map(str::as_bytes),
        );
        let is_trusted = match reader.policy().filter(|policy| policy.is_required) {
            Some(policy) => policy.signers.judge(&entry, proof).trusted,
            None => self.signature.is_none() || matches!(proof, Proof::By(_)),
        };
        is_trusted.then_some(entry)
    }
}
