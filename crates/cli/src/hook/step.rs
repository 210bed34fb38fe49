//! The steps that the gate looks at. It is a reminder for an agent that means well, and sees through no alias or script.

use agent_board_core::layout;
use agent_board_sync::USUAL_DEFAULTS;

use super::Payload;

/// These run the words that follow them, after their own options and numbers.
const WRAPPERS: [&str; 18] = [
    "!", "{", "command", "do", "elif", "else", "env", "exec", "if", "nice", "nohup", "sudo", "then", "time",
    "timeout", "until", "while", "xargs",
];
const READ_ONLY_SUBAGENTS: [&str; 3] = ["explore", "explorer", "plan"];

type BranchIn<'a> = &'a dyn Fn(&str) -> Option<String>;

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Step {
    Launch,
    /// What is merged, and the branch that the same line has switched to, if any.
    GitMerge {
        sources: Vec<String>,
        into: Option<String>,
    },
    /// Each refspec, and the branch that the same line has switched to, if any.
    Push {
        refspecs: Vec<String>,
        on: Option<String>,
    },
    /// The branch, the number or the URL that names the pull request, if any does.
    PullRequestMerge(Option<String>),
}

impl Step {
    /// `branch_in` gives the branch of another worktree that a command goes to.
    pub fn of(payload: &Payload, branch_in: BranchIn) -> Vec<Step> {
        let (tool, input) = (payload.tool_name.as_deref().unwrap_or_default(), &payload.tool_input);
        if ["Agent", "Task", "task"].contains(&tool) || tool.ends_with("spawn_agent") {
            let kind = input["subagent_type"].as_str().or(input["agent_type"].as_str()).unwrap_or_default();
            return Vec::from_iter(
                (!READ_ONLY_SUBAGENTS.contains(&&*kind.to_lowercase())).then_some(Step::Launch),
            );
        }
        input["command"].as_str().map(|line| merges(line, branch_in)).unwrap_or_default()
    }

    /// The same, with each refspec of a push as `SOURCE:TARGET` in short names. `branch` is checked out, and `pushed_to`
    /// says where a plain `git push` of a branch goes.
    pub fn spelled_out(self, branch: Option<&str>, pushed_to: impl Fn(&str) -> String) -> Step {
        let Step::Push { refspecs, on } = self else { return self };
        let current = on.as_deref().or(branch).unwrap_or("HEAD");
        let short = |name: &str| match name.trim_start_matches('+') {
            "HEAD" | "@" => current.to_owned(),
            name => name.trim_start_matches("refs/heads/").to_owned(),
        };
        let spell = |refspec: &String| {
            let (source, target) = refspec.split_once(':').unwrap_or((refspec, refspec));
            format!("{}:{}", short(source), short(target))
        };
        let mut refspecs: Vec<String> = refspecs.iter().map(spell).collect();
        if refspecs.is_empty() {
            refspecs.push(format!("{current}:{}", pushed_to(current)));
        }
        Step::Push { refspecs, on }
    }

    /// The branches whose work it moves, where `checked_out` is the one that a pull request would be of.
    pub fn branches(&self, checked_out: Option<&str>, remote: &str) -> Vec<String> {
        let names: Vec<&str> = match self {
            Step::Launch => Vec::new(),
            Step::GitMerge { sources, .. } => {
                sources.iter().map(|source| without_remote(source, remote)).collect()
            }
            Step::Push { refspecs, .. } => {
                let sources = refspecs.iter().filter_map(|refspec| refspec.split(':').next());
                sources.map(|source| without_remote(source, remote)).collect()
            }
            Step::PullRequestMerge(named) => named.as_deref().into_iter().chain(checked_out).collect(),
        };
        names.into_iter().map(str::to_owned).collect()
    }

    /// Whether it takes the work anywhere, as against bringing others' work into it. `branch` is checked out, and
    /// `is_default` knows the branches that finished work goes to.
    pub fn moves_work(&self, branch: Option<&str>, remote: &str, is_default: impl Fn(&str) -> bool) -> bool {
        match self {
            Step::Launch | Step::PullRequestMerge(_) => true,
            Step::Push { refspecs, .. } => refspecs
                .iter()
                .filter_map(|refspec| refspec.split_once(':'))
                .any(|(_, target)| is_default(target)),
            Step::GitMerge { sources, into } => {
                let Some(into) = into.as_deref().or(branch) else { return false };
                let is_catching_up = |source: &String| {
                    let name = without_remote(source, remote);
                    name == into || is_default(name) || name.starts_with("@{") || name == "FETCH_HEAD"
                };
                (is_default(into) || Some(into) != branch) && !sources.iter().all(is_catching_up)
            }
        }
    }
}

fn without_remote<'a>(name: &'a str, remote: &str) -> &'a str {
    let short = [remote, "upstream"].iter().find_map(|remote| name.strip_prefix(remote)?.strip_prefix('/'));
    short.unwrap_or(name)
}

