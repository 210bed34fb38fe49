//! `board/config.toml`.

use std::ops::Range;

use toml::Spanned;
use toml::de::{DeTable, DeValue};

use crate::problem::MOST_OF_ONE_CODE;
use crate::{Code, Leaks, Problem, cards, fields, text};

/// The newest board format that this program can write to.
pub const NEWEST_VERSION: u32 = crate::limits::OWN_NAME_VERSION;

const LONGEST_KEY_SHOWN: usize = 80;

/// Every key, with its table before a dot.
pub const KEYS: &[&str] = &[
    "version",
    "remote",
    "branch",
    "push",
    "skip_ci",
    "strict",
    "sweep",
    "sweep.silent_agent_hours",
    "sweep.no_report_hours",
    "sweep.no_review_hours",
    "sweep.reminder_business_days",
    "leaks",
    "leaks.deny",
    "leaks.allow",
    "identity",
    "identity.require",
    "identity.humans",
];

/// A board's settings.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Config {
    /// The board's format. A program that is too old for it must not land.
    pub version: u32,
    /// The name or URL of the remote that holds the board, unless it is `origin`.
    pub remote: Option<String>,
    /// The branch that holds the board, unless it is the remote's default branch.
    pub branch: Option<String>,
    /// Whether `post` lands without being told to.
    pub push: bool,
    /// Whether board commits end in `[skip ci]`.
    pub skip_ci: bool,
    /// Whether a doubtful step on a work item is refused, where it would otherwise get a warning.
    pub strict: bool,
    /// Whether an entry counts only with a good signature.
    pub requires_signatures: bool,
    /// When a sweep finds a stall.
    pub sweep: cards::SweepLimits,
    /// The leak check, with the repository's own patterns.
    pub leaks: Leaks,
    /// The slugs of the people who may answer and decide on cards.
    pub humans: Vec<String>,
    /// What is wrong with the file. A setting with a problem keeps its default.
    pub problems: Vec<Problem>,
}

impl Default for Config {
    fn default() -> Self {
        let (sweep, leaks, humans, problems) = Default::default();
        Config {
            version: 1,
            remote: None,
            branch: None,
            push: false,
            skip_ci: false,
            strict: false,
            requires_signatures: false,
            sweep,
            leaks,
            humans,
            problems,
        }
    }
}

impl Config {
    /// Reads the file. What is wrong with it is in [`Config::problems`].
    pub fn parse(content: &[u8]) -> Config {
        let mut config = Config::default();
        match text::decode(content) {
            Err(problem) => config.problems.push(problem),
            Ok(text) => match DeTable::parse(&text) {
                Ok(table) => config.read_table(&text, "", table.get_ref()),
                Err(error) => config.reject(&text, error.span().unwrap_or_default(), error.message().trim()),
            },
        }
        config.problems.sort_by_key(|problem| (problem.line, problem.column));
        config
    }

    /// The file with its `version` set, and all else byte for byte. It fails on a file that is faulty,
    /// or that is newer than this program.
    pub fn with_version(content: &[u8], version: u32) -> Result<Vec<u8>, Problem> {
        let config = Config::parse(content);
        config.failure().cloned().map_or(Ok(()), Err)?;
        if config.version > NEWEST_VERSION {
            return Err(Problem::whole_file(Code::Config, "its version is newer than this program"));
        }
        if config.version == version {
            return Ok(content.to_vec());
        }
        Ok(with_key(&String::from_utf8_lossy(content), "version", &version.to_string(), None).into_bytes())
    }

    /// The first problem that is more than a warning.
    pub fn failure(&self) -> Option<&Problem> {
        self.problems.iter().find(|problem| problem.is_failure())
    }

    fn reject(&mut self, text: &str, bytes: Range<usize>, message: &str) {
        if self.has_room_for(Code::Config) {
            self.problems.push(Problem::at(text, bytes, Code::Config, message));
        }
    }

    fn has_room_for(&self, code: Code) -> bool {
        self.problems.iter().filter(|problem| problem.code == code).count() < MOST_OF_ONE_CODE
    }

    fn read_table(&mut self, text: &str, prefix: &str, table: &DeTable) {
        for (key, value) in table {
            let name = format!("{prefix}{}", key.get_ref().to_ascii_lowercase());
            if !KEYS.contains(&name.as_str()) {
                if !self.has_room_for(Code::UnknownKey) {
                    continue;
                }
                let shown: String = Leaks::default().mask(&name).chars().take(LONGEST_KEY_SHOWN).collect();
                let message = format!(
                    "unknown key `{}`; the nearest is `{}`",
                    shown.escape_debug(),
                    nearest_key(&shown)
                );
                self.problems.push(Problem::at(text, key.span(), Code::UnknownKey, message));
            } else if let Err(rule) = self.set(text, &name, value.get_ref()) {
                self.reject(text, value.span(), &format!("`{name}`: {rule}"));
            }
        }
    }

