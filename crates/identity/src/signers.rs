//! `board/signers`: OpenSSH's allowed-signers format, in which `ssh-keygen` refuses unknown options.
//! So a supervisor is marked by a second principal, and a revoked key by `valid-before`.

use std::ops::Range;

use agent_board_core::{Code, Problem, Timestamp, fields, id, text};
use ssh_key::{Algorithm, EcdsaCurve, PublicKey};

use crate::pattern;
use crate::signature::{Key, NAMESPACE, fingerprint};

const SUPERVISOR: &str = "role:supervisor";
const KEY_TYPES: [&str; 3] = ["ssh-", "ecdsa-", "sk-"];

/// One line of the file.
#[derive(Debug, Clone, PartialEq, Eq, serde::Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Signer {
    /// The agents that it may sign for: slugs, or patterns such as `worker-*`.
    pub agents: Vec<String>,
    /// The key's fingerprint.
    pub key: String,
    /// Whether it may post a handoff in another agent's name.
    pub supervisor: bool,
    /// Whether any line revokes the key.
    pub revoked: bool,
    #[serde(skip)]
    valid_after: Option<Timestamp>,
    /// Where its options are in the file, or would be.
    #[serde(skip)]
    options: Range<usize>,
}

impl Signer {
    /// Whether this line is for the agent with this slug.
    pub fn is_for(&self, slug: &str) -> bool {
        pattern::list_matches(self.agents.iter().map(String::as_str), slug)
    }

    pub(crate) fn has_begun(&self, ts: Timestamp) -> bool {
        self.valid_after.is_none_or(|start| start <= ts)
    }
}

/// The whole file. A line with a problem allows nothing.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Signers {
    /// The lines that are for this tool's namespace.
    pub lines: Vec<Signer>,
    /// What is wrong with the file.
    pub problems: Vec<Problem>,
    text: String,
}

impl Signers {
    /// Reads the file. What is wrong with it is in [`Signers::problems`].
    pub fn parse(content: &[u8]) -> Signers {
        let text = match text::decode(content) {
            Ok(text) => text.into_owned(),
            Err(problem) => return Signers { problems: vec![problem], ..Signers::default() },
        };
        let (mut lines, mut problems, mut at) = (Vec::new(), Vec::new(), 0);
        for line in text.split_inclusive('\n') {
            if !line.trim().is_empty() && !line.trim_start().starts_with('#') {
                match read_line(line, at) {
                    Ok(signer) => lines.extend(signer),
                    Err(why) => problems.push(Problem::at(&text, at..at + line.len(), Code::Signers, why)),
                }
            }
            at += line.len();
        }
        let revoked: Vec<String> =
            lines.iter().filter(|line| line.revoked).map(|line| line.key.clone()).collect();
        lines.iter_mut().for_each(|line| line.revoked = revoked.contains(&line.key));
        Signers { lines, problems, text }
    }

    /// The lines of the key with this fingerprint.
    pub fn of_key<'a>(&'a self, key: &'a str) -> impl Iterator<Item = &'a Signer> + Clone {
        self.lines.iter().filter(move |line| line.key == key)
    }

    /// The file with these keys revoked. All else stays as it is, but for a BOM and CRLF line ends.
    pub fn revoking(&self, keys: &[String], now: Timestamp) -> String {
        let option = format!("valid-before=\"{}\"", now.compact().replace('T', ""));
        let mut text = self.text.clone();
        for line in self.lines.iter().rev().filter(|line| !line.revoked && keys.contains(&line.key)) {
            let added = if line.options.is_empty() { format!("{option} ") } else { format!(",{option}") };
            text.insert_str(line.options.end, &added);
        }
        text
    }
}

impl Key {
    /// Its line for the signers file, without a line end.
    pub fn signers_line(&self, agent: &str, is_supervisor: bool) -> String {
        let role = if is_supervisor { format!(",{SUPERVISOR}") } else { String::new() };
        format!("{}{role} namespaces=\"{NAMESPACE}\" {}", id::slug(agent), self.public_openssh())
    }
}

