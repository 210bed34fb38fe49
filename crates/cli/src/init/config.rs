//! The keys that `init` sets in `board/config.toml`.

use agent_board_core::config::{Config, with_key};
use agent_board_core::layout;
use agent_board_host::Result;
use agent_board_store::moving::BRANCH_COMMENT;
use serde_json::{Value, json};
use toml::de::DeTable;

use super::file::{File, damaged};
use super::{Plan, Wanted};

impl File {
    pub fn toml(&self) -> Result<DeTable<'_>> {
        DeTable::parse(&self.text).map(toml::Spanned::into_inner).map_err(|error| {
            self.damaged_at(
                error.span().unwrap_or_default().start,
                &format!("this is not valid TOML: {}", error.message().trim()),
            )
        })
    }

    fn set_toml(&mut self, key: &str, value: Value, about: &str, overwrites: bool) -> Result {
        let table = self.toml()?;
        let there = table.iter().find(|(name, _)| name.get_ref().eq_ignore_ascii_case(key));
        if there.is_none_or(|(_, old)| overwrites && old.get_ref().as_str() != value.as_str()) {
            self.text = with_key(&self.text, key, &value.to_string(), Some(about));
        }
        Ok(())
    }
}

/// Gives the configuration as it will be.
pub fn add(plan: &mut Plan, wanted: &Wanted) -> Result<Config> {
    let mut config = Config::default();
    plan.edit(layout::CONFIG, &mut |file| {
        if let Some(problem) = Config::parse(file.text.as_bytes()).failure() {
            return Err(damaged(&file.path, problem.line, &problem.message));
        }
        if let Some(branch) = &wanted.branch {
            file.set_toml("branch", json!(branch), BRANCH_COMMENT, true)?;
        }
        if wanted.is_strict {
            file.set_toml(
                "strict",
                json!(true),
                "A doubtful step on a work item is refused, and not only warned of.",
                false,
            )?;
        }
        file.set_toml(
            "skip_ci",
            json!(true),
            "Board commits end in [skip ci], so that a note starts no build.",
            false,
        )?;
        file.set_toml(
            "push",
            json!(true),
            "`post` lands a note on the remote without being told to.",
            false,
        )?;
        config = Config::parse(file.text.as_bytes());
        Ok(())
    })?;
    Ok(config)
}