fn merges(line: &str, branch_in: BranchIn) -> Vec<Step> {
    let (mut steps, mut into) = (Vec::new(), None);
    for words in simple_commands(&line.replace("\\\n", " ")) {
        let is_wrapping = |word: &&str| {
            word.contains('=')
                || word.starts_with(|c: char| c == '-' || c.is_ascii_digit())
                || WRAPPERS.contains(word)
        };
        let mut words = words.iter().map(String::as_str).skip_while(is_wrapping);
        // PowerShell takes a program's name in any letter case, and with Windows' path and ending.
        let path = words.next().unwrap_or_default().to_lowercase().replace('\\', "/");
        let program = layout::file_name(&path).trim_end_matches(".exe");
        let (mut plain, mut backs_out, mut elsewhere) = (Vec::new(), false, None);
        let mut pushes_all = false;
        let mut names_paths = false;
        while let Some(word) = words.next() {
            backs_out |= ["--abort", "--quit", "--help", "--dry-run"].contains(&word);
            names_paths |= ["--", "."].contains(&word);
            pushes_all |= ["--all", "--branches", "--mirror"].contains(&word);
            match word {
                "-C" if program == "git" && plain.is_empty() => elsewhere = words.next().and_then(branch_in),
                "-c" if program == "git" && plain.is_empty() => _ = words.next(),
                "-R" | "--repo" | "--git-dir" | "--work-tree" | "-m" | "-X" | "-s" | "-F" | "-o"
                | "--push-option" => _ = words.next(),
                _ => plain.extend((!word.starts_with('-') && !word.contains('>')).then_some(word)),
            }
        }
        match (program, &plain[..]) {
            _ if backs_out => {}
            ("sh" | "bash" | "zsh" | "pwsh" | "powershell", [script, ..]) => {
                steps.extend(merges(script, branch_in))
            }
            ("cd" | "pushd" | "set-location" | "push-location", [folder]) => {
                into = branch_in(folder).or(into)
            }
            ("git", ["switch" | "checkout", branch]) if !names_paths => into = Some(branch.to_string()),
            ("git", ["push", after @ ..]) => {
                let named =
                    if pushes_all { &USUAL_DEFAULTS[..1] } else { after.get(1..).unwrap_or_default() };
                let refspecs = named.iter().map(ToString::to_string).collect();
                steps.push(Step::Push { refspecs, on: elsewhere.or(into.clone()) });
            }
            ("git", ["merge", sources @ ..] | ["pull", _, sources @ ..]) => {
                steps.push(Step::GitMerge {
                    sources: sources.iter().map(ToString::to_string).collect(),
                    into: elsewhere.or(into.clone()),
                });
            }
            ("gh", ["pr", "merge", named @ ..]) | ("glab", ["mr", "merge", named @ ..]) => {
                steps.push(Step::PullRequestMerge(named.first().map(ToString::to_string)));
            }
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
        let mut is_comment = false;
        for c in row.chars().chain(['\n']) {
            let Some(words) = commands.last_mut() else { break };
            is_comment = c != '\n'
                && (is_comment
                    || (c == '#' && quote.is_none() && words.last().is_some_and(String::is_empty)));
            match (quote, std::mem::replace(&mut previous, c), c) {
                _ if is_comment => {}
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
        super::merges(line, &|folder| (folder == "../main").then(|| "main".to_owned()))
            .into_iter()
            .map(|step| step.spelled_out(Some(branch), str::to_owned))
            .any(|step| step.moves_work(Some(branch), "origin", |name| name == "main"))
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
            "# Now it's ready\ngh pr merge",
            "cd ../main && git merge work",
            "git -C ../main merge work",
            "Set-Location -Path ../main; & 'C:\\Program Files\\Git\\cmd\\Git.exe' merge work",
            "npm test; if ($?) { gh.exe pr merge 4 }",
            "git push origin HEAD:main",
            "git commit -am x && git push -q -o ci.skip origin +work:refs/heads/main 2>&1",
            "git push -u origin work main",
            "git push --all",
            "git push origin \\\n  HEAD:main",
            "git switch main && git pull origin work",
            "git switch main && git push",
            "git -C ../main push origin HEAD",
        ] {
            assert!(is_gated("work", line), "{line}");
        }
        assert!(is_gated("main", "git merge work 2>&1"));
        assert!(is_gated("main", "git checkout -- README.md && git push"));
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
            "true # ; gh pr merge",
            "cd ../main && git merge origin/main",
            "git pull --rebase origin main",
            "git push origin HEAD:work",
            "git push origin main:backup",
            "git push --dry-run origin HEAD:main",
            "git switch -c other && git push -u origin HEAD",
        ] {
            assert!(!is_gated("work", line) && !is_gated("main", line), "{line}");
        }
        for line in ["git merge other", "git push", "git push -u origin HEAD"] {
            assert!(!is_gated("work", line), "{line}");
        }
    }
}
