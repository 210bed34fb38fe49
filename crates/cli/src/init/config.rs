//! The keys that `init` sets in `board/config.toml`.

use agent_board_core::config::{Config, NEWEST_VERSION, with_key, with_key_in_table, without_key};
use agent_board_core::layout;
use agent_board_host::Result;
use agent_board_ops::moving::BRANCH_COMMENT;
use serde_json::{Value, json};
use toml::de::DeTable;

use super::file::{File, damaged};
use super::{Plan, Wanted};

const VERSION_COMMENT: &str = "The board's format. A program that is too old for it refuses to land.";
/// What version 0.1 wrote above `strict`, a key that does nothing now.
const STRICT_COMMENT: &str = "A doubtful step on a work item is refused, and not only warned of.";

impl File {
    pub fn toml(&self) -> Result<DeTable<'_>> {
        DeTable::parse(self.utf8()?).map(toml::Spanned::into_inner).map_err(|error| {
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
            self.text = with_key(self.utf8()?, key, &value.to_string(), Some(about)).into();
        }
        Ok(())
    }

    pub(super) fn set_check(&mut self, wanted: &Wanted) -> Result {
        let present = Config::parse(&self.text).merge.check;
        if let Some(line) = wanted.check.as_ref().filter(|line| present.as_ref() != Some(line)) {
            self.toml()?;
            self.text = with_key_in_table(self.utf8()?, "merge", "check", &json!(line).to_string()).into();
        }
        Ok(())
    }
}

/// Gives the configuration as it will be.
pub fn add(plan: &mut Plan, wanted: &Wanted) -> Result<Config> {
    let mut config = Config::default();
    plan.edit(layout::CONFIG, &mut |file| {
        // On a branch from before the board, a file with only our keys would drop the team's when it is merged.
        if file.before.is_none() {
            file.text = wanted.config_in_force.clone().unwrap_or_default().into();
        }
        let before = Config::parse(&file.text);
        if let Some(problem) = before.failure() {
            return Err(damaged(&file.path, problem.line, &problem.message));
        }
        if let Some(branch) = &wanted.branch {
            file.set_toml("branch", json!(branch), BRANCH_COMMENT, true)?;
        }
        file.text = without_key(file.utf8()?, "strict", STRICT_COMMENT).into();
        file.set_toml(
            "skip_ci",
            json!(true),
            "Board commits are marked [skip ci], so that a note starts no build.",
            false,
        )?;
        file.set_toml(
            "push",
            json!(true),
            "`post` lands a note on the remote without being told to.",
            false,
        )?;
        if before.version.get() < NEWEST_VERSION {
            file.text =
                with_key(file.utf8()?, "version", &NEWEST_VERSION.to_string(), Some(VERSION_COMMENT)).into();
        }
        file.set_check(wanted)?;
        config = Config::parse(&file.text);
        Ok(())
    })?;
    Ok(config)
}
