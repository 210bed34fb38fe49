//! The patterns of `owns`. Glob libraries match a path against a pattern; a plan needs to know whether
//! two patterns can match one path, and matching is the case where one of them is a path.

use std::str::FromStr;
use std::sync::OnceLock;

use borsh::{BorshDeserialize, BorshSerialize};

use crate::{Invalid, text};

const MOST_CHARS: usize = 200;
const MOST_ALTERNATIVES: usize = 64;

/// A path from the repository's root, with `*`, `?`, `[a-z]`, `{a,b}` and `**`. A final `/` means all
/// that is below. Letter case is ignored, as it is by the file systems of macOS and Windows. A folder
/// such as `[id]`, and a page such as `[id].tsx`, is a name and no class of characters.
///
/// ```
/// use agent_board_core::cards::Glob;
///
/// let (folder, tests): (Glob, Glob) = ("src/billing/".parse()?, "**/*.test.ts".parse()?);
/// assert!(folder.matches("src/billing/routes/refund.ts"));
/// assert_eq!(folder.overlap(&tests).as_deref(), Some("src/billing/.test.ts"));
/// # Ok::<(), agent_board_core::Invalid>(())
/// ```
#[derive(Debug, Clone, Eq, BorshSerialize, BorshDeserialize)]
pub struct Glob {
    pub(super) source: String,
    /// A saved pattern is parsed again only when it is used.
    #[borsh(skip)]
    alternatives: OnceLock<Vec<Vec<Piece<Name>>>>,
}

impl PartialEq for Glob {
    fn eq(&self, other: &Glob) -> bool {
        self.source == other.source
    }
}

/// A path is a run of names, and a name a run of characters. A pattern for either is made of these.
#[derive(Debug, Clone, PartialEq, Eq)]
enum Piece<T> {
    One(T),
    AnyNumber,
}

type Name = Vec<Piece<Chars>>;

#[derive(Debug, Clone, PartialEq, Eq)]
enum Chars {
    Only(char),
    Class { ranges: Vec<(char, char)>, is_negated: bool },
}

const ANY_CHAR: Chars = Chars::Class { ranges: Vec::new(), is_negated: true };

impl Glob {
    /// The pattern as it was written, with `/` between folders.
    pub fn as_str(&self) -> &str {
        &self.source
    }

    fn alternatives(&self) -> &[Vec<Piece<Name>>] {
        self.alternatives.get_or_init(|| parse(&self.source).unwrap_or_default())
    }

    /// Whether it matches this path.
    pub fn matches(&self, path: &str) -> bool {
        let literal = |name: &str| Piece::One(name.chars().map(|c| Piece::One(Chars::Only(c))).collect());
        let path: Vec<Piece<Name>> = text::fold(path).split('/').map(literal).collect();
        self.alternatives().iter().any(|own| paths_meet(own, &path))
    }

    /// A path that both match, whether or not it exists.
    pub fn overlap(&self, other: &Glob) -> Option<String> {
        let with = |own: &Vec<_>| other.alternatives().iter().find_map(|theirs| common_path(own, theirs));
        self.alternatives().iter().find_map(with)
    }

    /// Whether it matches what `other` does: that pattern's own text, and the longer and deeper paths of its wildcards.
    pub(super) fn covers(&self, other: &Glob) -> bool {
        let below = if other.source.ends_with('/') { "**" } else { "" };
        let longer = format!("{}{below}", other.source).replace("**", "*/*/*").replace('*', "***");
        self == other || (self.matches(&other.source) && self.matches(&longer))
    }

    /// What every path that it matches starts with, in folded case.
    pub(super) fn stem(&self) -> String {
        text::fold(self.source.split(['*', '?', '[', '{']).next().unwrap_or_default())
    }
}

impl serde::Serialize for Glob {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&self.source)
    }
}

impl FromStr for Glob {
    type Err = Invalid;

    fn from_str(written: &str) -> Result<Self, Invalid> {
        let source = written.trim().replace('\\', "/");
        let source = source.trim_start_matches("./").trim_start_matches('/').to_owned();
        if source.starts_with('!') {
            return Err(Invalid("a pattern cannot exclude paths: list those that the card owns"));
        }
        if source.chars().count() > MOST_CHARS || source.contains(char::is_control) {
            return Err(Invalid("a pattern is one line of at most 200 characters"));
        }
        Ok(Glob { alternatives: parse(&source)?.into(), source })
    }
}

