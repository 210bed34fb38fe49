//! Imports onto a board in memory.

use agent_board_core::Leaks;
use agent_board_core::cards::{Card, Request, Verb, checks};
use agent_board_core::import::{self, Backlog, Followed, Report, Source};

use crate::items_support::Team;

pub fn empty() -> Team {
    Team::new("leaks.deny = ['Project \\w+']", &[])
}

impl Team {
    /// As `lead`, where every other source is still in the checkout.
    pub fn import(&mut self, path: &str, text: &str) -> Report {
        self.import_as("lead", self.read(Source::in_checkout(path), text), true)
    }

    pub fn read(&self, source: Source, text: &str) -> Backlog {
        import::read_file(text.as_bytes(), source, self.table.now).unwrap()
    }

    /// What lands must be valid, and the same import again must write nothing.
    pub fn import_as(&mut self, agent: &str, backlog: Backlog, are_others_there: bool) -> Report {
        let request = Request::new(Verb::Add, "", agent);
        let secrets = ["a-secret-of-this-shell".to_owned()];
        let run = |team: &Team| {
            team.ask(|items| items.import(backlog.clone(), &request, &secrets, |_| are_others_there))
        };
        let Followed { report, entries, files, .. } = run(self).unwrap();
        self.table
            .files
            .extend(files.into_iter().map(|(path, bytes)| (path, String::from_utf8(bytes).unwrap())));
        self.land(&entries);
        self.table.wait(60);
        let files: Vec<_> =
            self.table.files.iter().map(|(path, text)| (path.clone(), text.clone().into_bytes())).collect();
        assert_eq!(checks::board(&self.table.cards, &self.table.entries, &files, &Leaks::default()), []);
        assert_eq!(run(self).unwrap().report.changes, []);
        report
    }

    /// The card with this id, or else the only one with this title.
    #[track_caller]
    pub fn card(&self, name: &str) -> &Card {
        let titled: Vec<&Card> = self.table.cards.iter().filter(|card| card.contract.title == name).collect();
        self.table.cards.get(name).unwrap_or_else(|| {
            assert_eq!(titled.len(), 1, "{name}");
            titled[0]
        })
    }

    /// The titles of the ready cards, in the order of claims.
    pub fn ready(&self) -> Vec<String> {
        self.ask(|items| items.ready().unwrap().iter().map(|card| card.contract.title.clone()).collect())
    }

    /// As in `add Pay`, with each card's title.
    pub fn changes(&self, report: &Report) -> Vec<String> {
        let line =
            |change: &import::Change| format!("{} {}", change.action, self.card(&change.card).contract.title);
        report.changes.iter().map(line).collect()
    }
}

pub fn remarks(report: &Report) -> Vec<String> {
    report.remarks.iter().map(|remark| format!("{}: {}", remark.about, remark.text)).collect()
}

/// Rows of beads, each from its id and its further fields. The id is the title too.
pub fn beads(rows: &[(&str, &str)]) -> String {
    let comma = |fields: &str| if fields.is_empty() { "" } else { "," };
    rows.iter()
        .map(|(id, fields)| format!("{{\"id\":\"{id}\",\"title\":\"{id}\"{}{fields}}}\n", comma(fields)))
        .collect()
}

/// The field that links a row to others, each written as `type:id`.
pub fn links(links: &[&str]) -> String {
    let link = |link: &&str| {
        let (kind, id) = link.split_once(':').unwrap();
        format!(r#"{{"depends_on_id":"{id}","type":"{kind}"}}"#)
    };
    format!(r#""dependencies":[{}]"#, links.iter().map(link).collect::<Vec<_>>().join(","))
}
