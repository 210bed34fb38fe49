//! The URLs that git accepts for a remote.

use agent_board_host::paths;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Transport {
    Http,
    Ssh,
    /// `git://`
    Daemon,
    Local,
    /// Anything that makes git run a helper program, such as `ext::`.
    Helper,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Url {
    pub transport: Transport,
    scheme: String,
    /// `user` or `user:password`, still percent-encoded.
    login: Option<String>,
    /// In lower case, with a port unless it is the usual one.
    pub host: String,
    pub path: String,
}

impl Url {
    /// A relative path starts from the folder `base`.
    pub fn parse(text: &str, base: &str) -> Url {
        let plain = |transport, path| Url {
            transport,
            scheme: String::new(),
            login: None,
            host: String::new(),
            path,
        };
        let is_scheme = |name: &str| {
            name.len() > 1 && name.bytes().all(|b| b.is_ascii_alphanumeric() || b"+-.".contains(&b))
        };
        if text.split_once("::").is_some_and(|(helper, _)| helper.len() == 1 || is_scheme(helper)) {
            return plain(Transport::Helper, text.to_owned());
        }
        let (scheme, authority, path) = match (text.split_once("://"), text.split_once(':')) {
            (Some((scheme, rest)), _) if is_scheme(scheme) => {
                let (authority, path) = rest.split_at(rest.find(['/', '?', '#', '\\']).unwrap_or(rest.len()));
                (scheme.to_ascii_lowercase(), authority, path)
            }
            (_, Some((authority, path))) if !authority.contains('/') && !paths::is_absolute(text) => {
                ("ssh".to_owned(), authority, path)
            }
            _ => return plain(Transport::Local, paths::resolve(base, text)),
        };
        let (transport, usual_port) = match scheme.as_str() {
            "http" => (Transport::Http, ":80"),
            "https" => (Transport::Http, ":443"),
            "ssh" | "git+ssh" | "ssh+git" => (Transport::Ssh, ":22"),
            "git" => (Transport::Daemon, ":9418"),
            "file" => return plain(Transport::Local, paths::resolve(base, &percent_decode(path))),
            _ => return plain(Transport::Helper, text.to_owned()),
        };
        let (login, host) =
            authority.rsplit_once('@').map_or((None, authority), |(login, host)| (Some(login), host));
        let host = host.strip_suffix(usual_port).unwrap_or(host).to_ascii_lowercase();
        Url { transport, scheme, login: login.map(str::to_owned), host, path: path.to_owned() }
    }

    /// Equal for two spellings of one repository: over SSH or HTTPS, with a login or without.
    pub fn identity(&self) -> String {
        self.home_user().map(|user| format!("{user}@")).unwrap_or_default() + &self.place()
    }

    /// The SSH user in whose home folder the path starts. A forge has one such user for all, `git`.
    fn home_user(&self) -> Option<&str> {
        let is_in_home = !self.path.starts_with('/') || self.path.starts_with("/~/");
        self.login.as_deref().filter(|user| self.transport == Transport::Ssh && is_in_home && *user != "git")
    }

    /// Whether both lead to one repository. `None` where only asking them can tell, as with a host's alias.
    pub(crate) fn is_same_repository(&self, other: &Url) -> Option<bool> {
        let has_other_user = self.home_user().zip(other.home_user()).is_some_and(|(own, other)| own != other);
        if self.place().eq_ignore_ascii_case(&other.place()) && self.transport != Transport::Local {
            return Some(!has_other_user);
        }
        (self.place() == other.place()).then_some(true)
    }

    /// The host and the path.
    pub(crate) fn place(&self) -> String {
        let path = self.path.trim_matches('/');
        match self.transport {
            // On a disk, `app` and `app.git` can both exist.
            Transport::Local => format!("/{}", path.strip_suffix("/.git").unwrap_or(path)),
            _ => format!("{}/{}", self.host, path.strip_suffix(".git").unwrap_or(path)),
        }
    }

    /// The scheme, host and port: what a credential belongs to.
    pub fn site(&self) -> String {
        format!("{}://{}", self.scheme, self.host)
    }

    /// An HTTP(S) URL that is safe to print.
    pub fn without_login(&self) -> String {
        self.site() + self.path.trim_end_matches('/')
    }

    /// The user, and the password if there is one.
    pub fn login(&self) -> Option<(String, Option<String>)> {
        let login = self.login.as_deref()?;
        let (user, password) =
            login.split_once(':').map_or((login, None), |(user, password)| (user, Some(password)));
        Some((percent_decode(user), password.map(percent_decode)))
    }

    /// Whether a setting such as `http.<scope>.extraheader` applies to it. No scope applies to all.
    pub fn is_within(&self, scope: &str) -> bool {
        let scope_url = Url::parse(scope, "/");
        let rest = self.path.strip_prefix(scope_url.path.trim_end_matches('/'));
        scope.is_empty()
            || (scope_url.site() == self.site()
                && rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('/')))
    }
}

fn percent_decode(text: &str) -> String {
    percent_encoding::percent_decode_str(text).decode_utf8_lossy().into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(text: &str) -> Url {
        Url::parse(text, "/work/clone")
    }

    #[test]
    fn spellings_of_one_repository_agree() {
        for text in [
            "https://u:p@Example.com:443/t/app.git/",
            "git@example.com:t/app",
            "ssh://git@example.com/t/app.git",
        ] {
            assert_eq!(parse(text).identity(), "example.com/t/app", "{text}");
        }
        assert_eq!(parse("../app.git").identity(), parse("file:///work/app.git").identity());
    }

    #[test]
    fn a_path_in_a_home_folder_belongs_to_its_user() {
        assert_ne!(parse("alice@box:app.git").identity(), parse("bob@box:app.git").identity());
        assert_ne!(parse("ssh://alice@box/~/app").identity(), parse("ssh://bob@box/~/app").identity());
        assert_eq!(parse("alice@box:/srv/app.git").identity(), parse("bob@box:/srv/app.git").identity());
        assert_eq!(parse("https://box/t/app").is_same_repository(&parse("gitea@box:t/app.git")), Some(true));
    }

    #[test]
    fn helpers_and_drives_are_told_from_hosts() {
        assert_eq!(parse("ext::sh -c x").transport, Transport::Helper);
        assert_eq!(parse("s3://bucket/app").transport, Transport::Helper);
        assert_eq!(parse("C:\\repos\\app").transport, Transport::Local);
        assert_eq!(parse("https://example.org#@example.com/app").host, "example.org");
    }

    #[test]
    fn a_scope_matches_whole_path_parts_on_one_site() {
        let url = parse("https://example.com/team/app.git");
        assert!(
            url.is_within("")
                && url.is_within("https://example.com/")
                && url.is_within("https://example.com/team")
        );
        assert!(!url.is_within("https://example.com/te") && !url.is_within("http://example.com/"));
    }
}
