//! `card amend ID`: contracts in the user's editor.

use agent_board_core::cards::Card;
use agent_board_core::text::shell_word;
use agent_board_host::children::{Ended, Launch};
use agent_board_host::{Access, Error, ErrorKind, Result, Stream, paths};
use agent_board_index::Reader;
use agent_board_ops::cards::{Draft, named_contracts};
use agent_board_sync::Freshness;

use crate::context::Context;
use crate::harness::Profile;

/// Opens a copy of each card's contract, and gives the copies as they were saved. They stay until [`discard`].
pub async fn edit(context: &Context<'_>, ids: &[String]) -> Result<Vec<Draft>> {
    let host = context.host;
    let folder =
        paths::join(&host.environment.temp_folder(), &format!("agent-board-{:08x}", host.clock.random()));
    let copy = async |reader: &Reader| {
        let cards = reader.cards().await?;
        let draft = |(card, content): (&Card, Vec<u8>)| Draft {
            name: paths::join(&folder, &format!("{}.md", card.id())),
            content,
            copied_from: Some((card.id().to_owned(), card.contract_hash.clone())),
        };
        Ok(named_contracts(reader, cards, ids).await?.into_iter().map(draft).collect())
    };
    let mut drafts: Vec<Draft> = context.read(Freshness::Fetch, copy).await?;
    drafts.sort_by(|a, b| a.name.cmp(&b.name));
    let editor = choose_editor(context, &ids[0])?;

    host.files.make_folders(&folder, Access::Owner).map_err(|error| Error::io("make", &folder, &error))?;
    for Draft { name, content, .. } in &drafts {
        host.files
            .write_new(name, content, Access::Owner)
            .map_err(|error| Error::io("write", name, &error))?;
    }
    run(context, &editor, &drafts).await?;
    for Draft { name, content, .. } in &mut drafts {
        *content = host.read_input_file(name).map_err(|error| Error::io("read", name, &error))?;
    }
    Ok(drafts)
}

/// Removes the copies once they have landed.
pub fn discard(context: &Context, drafts: &[Draft]) {
    if let Some(folder) = folder_of(drafts) {
        context.host.remove_tree(folder);
    }
}

/// An error, with where the edited copies are kept.
pub fn with_copies(error: Error, drafts: &[Draft]) -> Error {
    let Some(folder) = folder_of(drafts) else { return error };
    let again = format!("`agent-board card amend {}`", shell_word(folder));
    Error { hint: format!("{}; your edit is kept, and {again} lands it", error.hint), ..error }
}

fn folder_of(drafts: &[Draft]) -> Option<&str> {
    paths::parent(&drafts.iter().find(|draft| draft.copied_from.is_some())?.name)
}

/// An agent's session gets no editor: nobody could close it, and a harness would not have been asked about that program.
fn choose_editor(context: &Context, id: &str) -> Result<String> {
    let host = context.host;
    let chosen =
        ["VISUAL", "EDITOR"].iter().filter_map(|name| host.variable(name)).find(|line| !line.is_empty());
    let has_terminal = host.terminal.is_interactive(Stream::Input);
    let usual = if host.is_windows() { "notepad" } else { "vi" };
    let is_for_agent = host.project.is_some() || !Profile::around(host).is_empty();
    match chosen.or(has_terminal.then(|| usual.to_owned())) {
        Some(editor) if !is_for_agent => Ok(editor),
        _ => Err(Error::usage(
            "no option says what to change, and no editor can be opened here",
            format!(
                "give an option such as --priority, or edit what `agent-board card show {id} --contract` prints and pass it to `card amend -`"
            ),
        )),
    }
}

/// As for git, the editor is a shell line, such as `code --wait`.
async fn run(context: &Context<'_>, editor: &str, drafts: &[Draft]) -> Result {
    let host = context.host;
    let names = drafts.iter().map(|draft| draft.name.clone());
    let line = if host.is_windows() { editor.to_owned() } else { format!("{editor} \"$@\"") };
    let mut shell = host.shell(&line, &context.folder, 0);
    // `sh -c` takes its first further argument as its own name.
    shell.arguments.extend((!host.is_windows()).then(|| "editor".to_owned()).into_iter().chain(names));
    let not_started = |error| Error::io("run", editor, &error);
    let launch = Launch {
        program: host.program(&shell.program).map_err(not_started)?,
        arguments: shell.arguments,
        folder: shell.folder,
        variables: Vec::new(),
        forwarded: Vec::new(),
        ignored: vec!["SIGINT", "SIGQUIT"],
    };
    let children = host.children()?;
    children.launch(&launch).await.map_err(not_started)?;
    let ended = loop {
        if let Some(ended) = children.wait(i32::MAX).await {
            break ended;
        }
    };
    children.release_signals();
    if ended == Ended::Status(0) {
        return Ok(());
    }
    let failure = Error::failed(
        ErrorKind::Io,
        "the editor failed, so no card was changed",
        "check $VISUAL and $EDITOR",
    );
    Err(with_copies(failure, drafts))
}
