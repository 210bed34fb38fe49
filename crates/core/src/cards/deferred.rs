//! A saved value that is decoded on first use. A listing reads every card, but no card's history.

use std::io;
use std::ops::{Deref, Range};
use std::sync::{Arc, OnceLock};

use borsh::{BorshDeserialize, BorshSerialize};

/// A value that is decoded on first use.
#[derive(Debug, Clone, Default)]
pub struct Deferred<T> {
    /// The bytes that it was saved in and its place there, until the value changes.
    encoded: Option<(Arc<Vec<u8>>, Range<usize>)>,
    decoded: OnceLock<T>,
}

impl<T: Default + BorshDeserialize> Deref for Deferred<T> {
    type Target = T;

    fn deref(&self) -> &T {
        // The bytes have passed their file's checksum, and this version of the program wrote them.
        let decode = || borsh::from_slice(self.encoded()?).ok();
        self.decoded.get_or_init(|| decode().unwrap_or_default())
    }
}

impl<T> Deferred<T> {
    fn encoded(&self) -> Option<&[u8]> {
        self.encoded.as_ref().map(|(bytes, place)| &bytes[place.clone()])
    }

    /// Passes over the value that [`Deferred::write`] wrote at the start of `rest`, which is the end of `bytes`.
    pub(super) fn read(bytes: &Arc<Vec<u8>>, rest: &mut &[u8]) -> io::Result<Self> {
        let len = u32::deserialize(rest)? as usize;
        let start = bytes.len() - rest.len();
        *rest = rest.get(len..).ok_or(io::ErrorKind::UnexpectedEof)?;
        Ok(Deferred { encoded: Some((bytes.clone(), start..start + len)), decoded: OnceLock::new() })
    }
}

impl<T: Default + BorshDeserialize + BorshSerialize> Deferred<T> {
    pub(super) fn write(&self, bytes: &mut Vec<u8>) -> io::Result<()> {
        match self.encoded() {
            Some(encoded) => encoded.serialize(bytes),
            None => borsh::to_vec(&**self)?.serialize(bytes),
        }
    }

    pub(super) fn edit<R>(&mut self, change: impl FnOnce(&mut T) -> R) -> R {
        let _: &T = self;
        let mut value = self.decoded.take().unwrap_or_default();
        let result = change(&mut value);
        *self = Deferred { encoded: None, decoded: value.into() };
        result
    }
}

impl<T: Default + BorshDeserialize + PartialEq> PartialEq for Deferred<T> {
    fn eq(&self, other: &Self) -> bool {
        **self == **other
    }
}

impl<T: Default + BorshDeserialize + Eq> Eq for Deferred<T> {}
