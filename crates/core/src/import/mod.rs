//! `card import`: from another tracker's backlog to tasks on the board.
//!
//! | Step | What it does | Where |
//! |---|---|---|
//! | Read | Each format's reader gives a [`Backlog`]. | `checklist.rs`, `spec_kit.rs`, `github.rs`, `beads.rs`, `backlog_md.rs` |
//! | Match | Each task gets the id of its card, which an earlier import may have added. | `earlier.rs`, `ids.rs` |
//! | Link | Parents and dependencies become ids of cards, with no cycle. | `links.rs` |
//! | Fit | The words are masked, and cut to what a contract holds. | `fit.rs` |
//! | Follow | The cards that nobody has touched are made to match. | `follow.rs` |

mod backlog;
mod backlog_md;
mod beads;
mod checklist;
mod earlier;
mod fit;
mod follow;
mod github;
mod ids;
mod links;
mod spec_kit;

pub use backlog::{Backlog, Remark, Source};
pub use backlog_md::FOLDERS;
pub use follow::{Change, Followed, Report};

use crate::Timestamp;
use crate::cards::Refusal;

/// A larger backlog is refused without being read whole.
pub const MOST_BYTES: usize = 64 << 20;

/// Reads a file of any of the formats. `now` tells which of its tasks are still put off.
pub fn read_file(bytes: &[u8], source: Source, now: Timestamp) -> Result<Backlog, Refusal> {
    let text = decode(bytes).map_err(|cause| unreadable(&source, cause))?;
    if backlog_md::is_task(&text) {
        return Err(unreadable(&source, "it is one task of Backlog.md, whose whole folder is needed"));
    }
    let backlog = github::read(&text, &source).or_else(|| beads::read(&text, &source, now).map(Ok));
    let from_markdown = || {
        let list = checklist::List::read(&text)?;
        Some(Ok(spec_kit::read(&list, &source).unwrap_or_else(|| list.backlog(&source))))
    };
    match backlog.or_else(from_markdown) {
        Some(Ok(mut backlog)) => {
            if backlog.source.key.is_empty() {
                backlog.source.key = backlog::opaque(&text);
            }
            Ok(backlog)
        }
        Some(Err(cause)) => Err(unreadable(&source, &cause)),
        None => Err(unreadable(&source, "it is in none of the formats")),
    }
}

/// Reads a Backlog.md folder. `files` are its `config.yml` and the files of its [`FOLDERS`], by their paths in it.
pub fn read_folder(files: &[(String, Vec<u8>)], source: Source) -> Result<Backlog, Refusal> {
    if files.iter().map(|(_, content)| content.len()).sum::<usize>() > MOST_BYTES {
        return Err(unreadable(&source, TOO_LARGE));
    }
    backlog_md::read(files, &source).ok_or_else(|| {
        unreadable(&source, "it is a folder, and has no `tasks` folder with Backlog.md's files")
    })
}

/// Text that was copied from a web page has these, and Markdown takes none of them for a space.
const NO_BREAK_SPACE: char = '\u{A0}';
const TOO_LARGE: &str = "it is over 64 MiB";

fn decode(bytes: &[u8]) -> Result<String, &'static str> {
    if bytes.len() > MOST_BYTES {
        return Err(TOO_LARGE);
    }
    let (text, _, is_malformed) = encoding_rs::UTF_8.decode(bytes);
    if is_malformed {
        return Err("it is not UTF-8");
    }
    Ok(text.replace("\r\n", "\n").replace('\r', "\n").replace(NO_BREAK_SPACE, " "))
}

fn unreadable(source: &Source, cause: &str) -> Refusal {
    let hint = "give a Markdown checklist (`- [ ] text`), spec-kit's tasks.md, the output of \
        `gh issue list --json number,title,body,…`, beads' issues.jsonl, or a Backlog.md folder, in UTF-8";
    Refusal::new("unreadable-backlog", format!("{} cannot be imported: {cause}", source.name), hint)
}
