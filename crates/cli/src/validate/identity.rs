//! What `validate` checks of signatures. A board without identity costs one look at the signers file.

use agent_board_core::config::Config;
use agent_board_core::{Board, Code, Entry, Leaks, Problem, archive, layout, parse_entry_with};
use agent_board_host::Result;
use agent_board_identity::{Judgement, SIGNERS, Signers, accepted, signature_path};
use agent_board_index::{Content, Policy, SignedEntry, TrustFiles};
use rustc_hash::FxHashSet;

use super::{Found, Located, PullRequest, Scan, Scope};
use crate::context::Context;

type Note = (Entry, Located);

/// Adds the problems of the signers file, and unless [`check_change`] follows, of each entry's signature.
pub async fn check(context: &Context<'_>, scope: Scope<'_>, is_change: bool, scan: &mut Scan) -> Result {
    let tree = scope.tree;
    if scope.named.is_none() {
        let problems =
            |read: Content| read.map_or_else(|problem| vec![problem], |file| Signers::parse(&file).problems);
        let found = tree.file(SIGNERS).await?.map(problems).unwrap_or_default();
        scan.found.extend(found.into_iter().map(|problem| Found::new(SIGNERS, problem)));
    }
    let in_force = context.policy().await?;
    if in_force.is_on && !is_change {
        let (notes, signatures) = (
            notes(scope, &context.config().await.settings.leaks).await?,
            TrustFiles::of(context, tree).await?,
        );
        scan.found.extend(problems(context, &in_force, &notes, &signatures)?);
    }
    Ok(())
}

/// The board as a fold of cards sees it, where some entries fail for their signatures.
pub fn without_untrusted(scan: &Scan) -> Option<Board> {
    let failing =
        scan.found.iter().filter(|found| found.problem.code == Code::Signature && found.problem.is_failure());
    let names: FxHashSet<&String> = failing.map(|found| &found.name).collect();
    let trusted = scan.board.entries().iter().filter(|entry| !names.contains(&entry.file_name()));
    (!names.is_empty()).then(|| Board::new(trusted.cloned().collect()))
}

/// What the change writes is judged by the base's signers, so that it cannot vouch for itself. Where it
/// proposes other signers or lists, the rest of the board is judged by those, to show what they would do.
pub async fn check_change(context: &Context<'_>, change: &PullRequest<'_>, scan: &mut Scan) -> Result {
    let in_force = context.policy().await?;
    let (checkout, target) = (context.tree(), change.target());
    let requires = |config: Option<Content>| {
        Config::parse(&config.and_then(Content::ok).unwrap_or_default()).identity.require
    };
    let is_required = in_force.is_required || requires(target.file(layout::CONFIG).await?);
    let mut base = match target.file(SIGNERS).await? {
        Some(_) => Policy::new(context, TrustFiles::of(context, &target).await?, is_required)?,
        None => in_force,
    };
    base.is_required = is_required;
    let is_policy_file = |path: &String| {
        [SIGNERS, layout::CONFIG].contains(&path.as_str()) || path.starts_with(accepted::FOLDER)
    };
    let proposed = match change.touched.iter().any(is_policy_file) {
        true => {
            Some(Policy::new(context, TrustFiles::Checkout, requires(checkout.file(layout::CONFIG).await?))?)
        }
        false => None,
    };
    let proposed = proposed.filter(|policy| policy.is_on);
    if !base.is_on && proposed.is_none() {
        return Ok(());
    }

    let landed = change.base().names().await?;
    let is_written = |(entry, note): &Note| {
        change.touched.contains(&signature_path(&entry.id))
            || (change.touched.contains(&note.path) && (entry.is_redacted() || !landed.contains(&note.name)))
    };
    let (written, rest): (Vec<Note>, Vec<Note>) =
        notes(Scope::whole(&checkout), &change.leaks).await?.into_iter().partition(is_written);
    // The change that first requires signatures has only its own word to go by.
    let for_written = proposed.as_ref().filter(|_| !is_required).unwrap_or(&base);
    scan.found.extend(problems(context, for_written, &written, &TrustFiles::Checkout)?);
    scan.found.extend(problems(context, proposed.as_ref().unwrap_or(&base), &rest, &TrustFiles::Checkout)?);
    excuse_edits(context, change, &base, scan).await
}

/// An entry that the base does not trust has a content problem, so it may be put right or deleted.
async fn excuse_edits(
    context: &Context<'_>,
    change: &PullRequest<'_>,
    base: &Policy,
    scan: &mut Scan,
) -> Result {
    if !scan.found.iter().any(Found::is_edit) {
        return Ok(());
    }
    let mut notes = notes(Scope::whole(&change.base()), &change.leaks).await?;
    notes.retain(|(_, note)| change.touched.contains(&note.path));
    let mut untrusted = problems(context, base, &notes, &TrustFiles::of(context, &change.base()).await?)?;
    untrusted.retain(|found| found.problem.is_failure());
    let names: FxHashSet<String> = untrusted.into_iter().map(|found| found.name).collect();
    scan.found.retain(|found| !(found.is_edit() && names.contains(&found.name)));
    Ok(())
}

async fn notes(scope: Scope<'_>, leaks: &Leaks) -> Result<Vec<Note>> {
    let read = |path: &str, content: Content<&[u8]>| -> Vec<Note> {
        let parse = |note: &archive::Note| {
            Some((parse_entry_with(note.name(), &note.content, leaks).entry?, Located::new(path, note)))
        };
        archive::notes_in(path, content.unwrap_or_default()).iter().filter_map(parse).collect()
    };
    Ok(scope.map(read).await?.into_iter().flatten().collect())
}

fn problems(
    context: &Context,
    policy: &Policy,
    notes: &[Note],
    signatures: &TrustFiles,
) -> Result<Vec<Found>> {
    let subjects =
        notes.iter().map(|(entry, note)| SignedEntry { entry, content: &note.content, signatures });
    let problem = |judgement: Judgement| -> Option<Problem> { judgement.problem(policy.is_required) };
    let judged = policy.judge(context, &subjects.collect::<Vec<_>>())?.into_iter().zip(notes);
    Ok(judged.filter_map(|(judgement, (_, note))| Some(note.found(problem(judgement)?))).collect())
}