/// `None` for a line that is for other namespaces. `at` is where the line starts in the file.
fn read_line(line: &str, at: usize) -> Result<Option<Signer>, &'static str> {
    let words = split_outside_quotes(line, char::is_whitespace);
    let word = |place: usize| words.get(place).map_or("", |bytes| &line[bytes.clone()]);
    let is_key_type = |place: usize| KEY_TYPES.iter().any(|start| word(place).starts_with(start));
    let Some(key_place) = [1, 2].into_iter().find(|place| is_key_type(*place)) else {
        return Err("write the agent's name, any options, then the public key, as `key new` prints them");
    };
    let key = PublicKey::from_openssh(&format!("{} {}", word(key_place), word(key_place + 1)));
    let key = key.map_err(|_| "the public key is cut short or damaged")?;

    let principals = || word(0).trim_matches('"').split(',').map(str::trim);
    let is_role = |principal: &&str| principal.eq_ignore_ascii_case(SUPERVISOR);
    let options = if key_place == 2 { words[1].clone() } else { words[1].start..words[1].start };
    let mut signer = Signer {
        agents: principals().filter(|principal| !is_role(principal)).map(agent_pattern).collect(),
        key: fingerprint(key.key_data()),
        supervisor: principals().any(|principal| is_role(&principal)),
        revoked: false,
        valid_after: None,
        options: at + options.start..at + options.end,
    };
    let options = &line[options];
    for option in split_outside_quotes(options, |c| c == ',').into_iter().map(|bytes| &options[bytes]) {
        let (name, value) = option.split_once('=').unwrap_or((option, ""));
        let value = value.trim_matches('"');
        match name.to_ascii_lowercase().as_str() {
            "namespaces" if pattern::list_matches(value.split(','), NAMESPACE) => {}
            "namespaces" => return Ok(None),
            // Stamps can be back-dated, so the date decides nothing.
            "valid-before" => signer.revoked = true,
            "valid-after" => {
                signer.valid_after = Some(moment(value).ok_or("write valid-after as \"YYYYMMDD\"")?)
            }
            _ => return Err("the only options that count here are namespaces, valid-after and valid-before"),
        }
    }
    match key.algorithm() {
        Algorithm::Ed25519
        | Algorithm::SkEd25519
        | Algorithm::Rsa { .. }
        | Algorithm::Ecdsa { curve: EcdsaCurve::NistP256 }
        | Algorithm::SkEcdsaSha2NistP256 => Ok(Some(signer)),
        _ => Err("this type of key cannot be checked: use Ed25519, RSA or ECDSA P-256"),
    }
}

/// Entries hold slugs, so `Worker_1` must mean `worker-1`.
fn agent_pattern(principal: &str) -> String {
    let (sign, name) = principal.strip_prefix('!').map_or(("", principal), |name| ("!", name));
    let name = if fields::agent(name).is_ok() { id::slug(name) } else { text::defuse(name) };
    [sign, &name.to_ascii_lowercase()].concat()
}

/// `YYYYMMDD[HHMM[SS]][Z]`, always in UTC, so that every machine gives one verdict.
fn moment(value: &str) -> Option<Timestamp> {
    let digits = value.trim_end_matches(['Z', 'z']);
    let (day, time) = digits.split_at_checked(8).filter(|(_, time)| matches!(time.len(), 0 | 4 | 6))?;
    Timestamp::from_compact(&format!("{day}T{time:0<6}Z"))
}

fn split_outside_quotes(text: &str, is_separator: fn(char) -> bool) -> Vec<Range<usize>> {
    let (mut parts, mut start, mut is_quoted) = (Vec::new(), 0, false);
    for (at, c) in text.char_indices() {
        is_quoted ^= c == '"';
        if is_separator(c) && !is_quoted {
            parts.push(start..at);
            start = at + c.len_utf8();
        }
    }
    parts.push(start..text.len());
    parts.retain(|part| !part.is_empty());
    parts
}
