//! Whose keys count, and whether a signature is required.

use std::cell::RefCell;
use std::collections::BTreeMap;

use agent_board_identity::{Payload, SIGNERS, Signers, accepted};

use crate::index::{Trust, is_outdated};
use crate::remote::Setup;
use crate::remote::mirror::{Mirror, size_limit};
use crate::{Context, Result, checkout};

/// Where signers, accepted lists or signatures are read from.
pub enum Files {
    Checkout,
    Mirror(Mirror),
}

impl Files {
    pub fn read(&self, context: &Context, path: &str) -> Result<Option<Vec<u8>>> {
        match self {
            Files::Mirror(mirror) => mirror.file(context, path),
            Files::Checkout if !checkout::is_plain_file(context, path) => Ok(None),
            Files::Checkout => {
                let read = context.host.files.read(&context.path(path), size_limit(path) + 1);
                read.map(Some).map_err(|error| crate::Error::io("read", path, &error))
            }
        }
    }
}

pub struct Policy {
    pub is_required: bool,
    /// Whether the board uses identity at all.
    pub is_on: bool,
    pub signers: Signers,
    /// Where the signers and the accepted lists are.
    pub files: Files,
    lists: RefCell<BTreeMap<String, accepted::List>>,
}

impl Policy {
    pub fn new(context: &Context, files: Files, is_required: bool) -> Result<Policy> {
        let signers = files.read(context, SIGNERS)?;
        let is_on = is_required || signers.is_some();
        let signers = Signers::parse(&signers.unwrap_or_default());
        Ok(Policy { is_required, is_on, signers, files, lists: RefCell::default() })
    }

    /// As with the configuration, the files on `origin`'s default branch win over the checkout's.
    pub async fn in_force_with(context: &Context<'_>, setup: &Setup, trust: Trust) -> Result<Policy> {
        let home = Mirror::of_home(context, trust).await?;
        let files =
            if home.file(context, SIGNERS)?.is_some() { Files::Mirror(home) } else { Files::Checkout };
        Policy::new(context, files, setup.config.requires_signatures)
    }

    /// For callers that are not asked again when a cache is damaged.
    pub async fn in_force(context: &Context<'_>, setup: &Setup) -> Result<Policy> {
        match Policy::in_force_with(context, setup, Trust::Full).await {
            Err(error) if is_outdated(&error) => Policy::in_force_with(context, setup, Trust::None).await,
            policy => policy,
        }
    }

    pub(super) fn accepts(&self, context: &Context, id: &str, payload: &Payload) -> Result<bool> {
        let (path, mut lists) = (accepted::path(id), self.lists.borrow_mut());
        if !lists.contains_key(&path) {
            let list = accepted::List::parse(&self.files.read(context, &path)?.unwrap_or_default());
            lists.insert(path.clone(), list);
        }
        Ok(lists[&path].has(id, payload))
    }
}
