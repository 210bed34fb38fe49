//! Which credentials go to a remote. Each goes only to the site that it belongs to.

use agent_board_host::Patience;
use base64::prelude::{BASE64_STANDARD, Engine};

use super::Remote;
use crate::{Client, Git, Settings, Transport, Url};

const TOKEN: &str = "AGENT_BOARD_TOKEN";
/// GitHub wants this name for an app's token, and other hosts accept any.
const TOKEN_USER: &str = "x-access-token";
/// These keep credentials by host. Any other helper may answer every host with one token.
const HELPERS_BY_HOST: &[&str] =
    &["store", "cache", "osxkeychain", "manager", "manager-core", "libsecret", "wincred"];

/// `AGENT_BOARD_TOKEN` as a user and a password, where it belongs to this URL's site.
fn token(client: &Client, remote: &Remote, url: &Url) -> Option<(String, String)> {
    let token = client.host.variable(TOKEN).filter(|_| remote.home_sites.contains(&url.site()))?;
    let (user, password) = token.trim().split_once(':').unwrap_or((TOKEN_USER, token.trim()));
    Some((user.to_owned(), password.to_owned()))
}

/// The values of a list setting that apply to a URL. An empty value clears those before it.
fn listed<'a>(
    settings: &'a Settings,
    key: (&'a str, &str),
    url: &Url,
    keeps: &dyn Fn(&str, &str) -> bool,
) -> Vec<&'a str> {
    let mut values = Vec::new();
    for (scope, _, value) in
        settings.section(key.0).filter(|(scope, name, _)| *name == key.1 && url.is_within(scope))
    {
        match value {
            "" => values.clear(),
            _ if keeps(scope, value) => values.push(value),
            _ => {}
        }
    }
    values
}

fn extra_headers<'a>(settings: &'a Settings, remote: &Remote, url: &Url) -> Vec<&'a str> {
    listed(settings, ("http", "extraheader"), url, &|scope, _| !scope.is_empty() || !remote.is_foreign(url))
}

/// Sets git up to log in at this URL with what belongs there, and nothing else.
pub(super) fn confine<'a>(
    mut git: Git<'a>,
    client: &Client,
    settings: &Settings,
    remote: &Remote,
    url: &Url,
) -> Git<'a> {
    if url.transport != Transport::Http {
        return git;
    }
    if remote.is_foreign(url) {
        let header_key = format!("http.{}.extraheader", url.without_login());
        for header in [""].into_iter().chain(extra_headers(settings, remote, url)) {
            git = git.setting(&header_key, header);
        }
        let is_by_host = |scope: &str, helper: &str| {
            !scope.is_empty() || HELPERS_BY_HOST.contains(&helper.split(' ').next().unwrap_or_default())
        };
        for helper in [""].into_iter().chain(listed(settings, ("credential", "helper"), url, &is_by_host)) {
            git = git.setting("credential.helper", helper);
        }
    }
    // A helper, not a header: git would send a header on to wherever a redirect leads.
    if let Some((user, password)) = token(client, remote, url) {
        let key = format!("credential.{}.helper", url.site());
        let helper =
            r#"!f() { printf 'username=%s\npassword=%s\n' "$AGENT_BOARD_USER" "$AGENT_BOARD_TOKEN"; }; f"#;
        git = git.setting(&key, "").setting(&key, helper);
        git = git.variable("AGENT_BOARD_USER", Some(&user)).variable(TOKEN, Some(&password));
    }
    git
}

/// The headers of the embedded git's requests. `login` is what a credential helper gave after a refusal.
pub(super) fn headers(
    client: &Client,
    settings: &Settings,
    remote: &Remote,
    url: &Url,
    login: Option<&(String, String)>,
) -> Vec<(String, String)> {
    let split = |header: &str| {
        header.split_once(':').map(|(name, value)| (name.trim().to_lowercase(), value.trim().to_owned()))
    };
    let mut headers: Vec<_> = extra_headers(settings, remote, url).into_iter().filter_map(split).collect();
    let in_url = || url.login().map(|(user, password)| (user, password.unwrap_or_default()));
    let has_own = headers.iter().any(|(name, _)| name == "authorization");
    let at_hand = || token(client, remote, url).or_else(in_url).filter(|_| !has_own);
    if let Some((user, password)) = login.cloned().or_else(at_hand) {
        headers.retain(|(name, _)| name != "authorization");
        headers.push((
            "authorization".to_owned(),
            format!("Basic {}", BASE64_STANDARD.encode(format!("{user}:{password}"))),
        ));
    }
    headers
}

/// Asks the user's credential helpers, where git is installed.
pub(super) async fn ask_helpers(
    client: &Client<'_>,
    settings: &Settings,
    remote: &Remote,
    url: &Url,
    patience: Patience,
) -> Option<(String, String)> {
    let mut git = confine(client.git(), client, settings, remote, url);
    git.patience = patience;
    let user =
        url.login().map(|(user, _)| format!("username={user}\n")).filter(|line| line.lines().count() == 1);
    let question = format!("url={}\n{}\n", url.without_login(), user.unwrap_or_default());
    let answer =
        String::from_utf8(git.read(&["credential", "fill"], question.as_bytes()).await.ok()?).ok()?;
    let field = |name| answer.lines().find_map(|line| line.strip_prefix(name)).map(str::to_owned);
    field("username=").zip(field("password="))
}
