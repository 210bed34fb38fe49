//! Entries that depend on what is on the board, so that they are judged against the very commit that
//! they land on, and never queued.

use agent_board_core::Entry;
use agent_board_core::cards::Cards;
use async_trait::async_trait;

use crate::landing::{self, Changes, Verdicts};
use crate::remote::{Fetched, Setup};
use crate::view::{self, Freshness, View};
use crate::{Context, Result, cards};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Place {
    Remote,
    /// Under a lock, as there is no remote.
    Checkout,
    /// A dry run.
    Nowhere(Freshness),
}

impl Place {
    pub fn of(setup: &Setup) -> Place {
        if setup.is_local_only() { Place::Checkout } else { Place::Remote }
    }
}

/// The entries to post on this board, and what the caller wants to know of them.
pub type Judge<'a, T> = &'a dyn Fn(&View, &Setup, Cards) -> Result<(Vec<Entry>, T)>;

/// Gives what the judge said of the entries that were posted.
pub async fn post<T>(
    context: &Context<'_>,
    place: Place,
    deadline_ms: i64,
    judge: Judge<'_, T>,
) -> Result<T> {
    let here = async |freshness| {
        let (cards, _) = cards::read(context, freshness).await?;
        view::read(context, Freshness::Silent, |view, setup| judge(view, setup, cards.clone())).await
    };
    match place {
        Place::Nowhere(freshness) => Ok(here(freshness).await?.1),
        Place::Checkout => {
            let checkout = cards::Checkout::lock(context, deadline_ms).await?;
            let (entries, verdict) = here(Freshness::Offline).await?;
            checkout.write(&Changes { entries, ..Changes::default() }).await.map(|()| verdict)
        }
        Place::Remote => {
            let tries = Tries { context, judge, verdicts: Verdicts::default() };
            tries.verdicts.of(&landing::land_action(context, &tries, deadline_ms).await?)
        }
    }
}

struct Tries<'a, T> {
    context: &'a Context<'a>,
    judge: Judge<'a, T>,
    verdicts: Verdicts<T>,
}

#[async_trait(?Send)]
impl<T> landing::Action for Tries<'_, T> {
    async fn changes(&self, tip: &Fetched<'_>, view: &View<'_>) -> Result<Changes> {
        let (entries, verdict) =
            (self.judge)(view, &tip.setup, cards::at_tip(self.context, tip, view).await?)?;
        let changes = Changes { entries, ..Changes::default() };
        self.verdicts.record(&changes, verdict);
        Ok(changes)
    }
}

/// The entry under an id that the board lacks.
pub fn with_free_id(view: &View, entry: Entry) -> Result<Entry> {
    let (mut candidate, mut draw) = (entry, 0);
    while view.find(&candidate.id)?.is_some() {
        draw += 1;
        candidate = candidate.with_drawn_id(draw);
    }
    Ok(candidate)
}
