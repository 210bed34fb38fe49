//! Environment variables, and keeping the secrets among them out of messages.

use agent_board_core::leaks::{is_secret_variable, mask_secrets};
use agent_board_core::text::REDACTED;

use crate::{Error, Host, Result, paths};

impl Host<'_> {
    /// An empty variable counts as unset.
    pub fn variable(&self, name: &str) -> Option<String> {
        self.environment.variable(name).filter(|value| !value.is_empty())
    }

    /// The whole form of a path. One that is whole already works even where the current folder has been removed.
    pub fn whole_path(&self, path: &str) -> Result<String> {
        if paths::is_absolute(path) {
            return Ok(paths::resolve("", path));
        }
        let current = self.environment.current_folder();
        Ok(paths::resolve(&current.map_err(|error| Error::io("find", "the current folder", &error))?, path))
    }

    /// A variable that is on or off.
    pub fn switch(&self, name: &str) -> Result<Option<bool>> {
        let read = |value: String| match value.trim().to_ascii_lowercase().as_str() {
            "1" | "true" | "yes" | "on" => Ok(true),
            "0" | "false" | "no" | "off" => Ok(false),
            _ => Err(Error::usage(format!("{name} is neither 0 nor 1"), "set it to 0 or 1, or unset it")),
        };
        self.variable(name).map(read).transpose()
    }

    /// The variables whose values must not be posted or printed, by name.
    pub fn secret_variables(&self) -> Vec<(String, String)> {
        let mut variables = self.environment.variables();
        variables.retain(|(name, value)| is_secret_variable(name, value));
        variables.sort_unstable();
        variables
    }

    pub fn mask(&self, message: &str) -> String {
        let hide = |message: String, (_, value): &(String, String)| message.replace(value.trim(), REDACTED);
        mask_secrets(&self.secret_variables().iter().fold(message.to_owned(), hide))
    }

    pub fn masked(&self, error: &Error) -> Error {
        Error { message: self.mask(&error.message), hint: self.mask(&error.hint), ..*error }
    }
}
