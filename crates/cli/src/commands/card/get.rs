use std::collections::BTreeSet;

use agent_board_core::cards::{Artifact, handle};
use agent_board_core::text;
use agent_board_host::{Error, ErrorKind, Exit, Result, Stream};
use agent_board_index::Reader;
use serde::Serialize;

use crate::context::Context;
use crate::options::{AGENT, Reading};

/// Print an artifact, once it is checked against its hash
#[derive(clap::Args)]
#[command(after_help = "Example:\n  agent-board card get API-7 routes --as reviewer")]
pub struct Args {
    /// The card
    id: String,
    /// The name that `card put` gave it
    name: String,
    /// Only if it is in this role's view
    #[arg(long = "as", value_name = "ROLE")]
    role: Option<String>,
    /// Only if it is in the view of one of this agent's roles [default: $AGENT_BOARD_AGENT]
    #[arg(long, value_name = "NAME")]
    agent: Option<String>,
    /// Only if the card had it at this version
    #[arg(long, value_name = "VERSION")]
    at: Option<u32>,
    /// Write it to this file; one that is not text needs this
    #[arg(short, long, value_name = "FILE")]
    output: Option<String>,
    #[command(flatten)]
    reading: Reading,
}

#[derive(Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Output<'a> {
    #[serde(flatten)]
    artifact: &'a Artifact,
    /// Its content, unless that was written to a file.
    text: Option<&'a str>,
}

pub async fn run(context: &Context<'_>, args: Args) -> Result<Exit> {
    let (artifact, content) = context
        .read(args.reading.freshness(context)?, async |reader| find(context, reader, &args).await)
        .await?;
    let artifact = &artifact;
    if let Some(given) = &args.output {
        crate::confinement::save_output(context, given, &content)?;
        context.console.answer(&Output { artifact, text: None }, &[]);
        return Ok(Exit::Done);
    }
    let not_text =
        |_| Error::usage(format!("`{}` is not UTF-8 text", artifact.name), "save it with --output FILE");
    let content = std::str::from_utf8(&content).map_err(not_text)?;
    if context.console.is_json {
        context.console.print_json(&Output { artifact, text: Some(content) });
    } else if context.host.terminal.is_interactive(Stream::Output) {
        context.console.print(&text::defuse(&content.replace("\r\n", "\n")));
    } else {
        context.console.print(content);
    }
    Ok(Exit::Done)
}

async fn find(context: &Context<'_>, reader: &Reader<'_>, args: &Args) -> Result<(Artifact, Vec<u8>)> {
    let card = reader.cards().await?.find(&args.id)?;
    let card = card.at(args.at.unwrap_or(card.version))?;
    let roles = match (&args.role, args.agent.clone().or_else(|| context.host.variable(AGENT))) {
        (Some(role), _) => Some(vec![card.role(role)?]),
        (None, Some(agent)) => {
            let agent = handle(&agent).map_err(agent_board_core::cards::Refusal::from)?;
            Some(card.roles_of(&agent, reader.settings().identity.humans.contains(&agent)))
        }
        (None, None) => None,
    };
    let artifact = card.artifact(&args.name, roles.as_deref())?;
    let wanted = BTreeSet::from_iter(artifact.url.is_none().then(|| artifact.sha256.clone()));
    let mut gathered = reader.blobs(&wanted, &Default::default()).await?;
    if gathered.blobs.is_empty() && !gathered.is_whole {
        let message = format!("`{}` has not been fetched into this clone", artifact.name);
        return Err(Error::failed(
            ErrorKind::NotFetched,
            message,
            "try again with --fetch once the remote can be reached",
        ));
    }
    let content = artifact.verify(gathered.blobs.remove(&artifact.sha256))?;

    Ok((artifact.clone(), content))
}
