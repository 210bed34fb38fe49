//! The commit of one try: entries, healed entries and the digest, built from objects with no worktree.

use std::collections::BTreeMap;

use agent_board_core::{Entry, id, layout, rewrap_with};
use agent_board_host::{Error, ErrorKind, Object, ObjectKind, Oid, Patience, Result, counted};
use agent_board_index::{Reader, Source, label};

use super::batch::Batch;
use super::deployments;
use super::deployments::SKIP_PREFIX;
use super::taken::Taken;
use crate::changes::{Changes, add_entries};
use crate::identity;
use crate::identity::SigningOptions;
use crate::remote::Fetched;
use crate::workspace::Workspace;

const FALLBACK_NAME: &str = "agent-board";
const FALLBACK_ADDRESS: &str = "agent-board@localhost";

/// A commit that is ready to push.
pub(super) struct Built {
    pub commit: Oid,
    /// The ids of the entries that it heals.
    pub healed: Vec<String>,
}

/// Writes the commit. `None` where nothing would change. `reader` already holds the batch and what is taken.
pub(super) async fn build(
    workspace: &Workspace<'_>,
    tip: &Fetched<'_>,
    reader: Reader<'_>,
    batch: &Batch,
    taken: &Taken,
    changes: &Changes,
) -> Result<Option<Built>> {
    let own = batch.entries();
    let mut entries: Vec<&Entry> = own.iter().chain(&taken.entries).chain(&changes.entries).collect();
    entries.sort_by_key(|entry| &entry.id);
    entries.dedup_by_key(|entry| &entry.id);
    if entries.is_empty() && changes.files.is_empty() && !changes.renders {
        return Ok(None);
    }

    let mut files: BTreeMap<String, Option<Vec<u8>>> = changes.files.iter().cloned().collect();
    add_entries(&tip.tree(), entries.iter().copied(), reader.leaks(), &mut files).await?;
    files.extend(batch.fresh_companions().flat_map(|companions| companions.signatures.iter().cloned()));
    files.extend(
        identity::signatures(workspace, reader.policy(), &changes.entries, &SigningOptions::now(workspace))
            .await?,
    );
    files.extend(taken.signatures.iter().cloned());

    let mut healed = Vec::new();
    for facts in reader.labelled(&[label::HEALABLE])?.iter().rev() {
        let stored = reader.load(facts)?;
        if let (Ok(text), false) =
            (rewrap_with(&stored.path, &stored.content, reader.leaks()), files.contains_key(&stored.path))
        {
            files.insert(stored.path, Some(text.into_bytes()));
            healed.push(stored.entry.id);
        }
    }
    let is_new_here = |id: &&str| own.iter().chain(&taken.entries).all(|entry| entry.id != *id);
    let written = files.iter().filter_map(|(path, content)| {
        let id =
            id::from_file_name(path.strip_prefix(layout::ENTRIES)?.strip_prefix('/')?).filter(is_new_here)?;
        Some((id, content.as_deref()?))
    });
    let digest = reader.with_files(Source::Landing, &written.collect::<Vec<_>>())?.digest()?;
    files.insert(layout::DIGEST.to_owned(), Some(digest.into_bytes()));

    let skips_deployments = deployments::are_skipped(tip);
    if skips_deployments {
        files.extend(deployments::switches(workspace, tip).await?);
    }

    let is_sha256 = workspace.repo().is_some_and(|repo| repo.uses_sha256());
    let base = match tip.commit {
        Some(parent) => Some(tip.store.root(parent).await?),
        None => None,
    };
    let edits: Vec<_> = files.iter().map(|(path, content)| (path.as_str(), content.as_deref())).collect();
    let mut objects = Vec::new();
    let tree = tip.store.edit(base, &edits, is_sha256, &mut objects).await?;
    let Some(tree) = tree.filter(|tree| Some(*tree) != base) else { return Ok(None) };
    let message = message(
        &entries,
        if taken.entries.is_empty() { changes.subject.as_deref() } else { None },
        &healed,
        tip.config.settings.skip_ci,
    );
    let message = if skips_deployments { [SKIP_PREFIX, &message].concat() } else { message };
    Ok(Some(Built { commit: write(workspace, tip, tree, objects, &message).await?, healed }))
}