    fn set(&mut self, text: &str, name: &str, value: &DeValue) -> Result<(), &'static str> {
        let string = || value.as_str().filter(|text| !text.is_empty()).ok_or("write a name in double quotes");
        let boolean = || value.as_bool().ok_or("write true or false, without quotes");
        let amount = || {
            let digits = value.as_integer().map(|n| n.as_str()).or(value.as_float().map(|n| n.as_str()));
            let amount = digits.and_then(|digits| digits.parse().ok());
            amount
                .filter(|amount| *amount > cards::Amount::default())
                .ok_or("write a number above 0, without quotes")
        };
        match name {
            "version" => {
                let number = value.as_integer().and_then(|n| u32::from_str_radix(n.as_str(), n.radix()).ok());
                self.version = number.filter(|&number| number > 0).ok_or("write a positive whole number")?;
            }
            "remote" => self.remote = Some(string()?.to_owned()),
            "branch" => self.branch = Some(fields::branch(string()?).map_err(|rule| rule.0)?),
            "push" => self.push = boolean()?,
            "identity.require" => self.requires_signatures = boolean()?,
            "skip_ci" => self.skip_ci = boolean()?,
            "strict" => self.strict = boolean()?,
            "sweep" => {
                self.read_table(text, "sweep.", value.as_table().ok_or("write it as a [sweep] table")?)
            }
            "sweep.silent_agent_hours" => self.sweep.silent_agent_hours = amount()?,
            "sweep.no_report_hours" => self.sweep.no_report_hours = amount()?,
            "sweep.no_review_hours" => self.sweep.no_review_hours = amount()?,
            "sweep.reminder_business_days" => self.sweep.reminder_business_days = amount()?,
            "leaks" => {
                self.read_table(text, "leaks.", value.as_table().ok_or("write it as a [leaks] table")?)
            }
            "identity" => {
                self.read_table(text, "identity.", value.as_table().ok_or("write it as an [identity] table")?)
            }
            "identity.humans" => {
                let rule = "write a list of handles, as in ['pm', 'ops-lead']";
                let handle = |item: &Spanned<DeValue>| {
                    cards::handle(item.get_ref().as_str().ok_or(rule)?).map_err(|rule| rule.0)
                };
                self.humans = value.as_array().ok_or(rule)?.iter().map(handle).collect::<Result<_, _>>()?;
            }
            _ => {
                for pattern in value.as_array().ok_or("write a list of patterns, as in ['a', 'b']")? {
                    self.add_pattern(text, name, pattern);
                }
            }
        }
        Ok(())
    }

    fn add_pattern(&mut self, text: &str, name: &str, pattern: &Spanned<DeValue>) {
        let added = match pattern.get_ref().as_str() {
            Some(source) if name == "leaks.deny" => self.leaks.deny(source),
            Some(source) => self.leaks.allow(source),
            None => Err("it has no quotes".to_owned()),
        };
        if let Err(cause) = added {
            self.reject(
                text,
                pattern.span(),
                &format!("`{name}`: this is not a regular expression: {cause}"),
            );
        }
    }
}

/// A TOML file with one top-level key set to `value`, which is TOML too, and all else byte for byte. A new key
/// goes first, where no table can claim it, below its `comment`.
pub fn with_key(file: &str, key: &str, value: &str, comment: Option<&str>) -> String {
    let (mark, text) = file.split_at(if file.starts_with('\u{FEFF}') { 3 } else { 0 });
    let span = DeTable::parse(text).ok().and_then(|table| {
        let mut pairs = table.get_ref().iter();
        pairs.find(|(name, _)| name.get_ref().eq_ignore_ascii_case(key)).map(|(_, value)| value.span())
    });
    let end = if text.contains("\r\n") { "\r\n" } else { "\n" };
    let comment = comment.map(|comment| format!("# {comment}{end}")).unwrap_or_default();
    match span {
        Some(span) => format!("{mark}{}{value}{}", &text[..span.start], &text[span.end..]),
        None => format!("{mark}{comment}{key} = {value}{end}{text}"),
    }
}

/// Compares the last parts, so that a key in the wrong table finds its place.
fn nearest_key(name: &str) -> &'static str {
    let last = |key| str::rsplit(key, '.').next().unwrap_or_default();
    KEYS.iter().min_by_key(|key| strsim::osa_distance(last(key), last(name))).unwrap_or(&KEYS[0])
}
