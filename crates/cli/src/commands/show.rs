use agent_board_core::text;

use crate::listing::{Listing, Reading, Shown};
use crate::view::{self, View};
use crate::{Context, Exit, Result};

/// Print whole notes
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
    let ask = |view: &View, _: &_| {
        let found = args.ids.iter().map(|id| view.identify(id)).collect::<Result<Vec<_>>>()?;
        let mut files = Vec::new();
        for facts in &found {
            let content = view.load(facts)?.content;
            let file = view.leaks().mask(&text::decode(&content).unwrap_or_default());
            files.push(if file.ends_with('\n') { file } else { file + "\n" });
        }
        Ok((Listing::new(view, (found, files.len()))?, files))
    };
    let (listing, files) = view::read(context, args.reading.freshness(context)?, ask).await?;
    if context.console.is_json {
        context.console.print_json(&listing);
    } else {
        // On standard output, since an agent may be shown nothing else.
        let marked = |(shown, file): (&Shown, &String)| match shown.mark().trim_end() {
            "" => file.clone(),
            mark => format!("{mark}\n{file}"),
        };
        context.console.print(&listing.entries.iter().zip(&files).map(marked).collect::<Vec<_>>().join("\n"));
    }
    Ok(Exit::Done)
}
