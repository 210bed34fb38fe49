//! Our part of a user's text file: the lines between two markers. Taking it out gives back the
//! bytes that were there before.

use std::ops::Range;

use agent_board_host::Result;
use bstr::{BString, ByteSlice, ByteVec};

use super::file::File;

/// Of what we write between markers. A program leaves a newer block alone.
pub const VERSION: u32 = 1;
pub const BEGIN: &str = "agent-board:begin";
const END: &str = "agent-board:end";
/// Codex reads no further into an instruction file.
pub const READ_BYTES: usize = 32 << 10;

/// What comes before and after a comment.
#[derive(Clone, Copy)]
pub struct Comment(&'static str, &'static str);
pub const MARKDOWN: Comment = Comment("<!-- ", " -->");
pub const SLASHES: Comment = Comment("// ", "");
pub const HASH: Comment = Comment("# ", "");

pub struct Block {
    /// From the first marker to the end of the second, without its line end.
    pub bytes: Range<usize>,
    pub version: u32,
}

impl File {
    pub fn block(&self, comment: Comment) -> Result<Option<Block>> {
        let (mut begun, mut found, mut offset, mut is_fenced) = (None, None, 0, false);
        for line in self.text.lines_with_terminator() {
            let start = offset;
            offset += line.len();
            // Markers and fences are ASCII, so nothing that is lost here matters.
            let line = line.trim_ascii_end().to_str_lossy();
            // A marker in a code block is the user's example, unless that block is never closed.
            is_fenced ^= begun.is_none()
                && line.starts_with("```")
                && (is_fenced || self.text[start..].contains_str("\n```"));
            let marker = line
                .strip_prefix(comment.0)
                .and_then(|rest| rest.strip_suffix(comment.1))
                .filter(|_| !is_fenced);
            if let Some(rest) = marker.and_then(|marker| marker.strip_prefix(BEGIN)) {
                if begun.is_some() || found.is_some() {
                    return Err(self.damaged_at(start, "a second agent-board block begins here"));
                }
                begun = Some((start, rest.trim().trim_start_matches('v').parse().unwrap_or_default()));
            } else if marker == Some(END) {
                let (first, version) = begun.take().ok_or_else(|| {
                    self.damaged_at(start, "an agent-board block ends here that never began")
                })?;
                found = Some(Block { bytes: first..start + line.len(), version });
            }
        }
        begun.map_or(Ok(found), |(start, _)| {
            Err(self.damaged_at(start, "the agent-board block that begins here has no end marker"))
        })
    }

    /// Puts `body`, which ends in a newline, between the markers.
    pub fn put_block(&mut self, comment: Comment, body: &str) -> Result {
        let (Comment(open, close), end) = (comment, self.line_end());
        let block = format!("{open}{BEGIN} v{VERSION}{close}\n{body}{open}{END}{close}");
        match self.block(comment)? {
            Some(old)
                if old.version > VERSION
                    || self.text[old.bytes.clone()].replace("\r\n", "\n") == block.as_bytes() => {}
            Some(old) => self.text.replace_range(old.bytes, block.replace('\n', end)),
            None => {
                let (text, block) = (&self.text, block.replace('\n', end));
                let open_fence = open_fence(text).filter(|_| !close.is_empty());
                if let Some(at) = open_fence.filter(|_| text.starts_with(b"---")) {
                    return Err(self.damaged_at(at, "the code block that begins here is never closed"));
                }
                let would_be_cut = !close.is_empty()
                    && text.len() + block.len() + 4 > READ_BYTES
                    && !text.starts_with(b"---");
                match text.last() {
                    None => self.text.push_str([&block, end].concat()),
                    Some(_) if would_be_cut || open_fence.is_some() => {
                        self.text.insert_str(0, [&block, end, end].concat())
                    }
                    Some(b'\n') => self.text.push_str([end, &block, end].concat()),
                    Some(_) => self.text.push_str([end, end, &block].concat()),
                }
            }
        }
        Ok(())
    }

    pub fn remove_block(&mut self, comment: Comment) -> Result {
        let Some(Block { bytes, .. }) = self.block(comment)? else { return Ok(()) };
        let end: &[u8] = if self.text[bytes.clone()].contains_str("\r\n") { b"\r\n" } else { b"\n" };
        let (before, after) = (&self.text[..bytes.start], &self.text[bytes.end..]);
        let next_line = after.strip_prefix(end).unwrap_or(after);
        let without_blank_line =
            before.strip_suffix(end).filter(|rest| rest.ends_with(b"\n")).unwrap_or(before);
        self.text = match (before, after) {
            ([], _) => next_line.strip_prefix(end).unwrap_or(next_line).into(),
            (_, []) => before.strip_suffix(end.repeat(2).as_slice()).unwrap_or(before).into(),
            _ => [without_blank_line, next_line].concat().into(),
        };
        Ok(())
    }

    /// The text that is not ours.
    pub fn users_text(&self, comment: Comment) -> Result<BString> {
        let ours = self.block(comment)?.map_or(0..0, |block| block.bytes);
        Ok([&self.text[..ours.start], &self.text[ours.end..]].concat().into())
    }
}

/// Where a code block of Markdown begins that is never closed.
fn open_fence(text: &[u8]) -> Option<usize> {
    let mut open: Option<(usize, &[u8])> = None;
    let mut offset = 0;
    for line in text.lines_with_terminator() {
        let words = line.trim_ascii();
        let mark = if words.starts_with(b"~") { b'~' } else { b'`' };
        let (fence, rest) = words.split_at(words.iter().take_while(|byte| **byte == mark).count());
        match open {
            None if fence.len() >= 3 && !rest.contains(&b'`') => open = Some((offset, fence)),
            Some((_, opening)) if fence.starts_with(opening) && rest.is_empty() => open = None,
            _ => {}
        }
        offset += line.len();
    }
    open.map(|(at, _)| at)
}
