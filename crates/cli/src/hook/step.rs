//! The steps that the gate looks at. It is a reminder for an agent that means well, and sees through no alias or script.

use agent_board_core::layout;

use super::Payload;

/// These run the words that follow them, after their own options and numbers.
const WRAPPERS: [&str; 18] = [
    "!", "{", "command", "do", "elif", "else", "env", "exec", "if", "nice", "nohup", "sudo", "then", "time",
    "timeout", "until", "while", "xargs",
];
const READ_ONLY_SUBAGENTS: [&str; 3] = ["explore", "explorer", "plan"];

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Step {
    Launch,
    /// What is merged, and the branch that the same line has switched to, if any.
    GitMerge {
        sources: Vec<String>,
        into: Option<String>,
    },
    PullRequestMerge,
}

impl Step {
    pub fn of(payload: &Payload) -> Vec<Step> {
        let (tool, input) = (payload.tool_name.as_deref().unwrap_or_default(), &payload.tool_input);
        if ["Agent", "Task", "task"].contains(&tool) || tool.ends_with("spawn_agent") {
            let kind = input["subagent_type"].as_str().or(input["agent_type"].as_str()).unwrap_or_default();
            return Vec::from_iter(
                (!READ_ONLY_SUBAGENTS.contains(&&*kind.to_lowercase())).then_some(Step::Launch),
            );
        }
        input["command"].as_str().map(merges).unwrap_or_default()
    }

    /// Whether it takes the work anywhere, as against bringing others' work into it. `branch` is checked out, and
    /// `is_default` knows the branches that finished work goes to.
    pub fn moves_work(&self, branch: Option<&str>, remote: &str, is_default: impl Fn(&str) -> bool) -> bool {
        let Step::GitMerge { sources, into } = self else { return true };
        let Some(into) = into.as_deref().or(branch) else { return false };
        let is_catching_up = |source: &String| {
            let name = [remote, "upstream"]
                .iter()
                .find_map(|remote| source.strip_prefix(remote)?.strip_prefix('/'))
                .unwrap_or(source);
            name == into || is_default(name) || name.starts_with("@{") || name == "FETCH_HEAD"
        };
        (is_default(into) || Some(into) != branch) && !sources.iter().all(is_catching_up)
    }
}

fn merges(line: &str) -> Vec<Step> {
    let (mut steps, mut into) = (Vec::new(), None);
    for words in simple_commands(line) {
        let is_wrapping = |word: &&str| {
            word.contains('=')
                || word.starts_with(|c: char| c == '-' || c.is_ascii_digit())
                || WRAPPERS.contains(word)
        };
        let mut words = words.iter().map(String::as_str).skip_while(is_wrapping);
        let program = layout::file_name(words.next().unwrap_or_default());
        let (mut plain, mut backs_out) = (Vec::new(), false);
        while let Some(word) = words.next() {
            backs_out |= ["--abort", "--quit", "--help"].contains(&word);
            match word {
                "-C" | "-c" if program == "git" && plain.is_empty() => _ = words.next(),
                "-R" | "--repo" | "--git-dir" | "--work-tree" | "-m" | "-X" | "-s" | "-F" => _ = words.next(),
                _ => plain.extend((!word.starts_with('-') && !word.contains('>')).then_some(word)),
            }
        }
        match (program, &plain[..]) {
            _ if backs_out => {}
            ("sh" | "bash" | "zsh", [script, ..]) => steps.extend(merges(script)),
            ("git", ["switch" | "checkout", branch]) => into = Some(branch.to_string()),
            ("git", ["merge", sources @ ..]) => {
                steps.push(Step::GitMerge {
                    sources: sources.iter().map(ToString::to_string).collect(),
                    into: into.clone(),
                });
            }
            ("gh", ["pr", "merge", ..]) | ("glab", ["mr", "merge", ..]) => steps.push(Step::PullRequestMerge),
            _ => {}
        }
    }
    steps
}

/// The words of each command in a shell line, with those that it substitutes and without its here-documents.
fn simple_commands(line: &str) -> Vec<Vec<String>> {
    let (mut commands, mut quote, mut document_end) = (vec![vec![String::new()]], None, None);
    // What ends a substitution inside double quotes.
    let (mut resumes_at, mut previous) = (None, ' ');
    for row in line.lines() {
        if document_end.is_some() {
            document_end = document_end.filter(|end| row.trim() != *end);
            continue;
        }
        for c in row.chars().chain(['\n']) {
            let Some(words) = commands.last_mut() else { break };
            match (quote, std::mem::replace(&mut previous, c), c) {
                (Some('"'), '\\', _) => words.last_mut().into_iter().for_each(|word| word.push(c)),
                (Some(open), ..) if open == c => quote = None,
                (Some('"'), '$', '(') | (Some('"'), _, '`') => {
                    (quote, resumes_at) = (None, Some(if c == '(' { ')' } else { c }));
                    commands.push(vec![String::new()]);
                }
                (None, ..) if resumes_at == Some(c) => (quote, resumes_at) = (Some('"'), None),
                (None, _, '\'' | '"') => quote = Some(c),
                (None, _, ';' | '&' | '|' | '(' | ')' | '`' | '\n') => commands.push(vec![String::new()]),
                (None, _, ' ' | '\t') => words.push(String::new()),
                _ => words.last_mut().into_iter().for_each(|word| word.push(c)),
            }
        }
        let opened = row.split_once("<<").filter(|(_, rest)| !rest.starts_with('<'));
        document_end = opened.and_then(|(_, rest)| {
            rest.split(|c: char| !c.is_alphanumeric() && c != '_').find(|word| !word.is_empty())
        });
    }
    commands.iter_mut().for_each(|words| words.retain(|word| !word.is_empty()));
    commands
}

#[cfg(test)]
mod tests {
    fn is_gated(branch: &str, line: &str) -> bool {
        super::merges(line).iter().any(|step| step.moves_work(Some(branch), "origin", |name| name == "main"))
    }

    #[test]
    fn a_merge_of_the_work_is_seen_in_any_ordinary_spelling() {
        for line in [
            "gh pr merge 4 --squash",
            "npm test && GH_PAGER= /usr/bin/gh -R a/b pr merge",
            "timeout -k 5 60 gh pr merge",
            "echo $(gh pr merge)",
            "echo \"said: $(gh pr merge 4)\"",
            "echo `glab mr merge`",
            "bash -lc 'gh pr merge'",
            "git switch main && git -C . merge --no-ff -m 'origin/main' work",
            "cat <<EOF\ntext\nEOF\ngh pr merge",
        ] {
            assert!(is_gated("work", line), "{line}");
        }
        assert!(is_gated("main", "git merge work 2>&1"));
    }

    #[test]
    fn catching_up_and_mere_words_are_not() {
        for line in [
            "git merge origin/main",
            "git merge --abort",
            "git merge-base a b",
            "git commit -m 'gh pr merge; $(gh pr merge)'",
            "git commit -m \"$(cat <<'EOF'\ngh pr merge\nEOF\n)\"",
            "git switch main && git merge --ff-only origin/main 2>&1",
            "git merge",
        ] {
            assert!(!is_gated("work", line) && !is_gated("main", line), "{line}");
        }
        assert!(!is_gated("work", "git merge other"));
    }
}
