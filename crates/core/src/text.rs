//! Decoding, cleaning and folding text.

use std::borrow::Cow;
use std::ops::Range;

use encoding_rs::UTF_8;

use crate::limits::INPUT_BYTES;
use crate::{Code, Problem};

/// What stands in for a redacted body, and for a forbidden match when an entry is shown.
pub const REDACTED: &str = "[redacted]";

const NOT_UTF_8: &str = "the file is not UTF-8";

/// A file's text with LF line ends and no BOM: those are how a checkout stores it, not what it says.
pub fn decode(bytes: &[u8]) -> Result<Cow<'_, str>, Problem> {
    check_size(bytes)?;
    let bytes = bytes.strip_prefix(b"\xEF\xBB\xBF").unwrap_or(bytes);
    match std::str::from_utf8(bytes) {
        Ok(text) if memchr::memchr(b'\r', bytes).is_some() => Ok(Cow::Owned(text.replace("\r\n", "\n"))),
        Ok(text) => Ok(Cow::Borrowed(text)),
        Err(error) => {
            let valid = String::from_utf8_lossy(&bytes[..error.valid_up_to()]);
            Err(Problem::at(&valid, valid.len()..valid.len(), Code::Encoding, NOT_UTF_8))
        }
    }
}

/// A note's text as it arrives from a pipe or a file: UTF-8, or UTF-16 with a BOM (as PowerShell
/// writes it), with CRLF and final newlines dropped.
pub fn decode_input(bytes: &[u8]) -> Result<String, Problem> {
    check_size(bytes)?;
    let (text, _, is_malformed) = UTF_8.decode(bytes);
    if is_malformed {
        return Err(Problem::whole_file(Code::Encoding, NOT_UTF_8));
    }
    Ok(text.replace("\r\n", "\n").trim_end_matches('\n').to_owned())
}

/// As much text as any bytes hold, with LF line ends, for the leak check. A BOM chooses UTF-16.
pub fn decode_lossy(bytes: &[u8]) -> String {
    UTF_8.decode(bytes).0.replace("\r\n", "\n")
}

fn check_size(bytes: &[u8]) -> Result<(), Problem> {
    if bytes.len() > INPUT_BYTES {
        return Err(Problem::whole_file(Code::FileSize, "the file is over 1 MiB, and was not read"));
    }
    Ok(())
}

const BLACK_FLAG: char = '\u{1F3F4}';
const CANCEL_TAG: char = '\u{E007F}';

/// The characters that could take over a terminal or hide text from a person: where each is, and what.
pub fn unsafe_chars(text: &str) -> Vec<(Range<usize>, &'static str)> {
    let mut found = Vec::new();
    // No early exit, so that the compiler can vectorise the common case.
    if text.bytes().fold(true, |plain, b| plain & (matches!(b, b' '..=b'~') | (b == b'\n'))) {
        return found;
    }
    let mut flag_end = 0;
    for (at, c) in text.char_indices() {
        let end = at + c.len_utf8();
        let what = match c {
            '\t' | '\n' => continue,
            BLACK_FLAG => {
                flag_end = end + flag_tags_len(&text[end..]);
                continue;
            }
            '\u{202A}'..='\u{202E}' | '\u{2066}'..='\u{2069}' => "a bidirectional override or isolate",
            '\u{E0000}'..=CANCEL_TAG if at >= flag_end => "an invisible tag character",
            _ if c.is_control() => "a control character",
            _ => continue,
        };
        found.push((at..end, what));
    }
    found
}

/// A flag's tags spell a region code of 3 to 7 letters and digits. Anything longer could hide a sentence.
fn flag_tags_len(after_flag: &str) -> usize {
    let is_code_tag = |c: &char| matches!(c, '\u{E0030}'..='\u{E0039}' | '\u{E0061}'..='\u{E007A}');
    let tags = after_flag.chars().take_while(is_code_tag).count();
    let is_flag = (3..=7).contains(&tags) && after_flag.chars().nth(tags) == Some(CANCEL_TAG);
    if is_flag { (tags + 1) * CANCEL_TAG.len_utf8() } else { 0 }
}

