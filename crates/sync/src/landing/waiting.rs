//! Waiting refs. A writer that has lost a race leaves its entries on a ref of its own, which nobody contends, and
//! whoever lands next takes all that wait. The ref names one commit, whose message holds the entries.

use agent_board_core::cards::is_action;
use agent_board_core::items::{Basis, Overrides, is_landed_as, known, may_be_overtaken};
use agent_board_core::limits::INPUT_BYTES;
use agent_board_core::{Entry, Problem, id, layout, parse_entry_with};
use agent_board_git::{Cause, Edit, Fault, ObjectStore, waiting_folder};
use agent_board_host::disk::{Keep, checked_json};
use agent_board_host::state::Durable;
use agent_board_host::{Object, ObjectKind, Oid, Patience, Result, Update};
use agent_board_identity::{Payload, Proof, signature_path};
use agent_board_index::{Reader, Source};
use serde::{Deserialize, Serialize};

use crate::remote::Fetched;
use crate::workspace::Workspace;

const FORMAT: u32 = 1;
const SUBJECT: &str = "board: waiting\n\n";
/// Each ref adds two arguments to a push, and Windows allows a command line 32,000 characters.
const MOST_TAKEN: usize = 180;
const MOST_NOTES: usize = 100;

#[derive(Serialize, Deserialize)]
pub(super) struct Offer {
    format: u32,
    /// Each note is followed by the card actions that it stands for.
    notes: Vec<Offered>,
    /// An exclusive start or a claim, which lands after the notes or not at all.
    contested: Option<Contested>,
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

impl Offered {
    pub fn of(entry: &Entry, signatures: &[Edit]) -> Offered {
        let own = signatures.iter().find(|(path, _)| *path == signature_path(&entry.id));
        let signature = own.and_then(|(_, content)| String::from_utf8(content.clone()?).ok());
        Offered { id: entry.id.clone(), text: entry.render(), signature, basis: Basis::default() }
    }

    /// The entry, if it passes all that a new note of this machine's own must.
    fn checked(&self, reader: &Reader) -> Option<Entry> {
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

impl Offer {
    pub fn new(notes: Vec<Offered>, contested: Option<Contested>) -> Option<Offer> {
        (notes.len() <= MOST_NOTES).then_some(Offer { format: FORMAT, notes, contested })
    }
}

/// This machine's waiting ref. It is on the disk before it is on the remote, so that a kill leaves none unknown.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct OwnRef {
    pub name: String,
    pub commit: Oid,
}

impl OwnRef {
    fn file(workspace: &Workspace) -> String {
        workspace.state().durable(Durable::Waiting)
    }

    pub fn load(workspace: &Workspace) -> Option<OwnRef> {
        workspace.host.read_json(&OwnRef::file(workspace))
    }

    pub fn forget(workspace: &Workspace) {
        let _ = workspace.host.files.remove_file(&OwnRef::file(workspace));
    }

    /// Writes the offer's commit here, and records the ref. `None` where that cannot be done.
    pub async fn prepare(workspace: &Workspace<'_>, tip: &Fetched<'_>, offer: &Offer) -> Option<OwnRef> {
        let is_sha256 = workspace.repo()?.uses_sha256();
        let tree = Object::new(ObjectKind::Tree, Vec::new(), is_sha256);
        let writer = format!("agent-board <agent-board@localhost> {} +0000", workspace.now().unix().max(0));
        let text = format!(
            "tree {}\nauthor {writer}\ncommitter {writer}\n\n{SUBJECT}{}\n",
            tree.oid,
            serde_json::to_string(offer).ok()?
        );
        let commit = Object::new(ObjectKind::Commit, text.into_bytes(), is_sha256);
        // The time comes first, so that the longest wait is served first.
        let name = format!(
            "{}/{:011x}{:08x}",
            waiting_folder(&tip.branch.name),
            workspace.now_ms(),
            workspace.host.clock.random()
        );
        let own = OwnRef { name, commit: commit.oid };
        tip.store.write(vec![tree, commit]).await.ok()?;
        workspace
            .host
            .replace(&OwnRef::file(workspace), checked_json(&own).as_bytes(), Keep::Durable)
            .ok()?;
        Some(own)
    }

    pub async fn push(&self, store: &ObjectStore<'_>, patience: Patience) -> Result<(), Fault> {
        store.update(Update { name: self.name.clone(), from: None, to: Some(self.commit) }, patience).await
    }

