//! The function or the heading that a change is in.
//!
//! Git's hunk header has the last such line before a hunk. A line of the hunk itself may begin a new one.

/// Git has patterns for these languages, and uses them only where an attribute asks for that.
pub(super) const ATTRIBUTES: &str = "*.md diff=markdown\n*.mdx diff=markdown\n*.markdown diff=markdown\n\
    *.py diff=python\n*.rs diff=rust\n*.go diff=golang\n*.java diff=java\n*.kt diff=kotlin\n*.cs diff=csharp\n\
    *.rb diff=ruby\n*.php diff=php\n*.ex diff=elixir\n*.sh diff=bash\n\
    *.[jt]s diff=board-script\n*.[jt]sx diff=board-script\n*.[cm][jt]s diff=board-script\n";
/// Git has no pattern for JavaScript and TypeScript. This is its rule for any language, and methods.
pub(super) const SCRIPT: (&str, &str) = (
    "diff.board-script.xfuncname",
    "!^[ \t]*(if|for|while|switch|catch)[ (]\n^[A-Za-z_$].*$\n^[ \t]+(([a-z]+ )*[A-Za-z_$#][A-Za-z0-9_$]*\\([^()]*\\)(: .*)? \\{)",
);
/// How those languages begin a function that is indented.
const METHOD_STARTS: [&str; 12] = [
    "def ",
    "async def ",
    "fn ",
    "async fn ",
    "pub fn ",
    "pub async fn ",
    "pub(crate) ",
    "fun ",
    "function ",
    "public ",
    "protected ",
    "private ",
];
const MOST_CHARS: usize = 60;

/// Follows the lines of a hunk, and knows which heading they are under.
pub(super) struct Headings {
    is_markdown: bool,
    line: String,
}

impl Headings {
    /// `header` is what follows the second `@@`.
    pub fn new(path: &str, header: &str) -> Headings {
        let extension = path.rsplit('.').next().unwrap_or_default().to_ascii_lowercase();
        Headings { is_markdown: ["md", "mdx", "markdown"].contains(&&*extension), line: header.to_owned() }
    }

    /// Moves on to a line.
    pub fn pass(&mut self, line: &str) {
        let begins_one = if self.is_markdown {
            is_markdown_heading(line)
        } else {
            // The first is git's own rule for any language.
            line.starts_with(|c: char| c.is_alphabetic() || "_$".contains(c)) || is_method(line.trim_start())
        };
        if begins_one {
            line.clone_into(&mut self.line);
        }
    }

    /// As in `def parse` or `## Usage`. It has no parameters and no value. Plain text has none.
    pub fn name(&self) -> Option<String> {
        let line = self.line.trim();
        let name = if self.is_markdown {
            Some(line).filter(|line| is_markdown_heading(line))?
        } else {
            declared(line)?
        };
        Some(name.chars().take(MOST_CHARS).collect()).filter(|name: &String| !name.is_empty())
    }
}

fn is_method(line: &str) -> bool {
    let Some((start, rest)) = line.split_once('(') else { return false };
    // In JavaScript a method has no keyword. Unlike `if (`, its name touches the bracket.
    let is_name =
        |word: &str| !word.is_empty() && word.chars().all(|c| c.is_alphanumeric() || "_$#".contains(c));
    let is_bare = start.split(' ').all(is_name) && rest.trim_end().ends_with(") {") && !rest.contains('(');
    is_bare || (!start.contains('=') && METHOD_STARTS.iter().any(|word| line.starts_with(word)))
}

fn is_markdown_heading(line: &str) -> bool {
    line.starts_with('#') && line.trim_start_matches('#').starts_with(' ')
}

/// A declaration, up to where its parameters, its body or its value begin.
fn declared(line: &str) -> Option<&str> {
    // Neither `pub(crate)` nor the receiver of a method in Go is a list of parameters.
    let is_end = |(at, mark): &(usize, &str)| *mark != "(" || !["pub", "func "].contains(&&line[..*at]);
    let name = match line.match_indices(['(', '{', '=']).find(is_end) {
        // That is a setting or encoded data, and either may be a secret.
        Some((at, "=")) if !line[..at].ends_with(' ') => return None,
        Some((at, _)) => &line[..at],
        None if ["def ", "class ", "module "].iter().any(|word| line.starts_with(word)) => line,
        None => line.strip_suffix(':')?,
    };
    Some(name.trim_end_matches([' ', ':']))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_heading_is_named_without_its_parameters_or_its_value() {
        for (path, header, line, expected) in [
            ("a.js", "export function parse(text) {", "  return 1;", Some("export function parse")),
            ("a.js", "function one() {", "function two(a, b) {", Some("function two")),
            ("a.py", "class Reader:", "    def two(self):", Some("def two")),
            ("a.rs", "pub(crate) fn run(x: u8) {", "    x", Some("pub(crate) fn run")),
            ("a.go", "func (s *Server) Stop() error {", "\treturn nil", Some("func (s *Server) Stop")),
            ("a.js", "class Wallet {", "  async withdraw(sum) {", Some("async withdraw")),
            ("a.js", "withdraw(sum) {", "    if (sum) {", Some("withdraw")),
            ("a.js", "", "const KEY = 'value';", Some("const KEY")),
            ("key.pem", "", "r8kqYTbxnhbBxWM9PDNT==", None),
            ("A.MD", "## Usage", "Run it (once).", Some("## Usage")),
            ("a.txt", "line 6", "line 7", None),
        ] {
            let mut headings = Headings::new(path, header);
            headings.pass(line);
            assert_eq!(headings.name().as_deref(), expected, "{path}");
        }
    }
}
