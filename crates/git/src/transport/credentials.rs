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

fn extra_headers<'a>(client: &Client, settings: &'a Settings, remote: &Remote, url: &Url) -> Vec<&'a str> {
    let has_token = token(client, remote, url).is_some();
    listed(settings, ("http", "extraheader"), url, &|scope, header| {
        let belongs = !scope.is_empty() || !remote.is_foreign(url);
        belongs && !(has_token && is_authorization(header))
    })
}

fn is_authorization(header: &str) -> bool {
    header.split(':').next().is_some_and(|name| name.trim().eq_ignore_ascii_case("authorization"))
}

/// Whether a helper is one of `HELPERS_BY_HOST`, by its name or by its program's path.
fn is_by_host(helper: &str) -> bool {
    let unescaped = helper.replace("\\ ", "_");
    let program = unescaped.split(' ').next().unwrap_or_default();
    let name = program.rsplit_once("/git-credential-").map_or(program, |(_, name)| name);
    HELPERS_BY_HOST.contains(&name.trim_end_matches(".exe"))
}

/// Sets git up to log in at these URLs with what belongs there, and nothing else.
pub(super) fn confine<'a>(
    mut git: Git<'a>,
    client: &Client,
    settings: &Settings,
    remote: &Remote,
    urls: &[Url],
) -> Git<'a> {
    // An askpass program may answer every host with one token.
    if !urls.iter().any(|url| remote.is_foreign(url)) {
        git = git.with_askpass();
    }
    let has_authorization =
        settings.section("http").any(|(_, name, value)| name == "extraheader" && is_authorization(value));
    for url in urls.iter().filter(|url| url.transport == Transport::Http) {
        let token = token(client, remote, url);
        if remote.is_foreign(url) || (token.is_some() && has_authorization) {
            let key = format!("http.{}.extraheader", url.without_login());
            for header in [""].into_iter().chain(extra_headers(client, settings, remote, url)) {
                git = git.setting(&key, header);
            }
        }
        if remote.is_foreign(url) {
            let keeps = |scope: &str, helper: &str| !scope.is_empty() || is_by_host(helper);
            for helper in [""].into_iter().chain(listed(settings, ("credential", "helper"), url, &keeps)) {
                git = git.setting("credential.helper", helper);
            }
        }
        // A helper, not a header: git would send a header on to wherever a redirect leads.
        if let Some((user, password)) = token {
            let key = format!("credential.{}.helper", url.site());
            let helper = r#"!f() { printf 'username=%s\npassword=%s\n' "$AGENT_BOARD_USER" "$AGENT_BOARD_TOKEN"; }; f"#;
            git = git.setting(&key, "").setting(&key, helper);
            git = git.variable("AGENT_BOARD_USER", Some(&user)).variable(TOKEN, Some(&password));
        }
    }
    git
}

/// Whether the URL holds a login that the token must replace. Git would use that one, and ask no helper.
pub(super) fn has_outranked_login(client: &Client, remote: &Remote, url: &Url) -> bool {
    url.transport == Transport::Http && url.login().is_some() && token(client, remote, url).is_some()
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
    let mut headers: Vec<_> =
        extra_headers(client, settings, remote, url).into_iter().filter_map(split).collect();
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
    let mut git = confine(client.git(), client, settings, remote, std::slice::from_ref(url));
    git.patience = patience;
    let user =
        url.login().map(|(user, _)| format!("username={user}\n")).filter(|line| line.lines().count() == 1);
    let question = format!("url={}\n{}\n", url.without_login(), user.unwrap_or_default());
    let answer =
        String::from_utf8(git.read(&["credential", "fill"], question.as_bytes()).await.ok()?).ok()?;
    let field = |name| answer.lines().find_map(|line| line.strip_prefix(name)).map(str::to_owned);
    field("username=").zip(field("password="))
}
