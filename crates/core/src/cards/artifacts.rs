//! Blobs, named by their hash: what `card put` stores, and every version of every contract.

use borsh::{BorshDeserialize, BorshSerialize};
use serde::Serialize;
use sha2::{Digest, Sha256};

use super::names::{self, joined};
use super::{Card, Refusal, Request};
use crate::limits::INPUT_BYTES;
use crate::{Code, Leaks, Problem, text};

/// The folder that holds the blobs.
pub const ARTIFACTS: &str = "board/artifacts";
/// A file that lands with every blob, and its content. Without it, git may change a blob's line ends.
pub const ATTRIBUTES: (&str, &str) = ("board/artifacts/.gitattributes", "* -text\n");

/// The SHA-256 of some bytes, in hex.
pub fn sha256(bytes: &[u8]) -> String {
    Sha256::digest(bytes)
        .iter()
        .flat_map(|b| [b >> 4, b & 15])
        .filter_map(|n| char::from_digit(n.into(), 16))
        .collect()
}

/// The path of the blob with this hash.
pub fn blob_path(sha256: &str) -> String {
    format!("{ARTIFACTS}/{sha256}")
}

/// Why these bytes may not be stored. Text is checked for leaks in whatever encoding it has.
pub fn blob_problems(bytes: &[u8], leaks: &Leaks, is_new: bool) -> Vec<Problem> {
    if bytes.len() > INPUT_BYTES {
        return vec![Problem::whole_file(Code::Artifact, "the blob is over 1 MiB")];
    }
    let text = text::decode_lossy(bytes);
    // Binary data would match a pattern by chance.
    if text.contains('\0') && text.contains(char::REPLACEMENT_CHARACTER) {
        return Vec::new();
    }
    let text = text.trim_end_matches('\n');
    let denied = if is_new { leaks.denied(text) } else { Vec::new() };
    [leaks.problems(text), denied].concat()
}

/// A name that a card has given to a blob, for good.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, BorshSerialize, BorshDeserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Artifact {
    /// Its name on the card, in lower case.
    pub name: String,
    /// The hash of its bytes.
    pub sha256: String,
    /// How many bytes it has, where that is known.
    pub bytes: Option<u32>,
    /// Where it is, when it is not in the repository.
    pub url: Option<String>,
    /// The roles whose views hold it. Empty means all.
    pub readers: Vec<String>,
    /// Who put it.
    pub by: String,
    /// The card's version once it was put.
    pub version: u32,
}

impl Artifact {
    /// Whether this role's view holds it.
    pub fn is_for(&self, role: &str) -> bool {
        self.readers.is_empty() || self.readers.iter().any(|reader| reader.eq_ignore_ascii_case(role))
    }

    /// The bytes that were found under its hash, if they are the ones that were put.
    pub fn verify<B: AsRef<[u8]>>(&self, found: Option<B>) -> Result<B, Refusal> {
        let (name, path) = (&self.name, blob_path(&self.sha256));
        let hint = format!("restore {path} from git's history, or put the file again under a new name");
        match (found, &self.url) {
            (Some(bytes), _) if sha256(bytes.as_ref()) == self.sha256 => Ok(bytes),
            (Some(_), _) => Err(Refusal::new(
                "corrupt-artifact",
                format!("the blob of `{name}` does not match its hash"),
                hint,
            )),
            (None, Some(url)) => Err(Refusal::new(
                "external-artifact",
                format!("`{name}` is not in the repository: it is at {url}"),
                format!("download it, and check that its SHA-256 is {}", self.sha256),
            )),
            (None, None) => {
                Err(Refusal::new("missing-artifact", format!("the blob of `{name}` is missing"), hint))
            }
        }
    }
}

impl Request {
    /// Makes a `put` one of these bytes. Gives the paths and contents that land with it.
    pub(crate) fn attach(
        &mut self,
        bytes: Vec<u8>,
        leaks: &Leaks,
    ) -> Result<Vec<(String, Vec<u8>)>, Refusal> {
        if let Some(problem) = blob_problems(&bytes, leaks, true).first() {
            let (place, hint) = match problem.code {
                Code::Forbidden => (format!("line {}: ", problem.line), "leave it out; nothing was written"),
                _ => (String::new(), "store it elsewhere, and put its URL and hash"),
            };
            return Err(Refusal::new(problem.code.as_str(), format!("{place}{}", problem.message), hint));
        }
        let hash = sha256(&bytes);
        self.set("sha256", &hash)?;
        self.set("bytes", &bytes.len().to_string())?;
        Ok(vec![(blob_path(&hash), bytes), (ATTRIBUTES.0.to_owned(), ATTRIBUTES.1.into())])
    }
}

impl Card {
    /// The artifacts that must pass [`Artifact::verify`] when an approval lands.
    pub(crate) fn cited_blobs(&self) -> Vec<&Artifact> {
        let cited = self.cited();
        self.artifacts
            .iter()
            .filter(|artifact| artifact.url.is_none() && cited.contains(&artifact.name))
            .collect()
    }

    /// The artifact with this name, among those that one of `roles` may read. `None` is every role.
    pub fn artifact(&self, name: &str, roles: Option<&[String]>) -> Result<&Artifact, Refusal> {
        let is_readable = |artifact: &&Artifact| {
            artifact.readers.is_empty()
                || roles.is_none_or(|roles| roles.iter().any(|role| artifact.is_for(role)))
        };
        let (name, id) = (names::label(name)?, self.id());
        let hint =
            match joined(self.artifacts.iter().filter(is_readable).map(|artifact| &artifact.name), ", ") {
                names if names.is_empty() => format!("`card put {id} NAME FILE` stores one"),
                names => format!("these can be read: {names}"),
            };
        match self.artifacts.iter().find(|artifact| artifact.name == name) {
            Some(artifact) if is_readable(&artifact) => Ok(artifact),
            Some(artifact) => {
                let message = format!("`{name}` is for these roles only: {}", artifact.readers.join(", "));
                Err(Refusal::new("not-a-reader", message, hint))
            }
            None => {
                let message = format!("{id} has no artifact `{name}` at version {}", self.version);
                Err(Refusal::new("missing-artifact", message, hint))
            }
        }
    }

    /// The names that the latest QA report cites as `artifact:NAME`.
    pub(crate) fn cited(&self) -> Vec<String> {
        let mut cited = Vec::new();
        let Some(report) = self.qa_report() else { return cited };
        for text in report.fields.criteria.iter().map(|line| &line.evidence).chain([&report.text]) {
            for after in text.to_ascii_lowercase().split("artifact:").skip(1) {
                let mut words = after.split(|c: char| !c.is_ascii_alphanumeric() && !"._/-".contains(c));
                let name = words.next().unwrap_or_default().trim_end_matches(['.', '_', '/', '-']);
                if !name.is_empty() {
                    names::include(&mut cited, name.to_owned());
                }
            }
        }
        cited
    }
}