fn parse(source: &str) -> Result<Vec<Vec<Piece<Name>>>, Invalid> {
    let mut alternatives = Vec::new();
    for pattern in without_braces(text::fold(source))? {
        alternatives.push(path(&pattern, true)?);
        // Any name may have brackets in it, so they also stand for themselves.
        if pattern.contains('[') {
            alternatives.push(path(&pattern, false)?);
        }
    }
    Ok(alternatives)
}

fn without_braces(pattern: String) -> Result<Vec<String>, Invalid> {
    let (mut waiting, mut plain) = (vec![pattern], Vec::new());
    while let Some(pattern) = waiting.pop() {
        if let Some((before, rest)) = pattern.rsplit_once('{') {
            let (choices, after) = rest.split_once('}').ok_or(Invalid("a { has no }"))?;
            waiting.extend(choices.rsplit(',').map(|choice| [before, choice, after].concat()));
        } else if pattern.contains('}') {
            return Err(Invalid("a } has no {"));
        } else {
            plain.push(pattern);
        }
        if waiting.len() + plain.len() > MOST_ALTERNATIVES {
            return Err(Invalid("the braces give more than 64 patterns"));
        }
    }
    Ok(plain)
}

fn path(pattern: &str, has_classes: bool) -> Result<Vec<Piece<Name>>, Invalid> {
    let whole = if pattern.ends_with('/') { format!("{pattern}**") } else { pattern.to_owned() };
    let mut pieces = Vec::new();
    for part in whole.split('/') {
        pieces.push(match part {
            "" | "." | ".." => {
                return Err(Invalid("a pattern is a path from the repository's root, such as src/api/**"));
            }
            "**" => Piece::AnyNumber,
            _ => Piece::One(name(part, has_classes && !is_route_name(part))),
        });
    }
    // `src/**` is what is in the folder, and not a file called `src`.
    if pieces.last() == Some(&Piece::AnyNumber) {
        pieces.push(Piece::One(vec![Piece::AnyNumber]));
    }
    Ok(pieces)
}

/// Whether a folder or file is named as web frameworks name a route's parameter: `[id]`, `[[...slug]]`,
/// `[id].tsx`. Classes are written as ranges or in order: `[a-z]`, `[123]`, `[ch].txt`.
fn is_route_name(part: &str) -> bool {
    let Some((inside, after)) = part.strip_prefix('[').and_then(|rest| rest.rsplit_once(']')) else {
        return false;
    };
    let inside = inside.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')).unwrap_or(inside);
    let word = inside.trim_start_matches('.');
    let is_word = |piece: &str| {
        piece.len() > 1 && piece.bytes().all(|b| b.is_ascii_alphanumeric() || b"_=".contains(&b))
    };
    let mut pairs = word.as_bytes().windows(2);
    let is_class = match after {
        "" => pairs.all(|pair| pair[0].checked_add(1) == Some(pair[1])),
        _ if after.starts_with('.') && !after.contains('[') => pairs.all(|pair| pair[0] < pair[1]),
        _ => true,
    };
    word.split('-').all(is_word) && !is_class
}

fn name(mut rest: &str, has_classes: bool) -> Name {
    let mut pieces = Vec::new();
    while let Some(c) = rest.chars().next() {
        rest = &rest[c.len_utf8()..];
        pieces.push(match (c, rest.split_once(']')) {
            ('*', _) => Piece::AnyNumber,
            ('?', _) => Piece::One(ANY_CHAR),
            ('[', Some((members, after))) if has_classes && !members.is_empty() => {
                rest = after;
                Piece::One(class(members))
            }
            _ => Piece::One(Chars::Only(c)),
        });
    }
    pieces
}

fn class(members: &str) -> Chars {
    let negated = members.strip_prefix(['!', '^']);
    let members: Vec<char> = negated.unwrap_or(members).chars().collect();
    let (mut ranges, mut rest) = (Vec::new(), members.as_slice());
    loop {
        let (range, after) = match rest {
            [low, '-', high, after @ ..] => ((*low, *high), after),
            [only, after @ ..] => ((*only, *only), after),
            [] => return Chars::Class { ranges, is_negated: negated.is_some() },
        };
        ranges.push(range);
        rest = after;
    }
}

impl Chars {
    fn has(&self, c: char) -> bool {
        match self {
            Chars::Only(only) => *only == c,
            Chars::Class { ranges, is_negated } => {
                ranges.iter().any(|&(low, high)| (low..=high).contains(&c)) != *is_negated
            }
        }
    }
}

