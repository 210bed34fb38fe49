//! A saved value that is decoded on first use. A listing reads every card, but no card's history.

use std::io;
use std::ops::Deref;
use std::sync::OnceLock;

use borsh::{BorshDeserialize, BorshSerialize};

/// A value that is decoded on first use.
#[derive(Debug, Clone)]
pub struct Deferred<T> {
    /// The saved form, until the value changes.
    encoded: Option<Vec<u8>>,
    decoded: OnceLock<T>,
}

impl<T: Default> Default for Deferred<T> {
    fn default() -> Self {
        Deferred { encoded: None, decoded: OnceLock::new() }
    }
}

impl<T: Default + BorshDeserialize> Deref for Deferred<T> {
    type Target = T;

    fn deref(&self) -> &T {
        // The bytes have passed their file's checksum, and this version of the program wrote them.
        let decode = || borsh::from_slice(self.encoded.as_ref()?).ok();
        self.decoded.get_or_init(|| decode().unwrap_or_default())
    }
}

impl<T: Default + BorshDeserialize> Deferred<T> {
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

impl<T: Default + BorshDeserialize + BorshSerialize> BorshSerialize for Deferred<T> {
    fn serialize<W: io::Write>(&self, writer: &mut W) -> io::Result<()> {
        match &self.encoded {
            Some(bytes) => bytes.serialize(writer),
            None => borsh::to_vec(&**self)?.serialize(writer),
        }
    }
}

impl<T> BorshDeserialize for Deferred<T> {
    fn deserialize_reader<R: io::Read>(reader: &mut R) -> io::Result<Self> {
        Ok(Deferred { encoded: Some(Vec::deserialize_reader(reader)?), decoded: OnceLock::new() })
    }
}