    /// Gives whether it was still there. If not, another writer has landed it or turned it down.
    pub async fn withdraw(&self, store: &ObjectStore<'_>, patience: Patience) -> Result<bool, Fault> {
        match store
            .update(Update { name: self.name.clone(), from: Some(self.commit), to: None }, patience)
            .await
        {
            Err(fault) if fault.cause == Cause::LostRace && fault.detail.contains("stale info") => Ok(false),
            withdrawn => withdrawn.map(|()| true),
        }
    }
}

/// Other writers' offers, as judged against one commit.
#[derive(Default)]
pub(super) struct Taken {
    pub entries: Vec<Entry>,
    pub signatures: Vec<Edit>,
    /// All that were judged. One that is turned down is deleted too, which gives it back to its writer.
    pub refs: Vec<(String, Oid)>,
}

impl Taken {
    /// `reader` has all that lands before them.
    pub async fn gather(
        workspace: &Workspace<'_>,
        tip: &Fetched<'_>,
        reader: &Reader<'_>,
        own: Option<&OwnRef>,
    ) -> Result<Taken> {
        let others = tip.waiting.iter().flatten().filter(|(name, _)| own.is_none_or(|own| own.name != *name));
        let refs: Vec<&(String, Oid)> = others.take(MOST_TAKEN).collect();
        let commits =
            tip.store.read(&refs.iter().map(|(_, commit)| *commit).collect::<Vec<_>>(), INPUT_BYTES).await?;
        let mut taken = Taken::default();
        for (found, commit) in refs.into_iter().zip(commits) {
            let text = String::from_utf8_lossy(&commit);
            let json = text
                .split_once(SUBJECT)
                .and_then(|(_, json)| serde_json::from_str::<serde_json::Value>(json).ok());
            // A newer program's is left to a newer program.
            if json.as_ref().and_then(|json| json["format"].as_u64()) > Some(FORMAT.into()) {
                continue;
            }
            taken.refs.push(found.clone());
            let offer = json.and_then(|json| serde_json::from_value::<Offer>(json).ok());
            if let Some(offer) =
                offer.filter(|offer| offer.notes.len() <= MOST_NOTES && commit.len() <= INPUT_BYTES)
            {
                taken.judge(reader, &offer, workspace.now_ms()).await?;
            }
        }
        Ok(taken)
    }

    /// Nothing is stamped again or chosen again, and nothing lands after a note of the same offer that cannot.
    async fn judge(&mut self, base: &Reader<'_>, offer: &Offer, now_ms: i64) -> Result {
        let mut rest = offer.notes.as_slice();
        while let [_, later @ ..] = rest {
            let is_action = |offered: &&Offered| offered.checked(base).is_some_and(|entry| is_action(&entry));
            let (note_and_actions, later) = rest.split_at(1 + later.iter().take_while(is_action).count());
            if !self.take(base, note_and_actions, None).await? {
                return Ok(());
            }
            rest = later;
        }
        if let Some(contested) = offer.contested.as_ref().filter(|contested| now_ms < contested.deadline_ms) {
            self.take(base, std::slice::from_ref(&contested.entry), Some(contested)).await?;
        }
        Ok(())
    }

    /// Takes a note with its card actions, or a contested entry, if that is just what its writer would land now.
    /// It gives whether the rest of the offer may follow.
    async fn take(
        &mut self,
        base: &Reader<'_>,
        offered: &[Offered],
        contested: Option<&Contested>,
    ) -> Result<bool> {
        let entries: Option<Vec<Entry>> = offered.iter().map(|offered| offered.checked(base)).collect();
        let Some(entries @ [entry, ..]) = entries.as_deref() else { return Ok(false) };
        let reader = base.clone().with_entries(Source::Landing, &self.entries)?;
        if reader.get(&entry.id)?.is_some_and(|there| is_landed_as(entry, &there.entry)) {
            return Ok(true);
        }
        let known = known(&reader, entry, &[])?;
        if reader.is_taken(&entry.id)? || known.dangling(entry).is_some() {
            return Ok(false);
        }
        let is_fit = match contested {
            None if is_action(entry) || known.repeated.is_some() => false,
            None if !may_be_overtaken(entry) && !reader.has_cards()? => entries.len() == 1,
            None => reader.items().await?.settle(entry, &offered[0].basis)?.entries == entries,
            Some(Contested { reopen, .. }) => {
                let overrides = Overrides { reopen: *reopen, take_over: false };
                reader.items().await?.admits(entry, overrides)
            }
        };
        if is_fit {
            let signed = offered.iter().filter_map(|offered| Some((&offered.id, offered.signature.clone()?)));
            self.signatures.extend(signed.map(|(id, text)| (signature_path(id), Some(text.into_bytes()))));
            self.entries.extend_from_slice(entries);
        }
        Ok(is_fit)
    }
}
