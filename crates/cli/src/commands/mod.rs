//! One file per command, each with its `Args` and its `run`.

pub mod active;
pub mod archive;
pub mod audit;
pub mod blockers;
pub mod brief;
pub mod card;
pub mod check;
pub mod completions;
pub(crate) mod dispatch;
pub mod doctor;
mod help;
pub mod hook;
pub mod init;
pub mod key;
pub mod lsp;
pub mod man;
pub mod mcp;
pub mod merge;
pub mod news;
pub mod overlap;
pub mod post;
pub mod preview;
pub mod redact;
pub mod render;
pub mod rewrap;
pub mod run;
pub mod search;
pub mod show;
pub mod status;
pub mod sweep;
pub mod sync;
pub mod tail;
pub mod validate;
pub mod wait;

use std::pin::Pin;

use agent_board_host::{Error, Exit, Host, Result};
use clap::{ArgMatches, FromArgMatches};

use crate::console::Console;
use crate::context::Context;

type Running<'a> = Pin<Box<dyn Future<Output = Result<Exit>> + 'a>>;

pub(crate) struct Command {
    pub name: &'static str,
    pub define: fn(clap::Command) -> clap::Command,
    pub run: Run,
}

pub(crate) enum Run {
    /// On the board of the folder that it starts in.
    OnBoard(for<'a> fn(&'a Context<'a>, &'a ArgMatches) -> Running<'a>),
    /// With no board open yet. It is given the argument of `-C`.
    Unopened(for<'a> fn(Host<'a>, &'a Console<'a>, Option<&'a str>, &'a ArgMatches) -> Running<'a>),
}

macro_rules! run {
    (hook) => {
        Run::Unopened(|host, console, start_in, matches| {
            Box::pin(async move { hook::run(host, console, start_in, read(matches)?).await })
        })
    };
    ($name:ident) => {
        Run::OnBoard(|context, matches| Box::pin(async move { $name::run(context, read(matches)?).await }))
    };
}

macro_rules! commands {
    ($($name:tt),*) => {
        &[$(Command {
            name: stringify!($name),
            define: <$name::Args as clap::Args>::augment_args,
            run: run!($name),
        }),*]
    };
}

/// Every command, as `--help` groups those that are not among the commands of a day.
#[rustfmt::skip]
pub(crate) const GROUPS: &[(&str, &[Command])] = &[
    ("Tasks and cards", commands![card, status, run, merge, wait, sweep]),

    ("Notes", commands![post, search, show, active, blockers, tail]),

    ("For an agent at work", commands![brief, news, check, overlap, hook, mcp]),

    ("Upkeep", commands![init, doctor, sync, render, validate, rewrap, redact, archive]),

    ("Identity", commands![key, audit]),

    ("Editors and shells", commands![preview, lsp, completions, man]),
];

fn read<T: FromArgMatches>(matches: &ArgMatches) -> Result<T> {
    T::from_arg_matches(matches).map_err(|error| Error::usage(error.to_string(), "see --help"))
}
