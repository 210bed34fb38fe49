//! Our part of a user's text file: the lines between two markers. Taking it out gives back the
//! bytes that were there before.

use std::ops::Range;

use agent_board_host::Result;

use super::file::File;

/// Of what we write between markers. A program leaves a newer block alone.
pub const VERSION: u32 = 1;
const BEGIN: &str = "agent-board:begin";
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
        for line in self.text.split_inclusive('\n') {
            let start = offset;
            offset += line.len();
            let line = line.trim_end();
            // A marker in a code block is the user's example, unless that block is never closed.
            is_fenced ^= begun.is_none()
                && line.starts_with("```")
                && (is_fenced || self.text[start..].contains("\n```"));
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
                if old.version > VERSION || self.text[old.bytes.clone()].replace("\r\n", "\n") == block => {}
            Some(old) => self.text.replace_range(old.bytes, &block.replace('\n', end)),
            None => {
                let (text, block) = (&self.text, block.replace('\n', end));
                let open_fence = open_fence(text).filter(|_| !close.is_empty());
                if let Some(at) = open_fence.filter(|_| text.starts_with("---")) {
                    return Err(self.damaged_at(at, "the code block that begins here is never closed"));
                }
                let would_be_cut = !close.is_empty()
                    && text.len() + block.len() + 4 > READ_BYTES
                    && !text.starts_with("---");
                self.text = match text.chars().next_back() {
                    None => [&block, end].concat(),
                    Some(_) if would_be_cut || open_fence.is_some() => [&block, end, end, text].concat(),
                    Some('\n') => [text, end, &block, end].concat(),
                    Some(_) => [text, end, end, &block].concat(),
                };
            }
        }
        Ok(())
    }

    pub fn remove_block(&mut self, comment: Comment) -> Result {
        let Some(Block { bytes, .. }) = self.block(comment)? else { return Ok(()) };
        let end = if self.text[bytes.clone()].contains("\r\n") { "\r\n" } else { "\n" };
        let (before, after) = (&self.text[..bytes.start], &self.text[bytes.end..]);
        let next_line = after.strip_prefix(end).unwrap_or(after);
        let without_blank_line =
            before.strip_suffix(end).filter(|rest| rest.ends_with('\n')).unwrap_or(before);
        self.text = match (before, after) {
            ("", _) => next_line.strip_prefix(end).unwrap_or(next_line).to_owned(),
            (_, "") => before.strip_suffix(&end.repeat(2)).unwrap_or(before).to_owned(),
            _ => [without_blank_line, next_line].concat(),
        };
        Ok(())
    }

    /// The text that is not ours.
    pub fn users_text(&self, comment: Comment) -> Result<String> {
        let ours = self.block(comment)?.map_or(0..0, |block| block.bytes);
        Ok([&self.text[..ours.start], &self.text[ours.end..]].concat())
    }
}

/// Where a code block of Markdown begins that is never closed.
fn open_fence(text: &str) -> Option<usize> {
    let (mut open, mut offset): (Option<(usize, &str)>, usize) = (None, 0);
    for line in text.split_inclusive('\n') {
        let words = line.trim();
        let mark = words.chars().next().filter(|mark| matches!(mark, '`' | '~')).unwrap_or('`');
        let (fence, rest) = words.split_at(words.len() - words.trim_start_matches(mark).len());
        match open {
            None if fence.len() >= 3 && !rest.contains('`') => open = Some((offset, fence)),
            Some((_, opening)) if fence.starts_with(opening) && rest.is_empty() => open = None,
            _ => {}
        }
        offset += line.len();
    }
    open.map(|(at, _)| at)
}
