//! What the index needs of this machine.

use std::cell::{OnceCell, RefCell};
use std::rc::Rc;

use agent_board_core::Timestamp;
use agent_board_host::state::StateDirs;
use agent_board_host::{Error, Host, Messages, Result};

use crate::folded::Folded;
use crate::folder::Folder;
use crate::tree::Tree;

/// Where a command finds the board's own files.
pub struct Checkout {
    /// The folder that holds `board/`.
    pub root: String,
    /// This worktree's git folder, where it has one.
    pub git_dir: Option<String>,
}

/// The local side of an open board: the checkout, the caches, and the clock.
pub struct Local<'a> {
    pub host: Host<'a>,
    pub messages: &'a Messages<'a>,
    pub(crate) checkout: Checkout,
    pinned_clock: Option<Timestamp>,
    state_key: String,
    /// Found on first use, since finding it makes its folders.
    state: OnceCell<StateDirs>,
    /// The work items as this command last folded them. Its next reader starts from there.
    pub(crate) folded: RefCell<Option<Rc<Folded>>>,
}

impl<'a> Local<'a> {
    /// Boards with the same `state_key` share their queue and their caches.
    pub fn new(
        host: Host<'a>,
        messages: &'a Messages<'a>,
        checkout: Checkout,
        state_key: String,
    ) -> Result<Self> {
        let pinned_clock = host.variable("AGENT_BOARD_NOW").map(|text| text.parse()).transpose();
        let pinned_clock = pinned_clock
            .map_err(|rule| Error::usage("AGENT_BOARD_NOW is not a timestamp", format!("{rule}")))?;
        Ok(Local {
            host,
            messages,
            checkout,
            pinned_clock,
            state_key,
            state: OnceCell::new(),
            folded: RefCell::default(),
        })
    }

    /// The board's clock, which `AGENT_BOARD_NOW` pins.
    pub fn now(&self) -> Timestamp {
        self.pinned_clock.unwrap_or_else(|| Timestamp::from_unix(self.now_ms().div_euclid(1000)))
    }

    /// The real clock, for timeouts.
    pub fn now_ms(&self) -> i64 {
        self.host.clock.now_ms()
    }

    /// The real clock's time after this many seconds.
    pub fn deadline(&self, seconds: u32) -> i64 {
        self.now_ms() + i64::from(seconds) * 1000
    }

    pub fn warn_all(&self, warnings: &[String]) {
        warnings.iter().for_each(|warning| self.messages.warn(warning));
    }

    pub fn state(&self) -> &StateDirs {
        self.state.get_or_init(|| StateDirs::find(self.host, self.state_key.clone()))
    }

    /// The board's files in the working tree. A private board has them in the clone's own folder instead.
    pub fn checkout(&self) -> Folder<'_> {
        self.folder_at(&self.checkout.root)
    }

    /// The checkout's files.
    pub fn tree(&self) -> Tree<'_> {
        Tree::Folder(self.checkout())
    }

    pub fn folder_at<'f>(&'f self, root: &'f str) -> Folder<'f> {
        Folder { files: self.host.files, root }
    }
}
