//! The clone as a hook or the MCP server may use it. Git's settings can name programs, so they come only from the
//! checkout that a person opened.

use agent_board_host::{GitFolders, Host, Project};

use super::Repo;

/// The checkout that a folder is in, or else that folder.
pub fn project_at(host: Host, folder: &str) -> Project {
    match Repo::nearest(host, folder, false) {
        Some(repo) => {
            let git = Some(GitFolders { own: repo.git_dir, common: repo.common_dir });
            Project { root: repo.root, git }
        }
        None => Project { root: folder.to_owned(), git: None },
    }
}

/// The same project, or its clone's main worktree where its own has been removed.
pub fn surviving(host: Host, project: Project) -> Project {
    match project.git {
        Some(GitFolders { own, common }) if !host.exists(&project.root) || !host.exists(&own) => {
            let root = common.strip_suffix("/.git").unwrap_or(&common).to_owned();
            Project { root, git: Some(GitFolders { own: common.clone(), common }) }
        }
        _ => project,
    }
}

impl Repo {
    /// A worktree of the project's clone, always with the project's settings.
    pub(super) fn in_project(host: Host, project: &Project, folder: &str) -> Option<Repo> {
        let git = project.git.as_ref()?;
        let trusted = Repo::with_folders(host, &project.root, git.own.clone(), git.common.clone());
        if folder == project.root {
            return Some(trusted);
        }
        let found = Repo::nearest(host, folder, false).filter(|found| found.common_dir == git.common)?;
        Some(Repo { settings: trusted.settings, ..found })
    }
}
