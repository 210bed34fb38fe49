use agent_board_host::short_hash;

use crate::{Repo, Settings, Url};

/// A repository to fetch from and push to.
#[derive(Debug, Clone)]
pub struct Remote {
    /// Its name in the clone, unless the board's configuration gave a URL.
    pub name: Option<String>,
    pub url: String,
    pub push_url: Option<String>,
    /// Names the repository, however its URL is spelled.
    pub key: String,
    /// The key without the SSH user, where that differs. Stored queues may still be named after it.
    pub former_key: Option<String>,
    /// The sites of the home remote, which the user's general credentials are meant for.
    pub(super) home_sites: Vec<String>,
}

impl Remote {
    /// A repository that the clone has no name for.
    pub fn at(repo: &Repo, url: &str) -> Remote {
        let parsed = Url::parse(&repo.settings.rewrite(url, false), &repo.root);
        let key = short_hash(&parsed.identity());
        let former_key = Some(short_hash(&parsed.place())).filter(|former| *former != key);
        Remote { name: None, url: url.to_owned(), push_url: None, key, former_key, home_sites: Vec::new() }
    }

    /// One of the clone's own remotes.
    pub fn named(repo: &Repo, name: &str) -> Option<Remote> {
        let remote = Remote::at(repo, repo.settings.remote_url(name)?);
        let parse = |url: &str| Url::parse(&repo.settings.rewrite(url, false), &repo.root);
        // Of several push URLs, only the one that readers fetch from counts. The others are mirrors.
        let likeness = |url: &&str| match parse(url).is_same_repository(&parse(&remote.url)) {
            Some(true) => 0,
            None => 1,
            Some(false) => 2,
        };
        let push_url = repo.settings.push_urls(name).into_iter().min_by_key(likeness).map(str::to_owned);
        Some(Remote { name: Some(name.to_owned()), push_url, ..remote })
    }

    /// Where it leads from this worktree, if it is a relative path.
    pub fn whole_path_if_relative(&self, repo: &Repo) -> Option<String> {
        let url = repo.settings.rewrite(&self.url, false);
        let here = Url::parse(&url, &repo.root);
        (here != Url::parse(&url, &repo.common_dir)).then_some(here.path)
    }

    /// Where fetches and pushes go, after `insteadOf`.
    pub fn urls(&self, settings: &Settings, repo: &Repo) -> [Url; 2] {
        let push = self
            .push_url
            .as_ref()
            .map_or_else(|| settings.rewrite(&self.url, true), |url| settings.rewrite(url, false));
        [settings.rewrite(&self.url, false), push].map(|url| Url::parse(&url, &repo.root))
    }

    /// Whether only the board's configuration, which anyone may propose, leads to this site.
    pub(super) fn is_foreign(&self, url: &Url) -> bool {
        self.name.is_none() && !self.home_sites.contains(&url.site())
    }
}
