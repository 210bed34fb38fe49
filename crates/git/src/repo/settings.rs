//! Git's configuration.

use std::collections::BTreeSet;
use std::iter::Peekable;
use std::str::Chars;

use agent_board_host::{Host, paths};

const DEEPEST_INCLUDE: usize = 10;

/// Keys and values in the order that git reads them. A key's first and last parts are in lower case.
#[derive(Debug, Clone, Default)]
pub struct Settings {
    pairs: Vec<(String, String)>,
    /// Each file that an `include` or `includeIf` names, where the settings were read from files.
    pub(super) includes: Vec<String>,
}

impl Settings {
    /// From the output of `git config -z --list`.
    pub fn from_listing(listing: &[u8]) -> Settings {
        let listing = String::from_utf8_lossy(listing);
        let pairs =
            listing.split_terminator('\0').map(|pair| pair.split_once('\n').unwrap_or((pair, "true")));
        Settings::of(pairs.map(|(key, value)| (key.to_owned(), value.to_owned())).collect())
    }

    /// The files that hold the user's and the system's settings, unless a variable names others.
    pub(crate) fn user_files(host: Host) -> [String; 3] {
        let home = host.environment.home_folder().unwrap_or_default();
        let folder = host.variable("XDG_CONFIG_HOME").unwrap_or_else(|| format!("{home}/.config"));
        [format!("{home}/.gitconfig"), format!("{folder}/git/config"), "/etc/gitconfig".to_owned()]
    }

    pub(super) fn of_user(host: Host, git_dir: &str) -> Settings {
        let mut settings = Settings::default();
        for file in Settings::user_files(host).into_iter().chain(host.variable("GIT_CONFIG_GLOBAL")) {
            settings.read_file(host, &file, git_dir, 0);
        }
        settings
    }

    fn of(pairs: Vec<(String, String)>) -> Settings {
        Settings { pairs, includes: Vec::new() }
    }

    pub fn all(&self) -> impl DoubleEndedIterator<Item = (&str, &str)> {
        self.pairs.iter().map(|(key, value)| (key.as_str(), value.as_str()))
    }

    pub fn get(&self, wanted: &str) -> Option<&str> {
        self.all().rfind(|(key, _)| *key == wanted).map(|(_, value)| value)
    }

    pub fn is_on(&self, key: &str) -> bool {
        self.get(key)
            .is_some_and(|value| ["true", "yes", "on", "1"].iter().any(|on| on.eq_ignore_ascii_case(value)))
    }

    /// The remote's branch that a plain `git push` of this branch goes to.
    pub fn push_target<'a>(&'a self, branch: &'a str) -> &'a str {
        let goes_upstream = matches!(self.get("push.default"), Some("upstream" | "tracking"));
        let upstream =
            self.get(&format!("branch.{branch}.merge")).and_then(|name| name.strip_prefix("refs/heads/"));
        upstream.filter(|_| goes_upstream).unwrap_or(branch)
    }

    /// Each `(subsection, name, value)` of a section. The subsection may be empty.
    pub fn section<'a>(&'a self, section: &'a str) -> impl Iterator<Item = (&'a str, &'a str, &'a str)> {
        self.all().filter_map(move |(key, value)| {
            let rest = key.strip_prefix(section)?.strip_prefix('.')?;
            let (subsection, name) = rest.rsplit_once('.').unwrap_or(("", rest));
            Some((subsection, name, value))
        })
    }

    /// A remote may have several URLs, and fetches from the first.
    pub fn remote_url(&self, remote: &str) -> Option<&str> {
        self.section("remote").find(|(of, name, _)| *of == remote && *name == "url").map(|(_, _, url)| url)
    }

    pub fn push_urls(&self, remote: &str) -> Vec<&str> {
        let own = self.section("remote").filter(|(of, name, _)| *of == remote && *name == "pushurl");
        own.map(|(_, _, url)| url).collect()
    }

    /// The names of the remotes that have a URL, in alphabetical order.
    pub fn remotes(&self) -> Vec<&str> {
        let with_url = self.section("remote").filter(|(_, name, _)| *name == "url");
        Vec::from_iter(with_url.map(|(remote, ..)| remote).collect::<BTreeSet<_>>())
    }

    /// Applies `insteadOf`, or for a push `pushInsteadOf` first. The longest match wins.
    pub fn rewrite(&self, url: &str, is_push: bool) -> String {
        let by = |rule: &str| {
            let matching =
                self.section("url").filter(|(_, name, from)| *name == rule && url.starts_with(from));
            let (to, _, from) = matching.min_by_key(|(_, _, from)| usize::MAX - from.len())?;
            Some([to, &url[from.len()..]].concat())
        };
        by("pushinsteadof").filter(|_| is_push).or_else(|| by("insteadof")).unwrap_or_else(|| url.to_owned())
    }

    /// Adds a file's settings, and those of the files that it includes.
    pub(super) fn read_file(&mut self, host: Host, path: &str, git_dir: &str, depth: usize) {
        let Some(text) = host.read_text(path).filter(|_| depth < DEEPEST_INCLUDE) else { return };
        let expand = |value: &str| match (value.strip_prefix("~/"), host.environment.home_folder()) {
            (Some(rest), Some(home)) => paths::join(&home, rest),
            _ => paths::resolve(paths::parent(path).unwrap_or(path), value),
        };
        for (key, value) in parse(&text) {
            let condition = key.strip_prefix("includeif.").and_then(|rest| rest.strip_suffix(".path"));
            if key == "include.path" || condition.is_some() {
                self.includes.push(expand(&value));
            }
            if key == "include.path" || condition.is_some_and(|condition| holds(condition, git_dir)) {
                self.read_file(host, &expand(&value), git_dir, depth + 1);
            }
            self.pairs.push((key, value));
        }
    }
}