fn common_char(a: &Chars, b: &Chars) -> Option<char> {
    match (a, b) {
        (Chars::Only(c), other) | (other, Chars::Only(c)) => other.has(*c).then_some(*c),
        (Chars::Class { ranges: first, .. }, Chars::Class { ranges: second, .. }) => {
            // Whatever two classes share includes the end of a range, or a neighbour of one.
            let ends = first.iter().chain(second).flat_map(|&(low, high)| [u32::from(low), u32::from(high)]);
            let near = ends.flat_map(|end| [end, end + 1, end.saturating_sub(1)]).filter_map(char::from_u32);
            std::iter::once('x').chain(near).find(|&c| c != '/' && a.has(c) && b.has(c))
        }
    }
}

fn common_name(a: &Name, b: &Name) -> Option<String> {
    let chars = common_run(a, b, &ANY_CHAR, common_char)?;
    Some(if chars.is_empty() { "x".to_owned() } else { chars.into_iter().collect() })
}

fn common_path(a: &[Piece<Name>], b: &[Piece<Name>]) -> Option<String> {
    paths_meet(a, b).then(|| Some(common_run(a, b, &vec![Piece::AnyNumber], common_name)?.join("/")))?
}

fn paths_meet(a: &[Piece<Name>], b: &[Piece<Name>]) -> bool {
    let names_meet = |a: &Name, b: &Name| meet(a, b, &ANY_CHAR, |a, b| common_char(a, b).is_some());
    meet(a, b, &vec![Piece::AnyNumber], names_meet)
}

/// Whether two patterns have a run in common. It is far quicker than finding that run.
fn meet<T>(a: &[Piece<T>], b: &[Piece<T>], anything: &T, fit: impl Fn(&T, &T) -> bool) -> bool {
    let is_open = |piece: &Piece<T>| matches!(piece, Piece::AnyNumber);
    let agree = |pair: (&Piece<T>, &Piece<T>)| match pair {
        (Piece::One(x), Piece::One(y)) => Some(fit(x, y)),
        _ => None,
    };
    let starts_agree = |a: &[Piece<T>], b: &[Piece<T>]| a.iter().zip(b).map_while(agree).all(|agrees| agrees);
    let ends_agree = a.iter().rev().zip(b.iter().rev()).map_while(agree).all(|agrees| agrees);
    let is_possible = |piece: &Piece<T>| !matches!(piece, Piece::One(item) if !fit(item, anything));
    if !(ends_agree && starts_agree(a, b) && a.iter().chain(b).all(is_possible)) {
        return false;
    }
    let (open, fixed) = match (a.iter().any(is_open), b.iter().any(is_open)) {
        // Each can take in the other's middle.
        (true, true) => return true,
        (false, false) => return a.len() == b.len(),
        (true, false) => (a, b),
        (false, true) => (b, a),
    };
    let mut parts = open.split(is_open);
    let (first, last) = (parts.next().unwrap_or_default().len(), parts.next_back().unwrap_or_default().len());
    let middle = fixed.len().checked_sub(last).and_then(|end| fixed.get(first..end));
    let mut rest = middle;
    for part in parts.filter(|part| !part.is_empty()) {
        rest = rest.and_then(|rest| {
            Some(&rest[rest.windows(part.len()).position(|here| starts_agree(part, here))? + part.len()..])
        });
    }
    rest.is_some()
}

/// A run that both patterns match: a walk through the grid of places in the two, from start to end.
fn common_run<T, W: Clone>(
    a: &[Piece<T>],
    b: &[Piece<T>],
    anything: &T,
    common: fn(&T, &T) -> Option<W>,
) -> Option<Vec<W>> {
    let mut seen = vec![false; (a.len() + 1) * (b.len() + 1)];
    let mut walks = vec![(0, 0, Vec::new())];
    while let Some((i, j, mut run)) = walks.pop() {
        if std::mem::replace(&mut seen[i * (b.len() + 1) + j], true) {
            continue;
        }
        let (here_a, here_b) = (a.get(i), b.get(j));
        let skips = [(here_a, (i + 1, j)), (here_b, (i, j + 1))];
        let skips = skips.into_iter().filter(|(here, _)| matches!(here, Some(Piece::AnyNumber)));
        walks.extend(skips.map(|(_, (i, j))| (i, j, run.clone())));
        let (next, item) = match (here_a, here_b) {
            (None, None) => return Some(run),
            (Some(Piece::One(x)), Some(Piece::One(y))) => ((i + 1, j + 1), common(x, y)),
            (Some(Piece::One(x)), Some(Piece::AnyNumber)) => ((i + 1, j), common(x, anything)),
            (Some(Piece::AnyNumber), Some(Piece::One(y))) => ((i, j + 1), common(anything, y)),
            _ => continue,
        };
        if let Some(item) = item {
            run.push(item);
            walks.push((next.0, next.1, run));
        }
    }
    None
}
