//! Taking turns to merge, so that no check is spent on a tip which another merge is about to move.
//!
//! Whoever makes the ref `current` has the turn. The others each leave a numbered ticket, and go in that order. A turn
//! is a courtesy: where the host takes no such refs, merges race, and each still pushes only what it has checked.

use std::collections::BTreeSet;

use agent_board_git::{Fault, Upstream};
use agent_board_host::state::Cache;
use agent_board_host::{Oid, Result, Update, paths};
use agent_board_sync::Workspace;
use agent_board_sync::landing::{HostLimits, empty_commit};

const FOLDER: &str = "refs/agent-board/merging/";
const CURRENT: &str = "refs/agent-board/merging/current";
const TICKET: &str = "refs/agent-board/merging/ticket-";
/// The message of the commit that a ref gets where the host does not let it be deleted. Nobody then makes another.
const CLOSED: &str = "board: no turns to merge\n";

/// How often the holder shows that it is alive, while others wait. Each time costs a push.
const RENEW_EVERY_MS: i64 = 10_000;
/// The first in line is taken for dead once its ref has stood still for this long, by the clock of whoever watches it.
const SILENT_MS: i64 = 25_000;
const SHORTEST_PAUSE_MS: i64 = 150;
const LONGEST_PAUSE_MS: i64 = 5000;
/// After this many failures in a row, a merge goes on with no turn.
const MOST_FAILURES: u32 = 4;
const MARKS_LAST_MS: i64 = 24 * 3_600_000;

/// A ref by its whole name, with its commit.
type Ref = (String, Oid);

/// What a merge keeps in mind while it waits.
struct PlaceInLine {
    /// The commit for our refs.
    mark: Oid,
    /// The commit that says that there are no turns.
    closed: Oid,
    /// Our ticket's whole name, once we have one.
    ticket: Option<String>,
    /// The first in line, and since when we have seen it unchanged.
    first: Option<(Ref, i64)>,
}

enum Move {
    Go,
    LookAgain,
}

pub(super) struct Turn<'a> {
    workspace: &'a Workspace<'a>,
    upstream: &'a Upstream<'a>,
    /// The commits that we have made for our refs. No other merge has the same.
    marks: BTreeSet<Oid>,
    /// Our refs that may be there.
    own: Vec<Ref>,
    renew_at_ms: i64,
}

