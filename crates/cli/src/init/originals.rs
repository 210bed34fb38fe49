//! The record of what was there before `init`, and would pass for ours. JSON has no place for a marker, and without this
//! `init --remove` could not tell a user's `"hooks": {}` from one of ours.

use std::collections::BTreeMap;

use agent_board_host::{Result, paths};

use super::Plan;
use super::file::{Checkout, File, Originals, damaged};

pub const SHARED: &str = "board/before-init.json";
/// In the git folder, for the files that git does not see.
const PERSONAL: &str = "agent-board/before-init.json";

/// By each file's path: from the top of the working tree in the shared record, and whole in the personal one.
#[derive(Default)]
pub struct Record(BTreeMap<String, Originals>);

fn places(checkout: &Checkout) -> Vec<(String, &'static str)> {
    let personal = checkout.context.repo().map(|repo| (repo.common_dir.clone(), PERSONAL));
    [(checkout.context.root().to_owned(), SHARED)].into_iter().chain(personal).collect()
}

fn key(file: &File) -> String {
    if file.is_personal() { paths::join(&file.root, &file.path) } else { file.path.clone() }
}

impl Record {
    pub fn load(checkout: &Checkout) -> Result<Record> {
        let mut record = Record::default();
        for (root, path) in places(checkout) {
            let Some(file) = checkout.open_in(&root, path)? else { continue };
            let part: BTreeMap<String, Originals> = serde_json::from_value(file.json()?)
                .map_err(|_| damaged(&file.path, 1, "this is not what `init` wrote"))?;
            record.0.extend(part);
        }
        Ok(record)
    }

    pub fn of(&self, file: &File) -> Originals {
        self.0.get(&key(file)).cloned().unwrap_or_default()
    }
}

/// Brings the record up to date with the plan's edits. It goes once nothing is left in it.
pub fn save(plan: &mut Plan) -> Result {
    let mut record = std::mem::take(&mut plan.originals).0;
    for file in &plan.files {
        record.insert(key(file), file.originals_to_keep());
    }
    record.retain(|_, originals| !originals.is_empty());
    for (root, path) in places(plan.checkout) {
        let part: BTreeMap<_, _> =
            record.iter().filter(|(key, _)| paths::is_absolute(key) == (path == PERSONAL)).collect();
        let wanted = serde_json::json!(part);
        plan.within(&root, |plan| {
            plan.edit(path, &mut |file| {
                if part.is_empty() {
                    file.text.clear();
                } else if file.json()? != wanted {
                    file.text = format!("{wanted:#}\n").into();
                }
                Ok(())
            })
        })?;
    }
    Ok(())
}
