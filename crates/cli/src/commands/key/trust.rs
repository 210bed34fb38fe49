//! The commands that propose a change of trust, by editing the checkout.

use std::collections::BTreeMap;

use agent_board_core::{Query, id};
use agent_board_host::{Error, ErrorKind, Result, counted};
use agent_board_identity::{Judgement, Payload, SIGNERS, Signer, Signers, Verdict, accepted};
use agent_board_index::{Reader, Source, Stored, TrustFiles};
use serde::Serialize;

use crate::context::Context;
use crate::options;

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("which").required(true).args(["keys", "agent"]))]
pub struct Revoke {
    /// A key's fingerprint, as `key list` prints it
    #[arg(value_name = "KEY")]
    keys: Vec<String>,
    /// Every key that is listed under this name
    #[arg(long, value_name = "NAME")]
    agent: Option<String>,
    /// Go by what was last fetched
    #[arg(long)]
    offline: bool,
}

#[derive(clap::Args)]
pub struct Accept {
    /// These, whatever their verdict, instead of every unsigned entry
    #[arg(value_name = "ID")]
    ids: Vec<String>,
    /// Go by what was last fetched
    #[arg(long)]
    offline: bool,
}

/// What was changed in the checkout.
#[derive(Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Trusted {
    /// The fingerprints of the keys that were revoked.
    revoked: Vec<String>,
    /// How many entries were added to the accepted lists.
    accepted: usize,
    /// The paths of the files to commit.
    written: Vec<String>,
}

pub async fn revoke(context: &Context<'_>, args: Revoke) -> Result {
    let signers = Signers::parse(&TrustFiles::Checkout.read(context, SIGNERS)?.unwrap_or_default());
    let hint = "`agent-board key list` shows the keys; update this branch if it lacks one";
    let not_found =
        || Error::refused(ErrorKind::NotFound, format!("{SIGNERS} in this checkout has no such key"), hint);
    let of_agent = |line: &Signer| {
        args.agent.as_ref().is_some_and(|agent| line.agents.contains(&id::slug(agent).into_owned()))
    };
    let named: Vec<&Signer> =
        signers.lines.iter().filter(|line| args.keys.contains(&line.key) || of_agent(line)).collect();
    if named.is_empty() || args.keys.iter().any(|key| signers.of_key(key).next().is_none()) {
        return Err(not_found());
    }
    let mut keys: Vec<String> =
        named.iter().filter(|line| !line.revoked).map(|line| line.key.clone()).collect();
    keys.sort();
    keys.dedup();

    let is_by_key = |judgement: &Judgement| {
        judgement.trusted && judgement.key.as_ref().is_some_and(|key| keys.contains(key))
    };
    let signed = context.read(options::fresh_unless(context, args.offline).await?, async |reader| {
        chosen(reader, |judgement| judgement.is_some_and(is_by_key))
    });
    let mut trusted = list_as_accepted(context, &signed.await?).await?;
    if !keys.is_empty() {
        context
            .edit_checkout(vec![(
                SIGNERS.to_owned(),
                Some(signers.revoking(&keys, context.now()).into_bytes()),
            )])
            .await?;
        trusted.written.push(SIGNERS.to_owned());
        context
            .console
            .say("if a key was stolen, take each entry that its owner did not write off the accepted lists");
    }
    Trusted { revoked: keys, ..trusted }.report(context);
    Ok(())
}

pub async fn accept(context: &Context<'_>, args: Accept) -> Result {
    let entries =
        context.read(options::fresh_unless(context, args.offline).await?, async |reader| {
            match args.ids.as_slice() {
                [] => chosen(reader, |judgement| {
                    judgement.is_none_or(|judgement| judgement.verdict == Verdict::Unsigned)
                }),
                ids => ids.iter().map(|id| reader.load(&reader.identify(id)?)).collect(),
            }
        });
    list_as_accepted(context, &entries.await?).await?.report(context);
    Ok(())
}

fn chosen(reader: &Reader, is_wanted: impl Fn(Option<&Judgement>) -> bool) -> Result<Vec<Stored>> {
    let stored = reader.load_all(&reader.search(&Query::default(), usize::MAX)?.0)?;
    let judged = reader.fresh_judgements(&stored)?.into_iter().zip(stored);
    let wanted =
        judged.filter(|(judgement, stored)| stored.source != Source::Queue && is_wanted(judgement.as_ref()));
    Ok(wanted.map(|(_, stored)| stored).collect())
}

async fn list_as_accepted(context: &Context<'_>, entries: &[Stored]) -> Result<Trusted> {
    let mut months = BTreeMap::<String, Vec<&Stored>>::new();
    entries
        .iter()
        .for_each(|stored| months.entry(accepted::path(&stored.entry.id)).or_default().push(stored));
    let mut trusted = Trusted { revoked: Vec::new(), accepted: 0, written: Vec::new() };
    for (path, entries) in months {
        let mut list = accepted::List::parse(&TrustFiles::Checkout.read(context, &path)?.unwrap_or_default());
        let is_new =
            |stored: &&Stored| list.add(&stored.entry.id, &Payload::of(&stored.entry.id, &stored.content));
        let added = entries.into_iter().filter(is_new).count();
        if added == 0 {
            continue;
        }
        let text = list.render();
        if text.len() > accepted::LARGEST_BYTES {
            return Err(Error::failed(
                ErrorKind::Rule("file-size"),
                format!("{path} would pass 32 MiB"),
                "accept fewer entries",
            ));
        }
        context.edit_checkout(vec![(path.clone(), Some(text.into_bytes()))]).await?;
        trusted.accepted += added;
        trusted.written.push(path);
    }
    Ok(trusted)
}

impl Trusted {
    fn report(&self, context: &Context) {
        let revoked = (!self.revoked.is_empty())
            .then(|| format!("revoked {} and ", counted(self.revoked.len(), "key", "keys")));
        let summary =
            format!("{}accepted {}", revoked.unwrap_or_default(), counted(self.accepted, "entry", "entries"));
        context.console.say(&match self.written.is_empty() {
            true => "nothing to change".to_owned(),
            false => format!("{summary}; this counts once these files are on the default branch"),
        });
        context.console.answer(self, &self.written);
    }
}
