//! Hover and go-to-definition on an entry's id.

use std::ops::Range;

use agent_board_core::{Entry, Kind, id, layout};
use agent_board_host::disk::Keep;
use agent_board_host::state::Cache;
use agent_board_host::{Error, Result};
use agent_board_index::Reader;
use serde_json::{Value, json};

use super::completion::word_at;
use super::document::Document;
use super::{position, uri};
use crate::context::Context;

/// A copy is only there to be opened at once.
const COPY_KEPT_MS: i64 = 60 * 60 * 1000;

fn id_at(text: &str, cursor: usize) -> Option<Range<usize>> {
    Some(word_at(text, cursor, "-")).filter(|bytes| id::parse(&text[bytes.clone()]).is_some())
}

pub async fn hover(context: &Context<'_>, document: &Document, cursor: usize) -> Result<Value> {
    let Some(bytes) = id_at(&document.text, cursor) else { return Ok(Value::Null) };
    let describe = |reader: &Reader| {
        let Some(stored) = reader.get(&document.text[bytes.clone()])? else { return Ok(None) };
        let Entry { id, ts, agent, kind, packages, body, .. } = stored.entry;
        let standing = match kind {
            Kind::Blocker
                if reader
                    .open_blockers(&Default::default(), usize::MAX)?
                    .0
                    .iter()
                    .any(|open| open.id() == id) =>
            {
                "open "
            }
            Kind::Blocker => "closed ",
            _ => "",
        };
        let about = if packages.is_empty() { String::new() } else { format!(" on {}", packages.join(", ")) };
        Ok(Some(format!("{standing}{kind} by {agent}{about}, {ts}\n\n{body}")))
    };
    // Plain text, so that a stranger's note cannot put a link or an image in the editor.
    let shown = |text| json!({ "contents": { "kind": "plaintext", "value": text }, "range": position::range(&document.text, bytes.clone()) });
    Ok(document.ask(context, describe).await?.flatten().map_or(Value::Null, shown))
}

pub async fn definition(context: &Context<'_>, document: &Document, cursor: usize) -> Result<Value> {
    let Some((bytes, home)) = id_at(&document.text, cursor).zip(document.home(context).await) else {
        return Ok(Value::Null);
    };
    let id = &document.text[bytes];
    let own_path = layout::entry_path(id);
    let path = if home.checkout().file(&own_path).is_some_and(|file| file.is_ok()) {
        document.sibling(&own_path)
    } else {
        let Some(stored) = document.ask(context, |reader| reader.get(id)).await?.flatten() else {
            return Ok(Value::Null);
        };
        copy_out(&home, &stored.entry)?
    };
    Ok(json!({ "uri": uri::from_path(&path), "range": position::range("", 0..0) }))
}

/// A note that is on the remote, in the queue or in the archive has no file for the editor to open.
fn copy_out(context: &Context, entry: &Entry) -> Result<String> {
    let folder = context.state().cache(Cache::OpenedNotes);
    context.host.prune(&folder, COPY_KEPT_MS);
    let path = format!("{folder}/{}", entry.file_name());
    let written = context.host.replace(&path, entry.render().as_bytes(), Keep::Disposable);
    written.map_err(|error| Error::io("write", &path, &error))?;
    Ok(path)
}
