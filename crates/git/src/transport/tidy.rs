//! Packing the board's loose objects in the user's clone. Each note leaves a whole new tree of the entries, which
//! is large when loose and tiny as a delta. No object is ever dropped, and the user's own are left as they are.

use std::collections::{BTreeMap, BTreeSet};

use agent_board_core::layout;
use agent_board_host::state::Cache;
use agent_board_host::{Oid, paths, short_hash};
use serde::{Deserialize, Serialize};

use super::Transports;
use crate::fault::Outcome;
use crate::{Client, Repo};

/// How far the loose objects may grow between two packings.
pub(super) const MOST_GROWTH_BYTES: u64 = 4 << 20;
/// How the names of our packs start. Git's own upkeep treats them as any other.
const PACK_START: &str = "board";
/// With no record of the last packing, only so many commits are looked at.
const MOST_COMMITS: &str = "--max-count=2000";

#[derive(Default, Serialize, Deserialize)]
struct Ledger {
    /// The size of all loose objects after the last packing, or the least since.
    baseline: Option<u64>,
    /// By branch: the tip that was last looked at, and the one that was last packed.
    tips: BTreeMap<String, (Oid, Option<Oid>)>,
    /// Commits of ours that may be on no branch, such as those that lost a race.
    others: Vec<Oid>,
}

pub(super) struct Growth<'a> {
    client: &'a Client<'a>,
    objects: String,
    file: String,
}

impl<'a> Growth<'a> {
    pub fn of(transports: &Transports<'a>, repo: &Repo) -> Self {
        let file = transports.state.cache(Cache::LooseObjects(&short_hash(&repo.common_dir)));
        Growth { client: transports.client, objects: paths::join(&repo.common_dir, "objects"), file }
    }

    fn ledger(&self) -> Ledger {
        self.client.host.read_json(&self.file).unwrap_or_default()
    }

    pub fn note(&self, commits: impl Iterator<Item = Oid>) {
        let mut ledger = self.ledger();
        ledger.others.extend(commits);
        self.client.host.cache_json(&self.file, &ledger);
    }

    /// The caller holds the fetch lock. A failure costs only space.
    pub async fn tidy(&self, branch: &str, tip: Oid) {
        let mut ledger = self.ledger();
        let (seen, mut packed) =
            ledger.tips.get(branch).map_or((None, None), |(seen, packed)| (Some(*seen), *packed));
        if seen == Some(tip) {
            return;
        }
        let Some(mut size) = self.loose_bytes().await else { return };
        let mut baseline = ledger.baseline.unwrap_or_default().min(size);
        if size - baseline > MOST_GROWTH_BYTES {
            let tips = ledger
                .tips
                .iter()
                .filter(|(name, _)| *name != branch)
                .map(|(_, tips)| *tips)
                .chain([(tip, packed)]);
            let ranges = tips.map(|(tip, packed)| {
                packed.map_or(format!("{tip}\n"), |packed| format!("{tip}\n^{packed}\n"))
            });
            let revisions: String =
                ranges.chain(ledger.others.drain(..).map(|commit| format!("{commit}\n"))).collect();
            if self.pack(&revisions).await.is_ok() {
                packed = Some(tip);
                size = self.loose_bytes().await.unwrap_or(size);
            }
            baseline = size;
        }
        ledger.baseline = Some(baseline);
        ledger.tips.insert(branch.to_owned(), (tip, packed));
        self.client.host.cache_json(&self.file, &ledger);
    }

    async fn loose_bytes(&self) -> Option<u64> {
        // As in `12 objects, 48 kilobytes`.
        let counted = self.client.git().read_line(&["count-objects"]).await.ok()?;
        Some(counted.split(' ').nth(2)?.parse::<u64>().ok()? << 10)
    }

    fn loose_file(&self, oid: &str) -> String {
        format!("{}/{}/{}", self.objects, &oid[..2], &oid[2..])
    }

    /// Makes one pack of our earlier packs and of the loose objects that our commits brought.
    async fn pack(&self, revisions: &str) -> Outcome {
        let (host, git, folder) =
            (self.client.host, self.client.git().offline(), paths::join(&self.objects, "pack"));
        let subjects = ["--grep=^board: ", r"--grep=^\[skip ci\] board: "];
        let arguments =
            [&["rev-list", "--objects", "--ignore-missing", MOST_COMMITS, "--stdin"][..], &subjects].concat();
        let listed = git.read(&arguments, revisions.as_bytes()).await?;
        let listed = String::from_utf8_lossy(&listed);
        let is_ours = |path: &str| {
            ["", layout::BOARD, layout::DIGEST].contains(&path)
                || paths::inside(layout::BOARD, path).is_some()
        };
        let objects = listed.lines().map(|line| line.split_once(' ').unwrap_or((line, "")));
        let loose: Vec<&str> = objects
            .filter(|(oid, path)| {
                is_ours(path) && Oid::parse(oid).is_some() && host.exists(&self.loose_file(oid))
            })
            .map(|(oid, _)| oid)
            .collect();
        if loose.is_empty() {
            return Ok(());
        }

        // An index over several packs would still name one that we had removed.
        let names = host.names_in(&folder);
        let may_merge = names.iter().all(|name| !name.starts_with("multi-pack-index"));
        let earlier = names
            .iter()
            .filter_map(|name| name.strip_suffix(".idx"))
            .filter(|name| may_merge && name.starts_with(&format!("{PACK_START}-")));
        let (mut all, mut merged): (BTreeSet<String>, _) =
            (loose.iter().map(|oid| format!("{oid}\n")).collect(), Vec::new());
        for name in earlier {
            let Ok(index) = host.files.read(&format!("{folder}/{name}.idx"), usize::MAX) else { continue };
            let shown = git.read(&["show-index"], &index).await?;
            all.extend(
                String::from_utf8_lossy(&shown)
                    .lines()
                    .filter_map(|line| Some(format!("{}\n", line.split(' ').nth(1)?))),
            );
            merged.push(name);
        }
        let git = git.setting("core.fsync", "pack,pack-metadata");
        let arguments = [
            "pack-objects",
            "--quiet",
            "--delta-base-offset",
            "--depth=250",
            "--window=4",
            &format!("{folder}/{PACK_START}"),
        ];
        let made = git.read(&arguments, String::from_iter(all).as_bytes()).await?;
        let made = String::from_utf8_lossy(&made);
        for name in merged.iter().filter(|name| made.lines().all(|hash| !name.ends_with(hash))) {
            ["idx", "pack", "rev"]
                .iter()
                .for_each(|ending| drop(host.files.remove_file(&format!("{folder}/{name}.{ending}"))));
        }
        loose.iter().for_each(|oid| drop(host.files.remove_file(&self.loose_file(oid))));
        Ok(())
    }
}
