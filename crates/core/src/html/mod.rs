//! The digest as a web page.

use crate::{Digest, Entry};

const HEAD: &str = concat!(
    "<!doctype html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n",
    "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n",
    "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src 'unsafe-inline'\">\n",
    "<title>Agent board</title>\n<style>\n",
    include_str!("theme.css"),
    "summary { cursor: pointer; }\n</style>\n</head>\n",
);

impl Digest<'_> {
    /// The digest as one page that has no script and loads nothing. A note opens to its whole text.
    ///
    /// ```
    /// use agent_board_core::{Board, Draft, Kind, Timestamp};
    ///
    /// let entry = Draft::new("lead", Kind::Finding, "<b> is unclosed").stamp(Timestamp::from_unix(0));
    /// assert!(Board::new(vec![entry]).digest().html().contains("&lt;b&gt; is unclosed"));
    /// ```
    pub fn html(&self) -> String {
        let as_of = match self.as_of {
            Some(ts) => format!("As of {ts} (the newest entry) · {} entries in total", self.total),
            None => "No entries yet.".to_owned(),
        };
        let stamp = |entry: &Entry| entry.ts.to_string().replace('T', " ");
        let age = |entry: &Entry| format!("{} old", entry.ts.age_at(self.as_of.unwrap_or(entry.ts)));
        let hidden = match self.hidden_blockers {
            0 => String::new(),
            count => format!(
                "<p class=\"soft\">Older open blockers: {count}. Run <code>agent-board blockers</code>.</p>\n"
            ),
        };
        format!(
            "{HEAD}<body>\n<main>\n<h1>Agent board</h1>\n<p class=\"soft\">{as_of}</p>\n\
             {}{}{hidden}{}</main>\n</body>\n</html>\n",
            section("Active agents", &self.active, &stamp),
            section("Open blockers (up to 7 days old)", &self.blockers, &age),
            section("Recent", &self.recent, &stamp),
        )
    }
}

fn section(title: &str, entries: &[&Entry], when: &dyn Fn(&Entry) -> String) -> String {
    if entries.is_empty() {
        return format!("<h2>{title}</h2>\n<p class=\"card soft\">None.</p>\n");
    }
    let notes: String = entries.iter().map(|entry| note(entry, &when(entry))).collect();
    format!("<h2>{title}</h2>\n<ul class=\"card\">\n{notes}</ul>\n")
}

fn note(entry: &Entry, when: &str) -> String {
    let item = |package: &String| format!("<span class=\"item\">{}</span> ", escape(package));
    let summary = entry.summary();
    let rest =
        entry.body.strip_prefix(&*summary).map_or(entry.body.as_str(), |rest| rest.trim_start_matches('\n'));
    format!(
        "<li class=\"note\"><div class=\"meta\"><span class=\"kind {kind}\">{kind}</span> \
         <span class=\"agent\">{agent}</span> {items}<span>{whereabouts}</span> \
         <time datetime=\"{ts}\">{when}</time></div>\n\
         <details><summary class=\"text\">{summary}</summary><p class=\"text\">{rest}</p>\
         <code class=\"soft\">{id}</code></details></li>\n",
        kind = entry.kind,
        agent = escape(&entry.agent),
        items = entry.packages.iter().map(item).collect::<String>(),
        whereabouts = entry.whereabouts(|branch| format!("<code>{}</code>", escape(branch))),
        ts = entry.ts,
        summary = escape(&summary),
        rest = escape(rest),
        id = escape(&entry.id),
    )
}

/// For an element's content. No text of a note goes into an attribute.
fn escape(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}
