use std::io;

use crate::{Error, Host, Result};

impl Host<'_> {
    /// Enough for a key or a secret.
    pub fn secure_random(&self) -> Result<[u8; 32]> {
        let mut bytes = [0; 32];
        let filled =
            self.entropy.map_or(Err(io::ErrorKind::Unsupported.into()), |entropy| entropy.fill(&mut bytes));
        filled.map(|()| bytes).map_err(|error| Error::io("read", "the system's random source", &error))
    }
}
