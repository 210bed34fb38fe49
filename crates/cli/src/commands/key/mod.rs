//! Keys, and the lists of whom the board trusts.

mod make;
mod trust;

use agent_board_host::{Error, ErrorKind, Exit, Result};
use agent_board_identity::{Payload, SIGNERS, Signer};
use serde::Serialize;

use crate::context::Context;
use crate::options::Reading;

pub use self::make::Made;
pub use self::trust::Trusted;

const EXAMPLES: &str = "\
Examples:
  agent-board key new --agent worker-api-7 >> board/signers
  agent-board key list

These commands land nothing. What they print or write counts once it is on the default branch.";

/// Make, list, rotate and revoke the keys that sign notes
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Make an agent's key, unless it has one here, and print its line for board/signers
    #[command(after_help = "Example:\n  agent-board key new --agent lead --supervisor >> board/signers")]
    New(make::Args),
    /// Make an agent's next key and print its line; the old key signs until that line is in force
    #[command(after_help = "Example:\n  agent-board key rotate --agent lead >> board/signers")]
    Rotate(make::Args),
    /// Revoke keys in board/signers, and list what they have signed so far as accepted
    #[command(after_help = "Example:\n  agent-board key revoke --agent worker-api-7")]
    Revoke(trust::Revoke),
    /// List entries in board/accepted/, so that they stay valid without a signature
    #[command(after_help = "Example:\n  agent-board key accept")]
    Accept(trust::Accept),
    /// List the signers in force
    #[command(after_help = "Example:\n  agent-board key list")]
    List(Reading),
    /// Print the text that an entry's signature covers, for ssh-keygen -Y
    #[command(after_help = "Example:\n  agent-board key payload 0d02")]
    Payload {
        /// An id, a file name, or the end of an id
        id: String,
        #[command(flatten)]
        reading: Reading,
    },
}

/// The signers in force.
#[derive(Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Keys {
    /// Whether the board requires signatures.
    required: bool,
    /// One for each line of the signers file.
    signers: Vec<Signer>,
}

/// The text that an entry's signature covers.
#[derive(Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Signed {
    /// The entry's id.
    id: String,
    /// The exact text.
    payload: String,
}

pub async fn run(context: &Context<'_>, args: Args) -> Result<Exit> {
    match args.command {
        Command::New(args) => make::run(context, args, false).await,
        Command::Rotate(args) => make::run(context, args, true).await,
        Command::Revoke(args) => trust::revoke(context, args).await,
        Command::Accept(args) => trust::accept(context, args).await,
        Command::List(reading) => list(context, reading).await,
        Command::Payload { id, reading } => payload(context, &id, reading).await,
    }
    .map(|()| Exit::Done)
}

async fn list(context: &Context<'_>, reading: Reading) -> Result {
    context.freshen(reading.freshness(context)?).await?.inspect(|stale| context.console.say(stale));
    let policy = context.policy().await?;
    for problem in &policy.signers.problems {
        context.console.say(&format!("warning: {SIGNERS}:{}: {}", problem.line, problem.message));
    }
    let line = |signer: &Signer| {
        let marks = [(signer.supervisor, "  supervisor"), (signer.revoked, "  revoked")];
        let marks: String = marks.into_iter().filter_map(|(has, mark)| has.then_some(mark)).collect();
        format!("{:20} {}{marks}", signer.agents.join(","), signer.key)
    };
    let lines: Vec<String> = policy.signers.lines.iter().map(line).collect();
    context.console.answer(&Keys { required: policy.is_required, signers: policy.signers.lines }, &lines);
    Ok(())
}

async fn payload(context: &Context<'_>, given: &str, reading: Reading) -> Result {
    let signed = context.read(reading.freshness(context)?, async |reader| {
        let stored = reader.load(&reader.identify(given)?)?;
        let payload = Payload::of(&stored.entry.id, &stored.content).as_str().to_owned();
        if reader.leaks().mask(&payload) != payload {
            let message =
                "the entry holds a forbidden pattern or an unsafe character, so its text is not printed";
            return Err(Error::refused(
                ErrorKind::Rule("forbidden-pattern"),
                message,
                "`agent-board validate` says where",
            ));
        }
        Ok(Signed { id: stored.entry.id, payload })
    });
    let signed = signed.await?;
    context.console.answer(&signed, &[signed.payload.trim_end_matches('\n').to_owned()]);
    Ok(())
}