impl<'a> Turn<'a> {
    /// For a push that competes with no merge.
    pub fn none(workspace: &'a Workspace<'a>, upstream: &'a Upstream<'a>) -> Turn<'a> {
        Turn { workspace, upstream, marks: BTreeSet::new(), own: Vec::new(), renew_at_ms: 0 }
    }

    /// Waits until it is our turn, or there are no turns to be had, or a signal comes.
    pub async fn take(workspace: &'a Workspace<'a>, upstream: &'a Upstream<'a>) -> Result<Turn<'a>> {
        let mut turn = Turn::none(workspace, upstream);
        if HostLimits::most_refs(workspace) > 0 {
            turn.wait().await?;
            turn.remove_own(TICKET).await;
        }
        turn.renew_at_ms = workspace.now_ms() + RENEW_EVERY_MS;
        Ok(turn)
    }

    async fn wait(&mut self) -> Result {
        let workspace = self.workspace;
        let mut place = PlaceInLine {
            mark: self.new_mark().await?,
            closed: empty_commit::write(workspace, &workspace.git.objects(), CLOSED).await?,
            ticket: None,
            first: None,
        };
        let mut failures = 0;
        while failures < MOST_FAILURES && !workspace.host.processes.is_interrupted() {
            match self.move_up(&mut place).await {
                Ok(Move::Go) => break,
                Ok(Move::LookAgain) => failures = 0,
                Err(fault) if fault.is_refusal() => break,
                Err(_) => failures += 1,
            }
        }
        Ok(())
    }

    /// Looks at the line once, and takes the turn, or else a ticket and a pause.
    async fn move_up(&mut self, place: &mut PlaceInLine) -> Result<Move, Fault> {
        let mark = place.mark;
        // `current` comes before every ticket.
        let mut line = self.upstream.refs(FOLDER).await?;
        line.sort();
        let is_closed = line.iter().any(|(_, commit)| *commit == place.closed);
        if is_closed || line.contains(&(CURRENT.to_owned(), mark)) {
            return Ok(Move::Go);
        }
        let is_ahead = |(name, _): &&Ref| place.ticket.as_ref().is_none_or(|own| name < own);
        let ahead: Vec<&Ref> = line.iter().filter(is_ahead).collect();
        let Some(&first) = ahead.first() else {
            self.create(CURRENT, mark).await?;
            return Ok(Move::Go);
        };
        if line.iter().all(|(_, commit)| *commit != mark) {
            self.create(place.ticket.get_or_insert_with(|| next_ticket(&line, mark)), mark).await?;
        }
        let now_ms = self.workspace.now_ms();
        place.first.take_if(|(earlier, _)| earlier != first);
        let (_, since_ms) = place.first.get_or_insert((first.clone(), now_ms));
        self.wait_behind(first, ahead.len(), now_ms - *since_ms).await?;
        Ok(Move::LookAgain)
    }

    /// One pause in the line, or else the removal of the merge at its head, if that has died.
    async fn wait_behind(&self, first: &Ref, ahead: usize, unchanged_ms: i64) -> Result<(), Fault> {
        if unchanged_ms > SILENT_MS || self.has_died_here(first.1) {
            return self.delete(first).await;
        }
        self.workspace.messages.progress(&format!("Waiting for a turn to merge, behind {ahead}"));
        let pause_ms = (unchanged_ms / 8).max(SHORTEST_PAUSE_MS) * ahead as i64;
        self.workspace.host.clock.sleep(pause_ms.min(LONGEST_PAUSE_MS)).await;
        Ok(())
    }

    /// Call this often. It shows those who wait that we are alive.
    pub async fn keep_alive(&mut self) {
        if self.own.is_empty() || self.workspace.now_ms() < self.renew_at_ms {
            return;
        }
        self.renew_at_ms = self.workspace.now_ms() + RENEW_EVERY_MS;
        let line = self.upstream.refs(FOLDER).await.unwrap_or_default();
        let is_ours = |(name, commit): &&Ref| name == CURRENT && self.marks.contains(commit);
        let Some((_, old)) = line.iter().find(is_ours).filter(|_| line.len() > 1) else { return };
        let Ok(mark) = self.new_mark().await else { return };
        self.own = vec![(CURRENT.to_owned(), mark)];
        // If this fails, the turn may pass to another merge, which costs one of us a check.
        let _ = self
            .upstream
            .update(&Update { name: CURRENT.to_owned(), from: Some(*old), to: Some(mark) })
            .await;
    }

    pub async fn end(mut self) {
        self.remove_own(FOLDER).await;
    }

    async fn create(&mut self, name: &str, mark: Oid) -> Result<(), Fault> {
        let created =
            self.upstream.update(&Update { name: name.to_owned(), from: None, to: Some(mark) }).await;
        if !created.as_ref().is_err_and(Fault::is_certain) {
            self.own.push((name.to_owned(), mark));
        }
        created
    }

    /// Deletes our refs whose names start with this. One that is left frees itself, as a dead merge's does.
    async fn remove_own(&mut self, start: &str) {
        let mut is_in_doubt = false;
        let removed: Vec<Ref> = self.own.extract_if(.., |(name, _)| name.starts_with(start)).collect();
        for own in &removed {
            is_in_doubt |= self.delete(own).await.is_err();
        }
        // After a lost reply, only a listing tells what is ours.
        let line = if is_in_doubt { self.upstream.refs(start).await.unwrap_or_default() } else { Vec::new() };
        for own in line.iter().filter(|(_, commit)| self.marks.contains(commit)) {
            let _ = self.delete(own).await;
        }
    }

    async fn delete(&self, found: &Ref) -> Result<(), Fault> {
        let deletion = Update::deletion(found);
        let deleted = self.upstream.update(&deletion).await;
        if deleted.as_ref().is_err_and(Fault::is_refusal) {
            let workspace = self.workspace;
            let closed = empty_commit::write(workspace, &workspace.git.objects(), CLOSED).await.ok();
            let _ = self.upstream.update(&Update { to: closed, ..deletion }).await;
            workspace.messages.warn(&format!(
                "the remote does not let us delete {}, so merges take no turns there",
                found.0
            ));
        }
        deleted
    }

    /// A commit that only we use. This machine records whose it is, so that its own dead merges are not waited for.
    async fn new_mark(&mut self) -> Result<Oid> {
        let workspace = self.workspace;
        let host = workspace.host;
        let message =
            format!("board: a turn to merge\n\n{:08x}{:08x}\n", host.clock.random(), host.clock.random());
        let mark = empty_commit::write(workspace, &workspace.git.objects(), &message).await?;
        host.prune(&workspace.state().cache(Cache::MergeTurns), MARKS_LAST_MS);
        host.cache_json(&self.record_of(mark), &(host.processes.machine(), host.processes.own_id()));
        self.marks.insert(mark);
        Ok(mark)
    }

    fn record_of(&self, mark: Oid) -> String {
        paths::join(&self.workspace.state().cache(Cache::MergeTurns), &mark.to_string())
    }

    fn has_died_here(&self, mark: Oid) -> bool {
        let host = self.workspace.host;
        let maker: Option<(String, u32)> = host.read_json(&self.record_of(mark));
        maker.is_some_and(|(machine, process)| {
            machine == host.processes.machine() && !host.processes.is_alive(process)
        })
    }
}

/// Tickets go by numbers, since no two machines need agree on the time. `line` is in order.
fn next_ticket(line: &[Ref], mark: Oid) -> String {
    let number_of = |(name, _): &Ref| name.strip_prefix(TICKET)?.split('-').next()?.parse::<u32>().ok();
    let last = line.iter().rev().find_map(number_of).unwrap_or(0);
    format!("{TICKET}{:010}-{}", last.saturating_add(1), mark.short())
}
