//! The files in a working tree that git's settings lead to. Whoever can write one decides what git runs.

use agent_board_host::{FileKind, Host, paths};

use super::{Repo, Settings};

/// The settings that name a program or a repository, for the commands that we give to git: a section, and names in it.
const POWERFUL: [(&str, &[&str]); 4] = [
    ("core", &["askpass", "gitproxy", "sshcommand"]),
    ("credential", &["helper"]),
    ("gpg", &["program", "defaultkeycommand"]),
    ("remote", &["url", "pushurl", "uploadpack", "receivepack"]),
];
/// What follows these is a key or a login, and is never run.
const DATA_OPTIONS: [&str; 2] = ["-i", "--file"];

impl Repo {
    /// A file in a working tree that the clone's or the user's settings include, run or fetch from.
    pub fn steering_file(&self, host: Host) -> Option<String> {
        let home = host.environment.home_folder().unwrap_or_default();
        // An agent that can write the home folder needs no help from git.
        let mut roots = self.worktrees(host);
        roots.retain(|root| host.real_as_far_as_it_exists(&home).as_ref() != Some(root));
        let users = Settings::of_user(host, &self.git_dir);
        let named = [&users, &self.settings].into_iter().flat_map(|settings| {
            settings.includes.iter().cloned().chain(self.named_files(host, settings, &home))
        });
        let mut files = named.filter_map(|file| host.real_as_far_as_it_exists(&file));
        files.find(|file| roots.iter().any(|root| paths::inside(root, file).is_some()))
    }

    fn named_files(&self, host: Host, settings: &Settings, home: &str) -> Vec<String> {
        let mut files = Vec::new();
        for (section, names) in POWERFUL {
            for (.., value) in settings.section(section).filter(|(_, name, _)| names.contains(name)) {
                let words: Vec<&str> =
                    value.split([' ', '!', '"', '\'']).filter(|word| !word.is_empty()).collect();
                for (place, word) in words.iter().enumerate() {
                    let path = paths::resolve(&self.root, &expanded(word, home));
                    let is_file = match place.checked_sub(1).map(|before| words[before]) {
                        Some(option) if DATA_OPTIONS.contains(&option) => false,
                        _ if word.starts_with("./") => true,
                        _ if word.contains('/') => host.exists(&path),
                        // A first word with no slash is looked for on the `PATH`.
                        None => false,
                        Some(_) => host.kind_of(&path) == Some(FileKind::File),
                    };
                    files.extend(is_file.then_some(path));
                }
            }
        }
        files
    }
}

/// The start of a path, as a shell would read it at the top of the working tree.
fn expanded(word: &str, home: &str) -> String {
    let starts = [("~/", home), ("$HOME/", home), ("$PWD/", ".")];
    let found =
        starts.iter().find_map(|(start, folder)| Some(paths::join(folder, word.strip_prefix(start)?)));
    found.unwrap_or(word.to_owned())
}
