//! The layer of a checkout, where a file's token is its size and time. It holds only the entries
//! that another layer lacks, and redacted ones: the remote's, or for another worktree this checkout's.

use agent_board_core::{Leaks, layout};
use agent_board_host::{Files, Result, parallel, paths};

use super::layer::{File, Layer, Update, known_files, listing_text};
use crate::folder::{Folder, Listed};
use crate::local::Local;
use crate::outdated::Trust;
use crate::segments::Origin;
use crate::tree::Tree;

/// Up to this many files, looking at each one is cheap enough to do on every read.
const FEW_FILES: usize = 300;
/// How far apart two changes must be to get different times, where those have a fraction of a second.
const FINE_TICK_MS: i64 = 25;
const COARSE_TICK_MS: i64 = 2000;

/// Empty while the file is so new that another change could get the same time.
pub(crate) fn token(files: &dyn Files, path: &str, now_ms: i64) -> String {
    let Ok(stat) = files.stat(path) else { return "none".to_owned() };
    let resolution_ms = if stat.changed_ms % 1000 == 0 { COARSE_TICK_MS } else { FINE_TICK_MS };
    let is_fresh = (now_ms - stat.changed_ms).abs() <= resolution_ms;
    if is_fresh { String::new() } else { format!("{:x}.{:x}", stat.changed_ms, stat.size) }
}

fn size_in(token: &str) -> Option<usize> {
    usize::from_str_radix(token.split_once('.')?.1, 16).ok()
}

impl Layer {
    pub async fn of_checkout(
        local: &Local<'_>,
        checkout: Folder<'_>,
        covering: Option<&Layer>,
        leaks: &Leaks,
        trust: Trust,
    ) -> Result<Layer> {
        let is_own = checkout.root == local.checkout().root;
        let name = if is_own {
            checkout.root.to_owned()
        } else {
            format!("{} from {}", checkout.root, local.checkout().root)
        };
        let update = Update::open(local, &name, leaks, covering.map(|layer| layer.base.as_ref()), trust);
        let is_large =
            |layer: &&Layer| layer.segments().map(|segment| segment.header.files).sum::<usize>() > FEW_FILES;
        let trusted = if trust == Trust::Full { update.saved.as_ref().filter(is_large) } else { None };
        let files = local.host.files;
        let entries = checkout.full_path(layout::ENTRIES);
        // Listing a folder that has only just changed would leave the next command to look at every file.
        if trusted.is_some() && token(files, &entries, local.now_ms()).is_empty() {
            local.host.clock.sleep(FINE_TICK_MS + 2).await;
        }
        let now_ms = local.now_ms();
        let token_of = |listed: &Listed| token(files, &checkout.full_path(&listed.path), now_ms);

        let archives = checkout.list(layout::ARCHIVE)?;
        let folder = token(files, &entries, now_ms);
        let tokens: Vec<String> = archives.iter().map(token_of).chain([folder]).collect();
        let git_dir = if is_own { local.checkout.git_dir.as_ref() } else { None };
        let git_index = git_dir.map(|git_dir| token(files, &paths::join(git_dir, "index"), now_ms));
        let origin = Origin {
            state: if tokens.contains(&String::new()) { String::new() } else { tokens.join(" ") },
            git_index: git_index.unwrap_or("none".to_owned()),
            contracts: String::new(),
            leaves_out: update.covering_id(),
        };

        if let Some(saved) = trusted
            && !origin.state.is_empty()
            && (&saved.origin().state, saved.origin().leaves_out) == (&origin.state, origin.leaves_out)
        {
            return Ok(saved.clone());
        }

        let listed = Tree::Folder(checkout).notes().await?;
        let git_was_idle =
            |saved: &&Layer| !origin.git_index.is_empty() && saved.origin().git_index == origin.git_index;
        let tokens = match trusted
            .filter(git_was_idle)
            .map(|saved| saved_tokens(saved, &listed))
            .transpose()?
            .flatten()
        {
            Some(saved) => listed
                .iter()
                .zip(saved)
                .map(|(listed, saved)| saved.unwrap_or_else(|| token_of(listed)))
                .collect(),
            None => parallel::map(&listed, token_of),
        };
        // Only a redacted copy would matter, and the index knows where that would have the same size.
        let may_guess = trust == Trust::Full && listed.len() > FEW_FILES;
        let strays: Vec<String> =
            listed.iter().filter(|listed| !listed.is_file).map(|listed| listed.path.clone()).collect();
        let listed: Vec<File> = listed
            .into_iter()
            .zip(tokens)
            .map(|(listed, token)| File {
                path: listed.path,
                size: if may_guess { size_in(&token) } else { None },
                token,
            })
            .collect();
        let read = |file: &&File| {
            checkout
                .read(&Listed::new(&file.path, strays.binary_search(&file.path).is_err()))
                .unwrap_or_default()
        };
        update.apply(&listed, origin, async |wanted| Ok(parallel::map(wanted, read))).await
    }
}

/// The tokens that the entries had before, where new files explain why their folder changed. `None`
/// where nothing is new, since a file must then have been replaced.
fn saved_tokens(saved: &Layer, listed: &[Listed]) -> Result<Option<Vec<Option<String>>>> {
    let mut tokens: Vec<Option<String>> = vec![None; listed.len()];
    for segment in saved.segments() {
        let listing = listing_text(segment)?;
        let mut place = 0;
        for known in known_files(&listing) {
            place += listed[place..].iter().take_while(|listed| *listed.path < *known.path).count();
            if listed.get(place).is_some_and(|listed| listed.path == known.path) {
                tokens[place] =
                    Some(if layout::is_archived(known.path) { "" } else { known.token }.to_owned());
            }
        }
    }
    let has_new = tokens.contains(&None);
    Ok(has_new.then(|| tokens.into_iter().map(|token| token.filter(|token| !token.is_empty())).collect()))
}