fn message(entries: &[&Entry], subject: Option<&str>, healed: &[String], skips_ci: bool) -> String {
    let headline = |entry: &Entry| {
        let packages = if entry.packages.is_empty() { "-".to_owned() } else { entry.packages.join(", ") };
        let kind = if entry.is_redacted() { "redact" } else { entry.kind.as_str() };
        format!("{kind} · {} · {packages}", entry.agent)
    };
    let (subject, mut lines): (String, Vec<String>) = match (subject, entries) {
        (None, [only]) => (headline(only), vec![only.id.clone()]),
        _ => (
            subject.map_or_else(|| counted(entries.len(), "note", "notes"), str::to_owned),
            entries.iter().map(|entry| format!("{} {}", entry.id, headline(entry))).collect(),
        ),
    };
    lines.extend(healed.iter().map(|id| format!("healed: {id}")));
    let paragraphs =
        [format!("board: {subject}"), lines.join("\n"), if skips_ci { "[skip ci]" } else { "" }.to_owned()];
    paragraphs.into_iter().filter(|paragraph| !paragraph.is_empty()).collect::<Vec<_>>().join("\n\n") + "\n"
}

async fn write(
    workspace: &Workspace<'_>,
    tip: &Fetched<'_>,
    tree: Oid,
    mut objects: Vec<Object>,
    message: &str,
) -> Result<Oid> {
    let settings = workspace.git.settings().await?.or(workspace.repo().map(|repo| &repo.settings));
    let identity = |role: &str, part: &str, fallback: &str| {
        let set = |section: &str| settings?.get(&format!("{section}.{part}")).map(str::to_owned);
        let value = workspace
            .host
            .variable(&format!("GIT_{role}_{part}").to_uppercase())
            .or_else(|| set(role))
            .or_else(|| set("user"));
        let value = value.map(|value| value.replace(['<', '>', '\n', '\0'], "").trim().to_owned());
        value.filter(|value| !value.is_empty()).unwrap_or_else(|| fallback.to_owned())
    };
    let people = ["author", "committer"]
        .map(|role| (role, identity(role, "name", FALLBACK_NAME), identity(role, "email", FALLBACK_ADDRESS)));
    let date = format!("{} +0000", workspace.now().unix().max(0));

    if settings.is_some_and(|settings| settings.is_on("commit.gpgsign")) {
        tip.store.write(objects).await?;
        let mut git = tip.store.git().await?;
        git.patience = Patience::new(30_000, 30_000);
        for (role, name, address) in &people {
            for (part, value) in [("name", name), ("email", address), ("date", &format!("@{date}"))] {
                git = git.variable(&format!("GIT_{role}_{part}").to_uppercase(), Some(value));
            }
        }
        let tree = tree.to_string();
        let parent = tip.commit.map(|parent| parent.to_string());
        let arguments: Vec<&str> = ["commit-tree", "-S", &tree]
            .into_iter()
            .chain(parent.iter().flat_map(|parent| ["-p", parent]))
            .collect();
        let signed = git.read_oid(&arguments, message.as_bytes()).await;
        let hint =
            "commit.gpgsign is on: make `git commit -S` work without a prompt, or turn it off in this clone";
        return signed.map_err(|fault| {
            Error::failed(ErrorKind::Signing, format!("cannot sign the commit ({})", fault.detail), hint)
        });
    }

    let parent = tip.commit.map(|parent| format!("parent {parent}\n")).unwrap_or_default();
    let people: String =
        people.iter().map(|(role, name, address)| format!("{role} {name} <{address}> {date}\n")).collect();
    let commit = Object::new(
        ObjectKind::Commit,
        format!("tree {tree}\n{parent}{people}\n{message}").into_bytes(),
        tree.is_sha256(),
    );
    let oid = commit.oid;
    objects.push(commit);
    tip.store.write(objects).await?;
    Ok(oid)
}