/// Whether an `includeIf` condition holds. It knows the `gitdir:` forms that CI systems write: a folder,
/// or all below one. Git is asked about the others, where there is a git.
fn holds(condition: &str, git_dir: &str) -> bool {
    let Some(pattern) = condition.strip_prefix("gitdir:") else { return false };
    let below = pattern.trim_end_matches('*');
    git_dir == pattern || (below.ends_with('/') && git_dir.starts_with(below))
}

fn parse(text: &str) -> Vec<(String, String)> {
    let text = text.trim_start_matches('\u{FEFF}').replace("\r\n", "\n");
    let (mut chars, mut section, mut pairs) = (text.chars().peekable(), String::new(), Vec::new());
    while let Some(first) = chars.next() {
        match first {
            '[' => section = header(&mut chars),
            '#' | ';' => drop(chars.find(|c| *c == '\n')),
            _ if first.is_ascii_alphabetic() => {
                let mut name = String::from(first);
                name.extend(std::iter::from_fn(|| chars.next_if(|c| c.is_ascii_alphanumeric() || *c == '-')));
                while chars.next_if(|c| matches!(c, ' ' | '\t')).is_some() {}
                let value = chars.next_if_eq(&'=').map_or("true".to_owned(), |_| value(&mut chars));
                pairs.push((format!("{section}.{}", name.to_ascii_lowercase()), value));
            }
            _ => {}
        }
    }
    pairs
}

fn header(chars: &mut Peekable<Chars>) -> String {
    let (mut header, mut is_quoted) = (String::new(), false);
    while let Some(c) = chars.next() {
        match c {
            '"' if is_quoted => is_quoted = false,
            '"' => {
                is_quoted = true;
                header.push('.');
            }
            '\\' => header.extend(chars.next()),
            _ if is_quoted => header.push(c),
            ']' => break,
            ' ' | '\t' => {}
            _ => header.push(c.to_ascii_lowercase()),
        }
    }
    header
}

fn value(chars: &mut Peekable<Chars>) -> String {
    let (mut value, mut kept, mut is_quoted) = (String::new(), 0, false);
    while let Some(c) = chars.next_if(|c| *c != '\n' && (is_quoted || !matches!(c, '#' | ';'))) {
        match c {
            ' ' | '\t' if !is_quoted => {
                value.extend((!value.is_empty()).then_some(c));
                continue;
            }
            '"' => is_quoted = !is_quoted,
            '\\' => match chars.next() {
                Some('n') => value.push('\n'),
                Some('t') => value.push('\t'),
                Some('\n') | None => {}
                Some(other) => value.push(other),
            },
            _ => value.push(c),
        }
        kept = value.len();
    }
    value.truncate(kept);
    value
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_quotes_comments_and_letter_case_as_git_does() {
        let text = "\u{FEFF}[Remote \"Origin\"]\r\n\tURL = \"C:\\\\a b\" ; why\r\n[core] bare\n# x = y\nname = a \\\n b \n";
        let expected = [("remote.Origin.url", "C:\\a b"), ("core.bare", "true"), ("core.name", "a  b")];
        assert_eq!(Settings::of(parse(text)).all().collect::<Vec<_>>(), expected);
    }

    #[test]
    fn the_longest_rewrite_wins() {
        let settings = Settings::of(parse(
            "[url \"https://a/\"]\ninsteadOf = x:\n[url \"https://b/\"]\ninsteadOf = x:y/\n[url \"ssh://c/\"]\npushInsteadOf = x:",
        ));
        assert_eq!(settings.rewrite("x:y/r", false), "https://b/r");
        assert_eq!(settings.rewrite("x:z", false), "https://a/z");
        assert_eq!(settings.rewrite("x:z", true), "ssh://c/z");
    }
}
