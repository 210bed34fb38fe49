use agent_board_core::Kind;
use agent_board_core::items::closing;
use agent_board_core::text;
use agent_board_host::{Exit, Result};
use agent_board_index::{Reader, Shown};

use crate::context::Context;
use crate::listing::Listing;
use crate::options::Reading;

/// Print whole notes, and say what replaced or closed them
#[derive(clap::Args)]
#[command(after_help = "Example:\n  agent-board show 0d02")]
pub struct Args {
    /// An id, a file name, or the end of an id
    #[arg(value_name = "ID", required = true)]
    ids: Vec<String>,
    #[command(flatten)]
    reading: Reading,
}

pub async fn run(context: &Context<'_>, args: Args) -> Result<Exit> {
    let ask = async |reader: &Reader| {
        let found = args.ids.iter().map(|id| reader.identify(id)).collect::<Result<Vec<_>>>()?;
        let mut files = Vec::new();
        for facts in &found {
            let content = reader.load(facts)?.content;
            let file = reader.leaks().mask(&text::decode(&content).unwrap_or_default());
            files.push(if file.ends_with('\n') { file } else { file + "\n" });
        }
        let mut listing = Listing::new(reader, (found, files.len()))?;
        for shown in &mut listing.entries {
            shown.ended = match shown.entry.kind {
                Kind::Start => reader.items().await?.ending(&shown.entry)?,
                _ => closing(reader, &shown.entry, context.now())?,
            };
        }
        Ok((listing, files))
    };
    let (listing, files) = context.read(args.reading.freshness(context)?, ask).await?;
    if context.console.is_json {
        context.console.print_json(&listing);
    } else {
        // On standard output, since an agent may be shown nothing else.
        let marked = |(shown, file): (&Shown, &String)| match shown.mark().trim_end() {
            "" => file.clone(),
            mark => format!("{mark}\n{file}"),
        };
        context.console.print(&listing.entries.iter().zip(&files).map(marked).collect::<Vec<_>>().join("\n"));
        listing.say_endings(context);
    }
    Ok(Exit::Done)
}
