//! The core behind the world in `wit/board.wit`. It only converts types.
#![cfg(target_arch = "wasm32")]
#![allow(unsafe_code, reason = "wit-bindgen generates the exports")]

use agent_board_core::{self as core, Board, Timestamp, fields};

use self::exports::agent_board::core::notes::{
    Class, DigestFormat, Entry, File, Guest, Kind, Listing, Parsed, Problem, Query,
};

wit_bindgen::generate!("board");

struct Notes;

export!(Notes);

impl Guest for Notes {
    fn parse(file: File) -> Parsed {
        let parsed = core::parse_entry(&file.name, file.content);
        Parsed { entry: parsed.entry.as_ref().map(entry), problems: problems(parsed.problems) }
    }

    fn validate(file: File) -> Vec<Problem> {
        problems(core::validate_entry(&file.name, file.content))
    }

    fn rewrap(file: File) -> Result<String, Vec<Problem>> {
        core::rewrap(&file.name, file.content).map_err(problems)
    }

    fn render(files: Vec<File>, format: DigestFormat) -> String {
        match format {
            DigestFormat::Markdown => board(files).digest().markdown(),
            DigestFormat::Html => board(files).digest().html(),
        }
    }

    fn search(files: Vec<File>, given: Query) -> Result<Listing, String> {
        let mut query = core::Query::default();
        let packages = given.packages.iter().map(|package| fields::package(package));
        query.packages = packages.collect::<Result<_, _>>().map_err(|rule| format!("packages: {rule}"))?;
        (query.words, query.agents, query.branches, query.prs) =
            (given.words, given.agents, given.branches, given.prs);
        query.kinds = given.kinds.into_iter().map(|kind| core::Kind::ALL[kind as usize]).collect();
        (query.since, query.until) =
            (given.since.map(Timestamp::from_unix), given.until.map(Timestamp::from_unix));
        let board = board(files);
        let found = board.search(&query);
        Ok(Listing {
            total: found.len() as u32,
            skipped: board.skipped() as u32,
            entries: found.into_iter().take(given.limit.unwrap_or(u32::MAX) as usize).map(entry).collect(),
        })
    }
}

fn board(files: Vec<File>) -> Board {
    Board::from_files(files.into_iter().map(|file| (file.name, file.content)))
}

fn entry(entry: &core::Entry) -> Entry {
    let (summary, entry) = (entry.summary().into_owned(), entry.clone());
    let kind = match entry.kind {
        core::Kind::Start => Kind::Start,
        core::Kind::Progress => Kind::Progress,
        core::Kind::Finding => Kind::Finding,
        core::Kind::Blocker => Kind::Blocker,
        core::Kind::Handoff => Kind::Handoff,
        core::Kind::Done => Kind::Done,
    };
    let core::Entry { id, ts, agent, session, packages, branch, pr, links, resolves, body, .. } = entry;
    Entry {
        id,
        ts: ts.to_string(),
        agent,
        session,
        packages,
        kind,
        branch,
        pr,
        links,
        resolves,
        summary,
        body,
    }
}

fn problems(problems: Vec<core::Problem>) -> Vec<Problem> {
    let convert = |problem: core::Problem| Problem {
        line: problem.line as u32,
        column: problem.column as u32,
        end_column: problem.end_column as u32,
        class: match problem.class {
            core::Class::Content => Class::Content,
            core::Class::Format => Class::Format,
            core::Class::Warning => Class::Warning,
        },
        code: problem.code.as_str().to_owned(),
        message: problem.message,
        fix: problem.fix.to_owned(),
    };
    problems.into_iter().map(convert).collect()
}
