//! Judging other writers' offers, to land them with our own entries.

use agent_board_core::Entry;
use agent_board_core::cards::is_action;
use agent_board_core::items::{Overrides, is_landed_as, known, may_be_overtaken};
use agent_board_git::Edit;
use agent_board_host::Result;
use agent_board_identity::signature_path;
use agent_board_index::{Reader, Source};

use super::line::Ref;
use super::offer::{Contested, Offer, Offered};

/// Other writers' offers, as judged against one commit.
#[derive(Default)]
pub(super) struct Taken {
    pub entries: Vec<Entry>,
    pub signatures: Vec<Edit>,
    /// All that were judged. One that is turned down is deleted too, which gives it back to its writer.
    pub refs: Vec<Ref>,
}

impl Taken {
    /// `reader` has all that lands before the offers.
    pub async fn gather(reader: &Reader<'_>, offers: &[(Ref, Offer)], now_ms: i64) -> Result<Taken> {
        let mut taken = Taken::default();
        for (found, offer) in offers {
            taken.refs.push(found.clone());
            taken.judge(reader, offer, now_ms).await?;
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