/// A name as one word of a shell command. A branch that another agent has named may hold anything that a shell acts on.
pub fn shell_word(name: &str) -> String {
    let is_plain = name.bytes().all(|b| b.is_ascii_alphanumeric() || b"._/-".contains(&b));
    if is_plain { name.to_owned() } else { format!("'{}'", name.replace('\'', r"'\''")) }
}

/// At most so many characters, of which the last is `…` where there were more.
pub(crate) fn cut(text: &str, most: usize) -> String {
    match text.chars().nth(most) {
        Some(_) => text.chars().take(most - 1).chain(['…']).collect(),
        None => text.to_owned(),
    }
}

/// The text with each unsafe character as U+FFFD.
pub fn defuse(text: &str) -> Cow<'_, str> {
    replace(text, unsafe_chars(text).into_iter().map(|(bytes, _)| bytes), "\u{FFFD}")
}

/// `ranges` are in order and do not overlap.
pub(crate) fn replace<'a>(
    text: &'a str,
    ranges: impl Iterator<Item = Range<usize>>,
    with: &str,
) -> Cow<'a, str> {
    let (mut out, mut copied) = (String::new(), 0);
    for range in ranges {
        out.push_str(&text[copied..range.start]);
        out.push_str(with);
        copied = range.end;
    }
    if copied == 0 { Cow::Borrowed(text) } else { Cow::Owned(out + &text[copied..]) }
}

/// The form in which search compares text: one letter case in every script, and accents composed.
pub fn fold(text: &str) -> String {
    if text.is_ascii() {
        return text.to_ascii_lowercase();
    }
    // Going through upper case joins the letters that have two lower-case forms, such as ß and ς.
    let lower = compose(text).chars().flat_map(char::to_lowercase).collect::<String>();
    let folded = lower.chars().flat_map(char::to_uppercase).flat_map(char::to_lowercase).collect::<String>();
    compose(&folded.replace("i\u{307}", "i"))
}

#[cfg(all(target_arch = "wasm32", feature = "js"))]
fn compose(text: &str) -> String {
    js_sys::JsString::from(text).normalize("NFC").into()
}

#[cfg(not(all(target_arch = "wasm32", feature = "js")))]
fn compose(text: &str) -> String {
    unicode_normalization::UnicodeNormalization::nfc(text).collect()
}

/// Whether a line opens or closes front matter.
pub(crate) fn is_fence(line: &str) -> bool {
    line.trim_end() == "---"
}

/// Where the text after the front matter begins.
pub(crate) fn body_start(text: &str) -> Option<usize> {
    let (at, line) = lines_at(text, 0).filter(|(_, line)| is_fence(line)).nth(1)?;
    Some(text.len().min(at + line.len() + 1))
}

/// An entry's decoded file in the form that healing cannot change: its front matter, then its body on one
/// line with single spaces. A card action keeps its line breaks, since they say what it does.
pub fn collapsed(file: &str) -> String {
    let (front_matter, body) = file.split_at(body_start(file).unwrap_or_default());
    let words = |line: &str| line.split_whitespace().collect::<Vec<_>>().join(" ");
    let lines: Vec<String> = body.trim().split('\n').map(words).collect();
    let is_action = lines.last().is_some_and(|last| is_card_line(last));
    format!("{front_matter}{}\n", if is_action { lines.join("\n") } else { words(body) })
}

/// Whether a line has the form `card: ID #N action`.
pub(crate) fn is_card_line(line: &str) -> bool {
    let is_number = |word: &str| !word.is_empty() && word.bytes().all(|b| b.is_ascii_digit());
    let words: Vec<&str> = line.split_whitespace().take(5).collect();
    matches!(words[..], ["card:", _, number, _] if number.strip_prefix('#').is_some_and(is_number))
}

/// Each line with the offset where it starts, without its line end.
pub(crate) fn lines_at(text: &str, start: usize) -> impl Iterator<Item = (usize, &str)> {
    text[start..].split_inclusive('\n').scan(start, |next, line| {
        let at = std::mem::replace(next, *next + line.len());
        Some((at, line.strip_suffix('\n').unwrap_or(line)))
    })
}
