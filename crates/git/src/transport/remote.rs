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
    /// The sites of the home remote, which the user's general credentials are meant for.
    pub(super) home_sites: Vec<String>,
}

impl Remote {
    /// A repository that the clone has no name for.
    pub fn at(repo: &Repo, url: &str) -> Remote {
        let key = short_hash(&Url::parse(&repo.settings.rewrite(url, false), &repo.root).identity());
        Remote { name: None, url: url.to_owned(), push_url: None, key, home_sites: Vec::new() }
    }

    /// One of the clone's own remotes.
    pub fn named(repo: &Repo, name: &str) -> Option<Remote> {
        let push_url = repo.settings.push_url(name).map(str::to_owned);
        Some(Remote {
            name: Some(name.to_owned()),
            push_url,
            ..Remote::at(repo, repo.settings.remote_url(name)?)
        })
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
