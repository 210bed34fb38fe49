//! `release-gate ITEM…` fails while one of those work items has an open blocker in this checkout.

use std::process::ExitCode;
use std::{env, fs, io};

use agent_board_core::{Board, layout};

fn read_board() -> io::Result<Board> {
    let mut files = Vec::new();
    for file in fs::read_dir(layout::ENTRIES)? {
        let path = file?.path();
        files.push((path.to_string_lossy().into_owned(), fs::read(&path)?));
    }
    Ok(Board::from_files(files))
}

fn main() -> ExitCode {
    let board = match read_board() {
        Ok(board) => board,
        Err(error) => {
            eprintln!("cannot read {}: {error}. Run this at the root of a repository.", layout::ENTRIES);
            return ExitCode::from(2);
        }
    };
    let items: Vec<String> = env::args().skip(1).collect();
    let mut blockers = board.open_blockers();
    blockers.retain(|blocker| items.iter().any(|item| blocker.has_package(item)));
    for blocker in &blockers {
        println!("{}", blocker.line());
    }
    if blockers.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
