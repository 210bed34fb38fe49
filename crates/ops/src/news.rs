//! An agent's unread news, and the memory of what it has been shown. There is one for each board and agent.

use std::collections::BTreeSet;

use agent_board_core::items::{Heard, Listener, Notice, Reason};
use agent_board_core::limits::DAY;
use agent_board_host::disk::{Keep, checked_json};
use agent_board_host::state::Cache;
use agent_board_host::{Lock, Result, counted, paths};
use agent_board_index::{Reader, Shown};
use agent_board_sync::{Freshness, Workspace};
use serde::{Deserialize, Serialize};

use crate::overlap::{Alert, CONFLICT_ID_START, alerts};

/// The id of the piece that counts the decisions which a new agent is not shown.
pub const OLDER_DECISIONS: &str = "decisions:older";
const LOCK_WAIT_MS: i64 = 2000;
const FORGOTTEN_AFTER_MS: i64 = 30 * DAY * 1000;

#[derive(Default, Serialize, Deserialize)]
struct Memory {
    heard: Heard,
    /// The blockers for which a `done` has been refused once.
    refused: BTreeSet<String>,
    /// The state of things when nothing was last left unread. While it lasts, no news needs looking for.
    quiet_at: Option<String>,
}

pub enum Subject {
    Note(Box<Shown>),
    /// What no single note says, such as a conflict. It has others' words in it.
    Text(String),
}

pub struct Piece {
    pub reason: Reason,
    pub id: String,
    pub package: Option<String>,
    /// What the memory has once it was shown.
    key: String,
    /// Where it is no note: what [`Subject::Text`] says.
    text: Option<String>,
}

impl Piece {
    fn of(alert: &Alert) -> Piece {
        let Alert { reason, id, key, text } = alert.clone();
        Piece { reason, id, package: None, key, text: Some(text) }
    }

    fn of_older_decisions(count: usize) -> Piece {
        let count = counted(count, "older decision stands", "older decisions stand");
        let id = OLDER_DECISIONS.to_owned();
        let text = Some(format!("{count}: see `search --open --kind finding decision:`"));
        Piece { reason: Reason::Decision, key: id.clone(), id, package: None, text }
    }
}

/// While one is open, no other command tells this agent anything.
pub struct Unread<'a> {
    workspace: &'a Workspace<'a>,
    file: String,
    memory: Memory,
    /// `None` where the memory already has this state.
    state: Option<String>,
    /// The most urgent first.
    pub pieces: Vec<Piece>,
    _lock: Option<Lock<'a>>,
}

impl<'a> Unread<'a> {
    /// It uses no network, and starts no comparison.
    pub async fn open(workspace: &'a Workspace<'a>, listener: &Listener) -> Result<Self> {
        let host = workspace.host;
        let agent = &listener.actor.agent;
        let file = workspace.state().cache(Cache::News(agent));
        let alerts = alerts(workspace, agent);
        let keys: Vec<&String> = alerts.iter().map(|alert| &alert.key).collect();
        let look = async |reader: &Reader| {
            let state = format!("{} {keys:?} {:?}", reader.state()?, listener.packages);
            let unread = Unread {
                workspace,
                file: file.clone(),
                memory: Memory::default(),
                state: None,
                pieces: Vec::new(),
                _lock: None,
            };
            let saved = || host.read_json::<Memory>(&file);
            if saved().is_some_and(|saved| saved.quiet_at.as_ref() == Some(&state)) {
                return Ok(unread);
            }
            let _lock = Lock::take(host, &format!("{file}.lock"), workspace.now_ms() + LOCK_WAIT_MS).await;
            let (heard, refused) = saved().map(|saved| (saved.heard, saved.refused)).unzip();
            let (notices, mut heard) = reader.items().await?.news(listener, heard)?;
            // A conflict that ends and comes back is news again.
            heard.ids.retain(|id| !id.starts_with(CONFLICT_ID_START) || keys.contains(&id));
            let mut pieces = Vec::new();
            for notice in notices {
                if reader.find(&notice.id)?.is_some() {
                    let Notice { reason, id, package, .. } = notice;
                    pieces.push(Piece { reason, key: id.clone(), id, package, text: None });
                }
            }
            pieces.extend(alerts.iter().filter(|alert| !heard.ids.contains(&alert.key)).map(Piece::of));
            if heard.older_decisions > 0 {
                pieces.push(Piece::of_older_decisions(heard.older_decisions));
            }
            pieces.sort_by_key(|piece| piece.reason);
            let memory = Memory { heard, refused: refused.unwrap_or_default(), quiet_at: None };
            Ok(Unread { memory, state: Some(state), pieces, _lock, ..unread })
        };
        workspace.read(Freshness::Silent, look).await
    }

    /// The most urgent pieces, each with what it is about. Only these notes are read.
    pub async fn first(&self, count: usize) -> Result<Vec<(&Piece, Subject)>> {
        let load = async |reader: &Reader| {
            let mut loaded = Vec::new();
            for piece in self.pieces.iter().take(count) {
                let subject = match &piece.text {
                    Some(text) => Some(Subject::Text(text.clone())),
                    None => reader.shown_by_id(&piece.id)?.map(|shown| Subject::Note(shown.into())),
                };
                loaded.extend(subject.map(|subject| (piece, subject)));
            }
            Ok(loaded)
        };
        self.workspace.read(Freshness::Silent, load).await
    }

    /// Takes the pieces that the agent has been shown off the list.
    pub fn mark(&mut self, is_shown: impl Fn(&Piece) -> bool) {
        for piece in self.pieces.extract_if(.., |piece| is_shown(piece)) {
            if piece.id == OLDER_DECISIONS {
                self.memory.heard.older_decisions = 0;
            } else {
                self.memory.heard.ids.insert(piece.key);
            }
        }
    }

    /// The unread blockers on these work items that have not stopped a `done` yet. From now on they have.
    pub fn take_refusals(&mut self, packages: &[String]) -> Vec<String> {
        let is_named = |piece: &Piece| {
            piece.package.iter().any(|own| packages.iter().any(|package| package.eq_ignore_ascii_case(own)))
        };
        let blockers = self.pieces.iter().filter(|piece| piece.reason == Reason::Blocker && is_named(piece));
        blockers.map(|piece| piece.id.clone()).filter(|id| self.memory.refused.insert(id.clone())).collect()
    }

    /// Gives whether the memory was kept.
    pub fn save(mut self) -> bool {
        let Some(state) = self.state else { return true };
        let host = self.workspace.host;
        self.memory.quiet_at = self.pieces.is_empty().then_some(state);
        if !host.exists(&self.file) {
            paths::parent(&self.file).inspect(|folder| host.prune(folder, FORGOTTEN_AFTER_MS));
        }
        host.replace(&self.file, checked_json(&self.memory).as_bytes(), Keep::Disposable).is_ok()
    }
}
