//! YAML as a tree that knows where each value stands. Scalars stay text, so `card: 007` keeps its zeros.

use std::ops::Range;

use saphyr_parser::{Event, Marker, Parser, ScalarStyle, Span, StrInput};

use crate::cards::names::joined;
use crate::text;

/// Aliases can multiply a small file, and nesting costs stack.
const MOST_NODES: usize = 5000;
const MOST_BYTES: usize = 1 << 16;
const MOST_DEPTH: usize = 8;

#[derive(Debug, Clone)]
pub(crate) struct Node {
    pub value: Value,
    pub bytes: Range<usize>,
}

#[derive(Debug, Clone)]
pub(crate) enum Value {
    Null,
    Text(String),
    List(Vec<Node>),
    Map(Vec<(Node, Node)>),
}

pub(crate) type Failure = (Range<usize>, String);

/// Reads `text[bytes]`. Positions are those of the whole text.
pub(crate) fn parse(text: &str, bytes: Range<usize>) -> Result<Node, Failure> {
    let start = bytes.start;
    if bytes.len() > MOST_BYTES {
        return Err((start..start, "the keys take more than 64 KiB".to_owned()));
    }
    let mut reader = Reader {
        events: Parser::new_from_str(&text[bytes.clone()]),
        lines: text::lines_at(&text[..bytes.end], start).collect(),
        anchors: Vec::new(),
        nodes: 0,
    };
    let root = reader.node(0)?.unwrap_or(Node { value: Value::Null, bytes: start..start });
    match reader.node(0)? {
        Some(extra) => Err((extra.bytes, "there is more than one YAML document".to_owned())),
        None => Ok(root),
    }
}

struct Reader<'a> {
    events: Parser<'a, StrInput<'a>>,
    lines: Vec<(usize, &'a str)>,
    /// Each anchor's id, its node, and how many nodes that holds.
    anchors: Vec<(usize, Node, usize)>,
    nodes: usize,
}

impl<'a> Reader<'a> {
    fn offset(&self, marker: &Marker) -> usize {
        let line = self.lines.get(marker.line().saturating_sub(1)).or(self.lines.last());
        line.map_or(0, |(at, line)| at + line.char_indices().nth(marker.col()).map_or(line.len(), |(i, _)| i))
    }

    fn event(&mut self) -> Result<Option<(Event<'a>, Span)>, Failure> {
        self.events.next().transpose().map_err(|error| {
            let at = self.offset(error.marker());
            let advice = "a value with `: ` or ` #` in it, or that starts with * @ # or `, needs quotes";
            (at..at, format!("this is not YAML: {} ({advice})", text::defuse(error.info())))
        })
    }

    /// `None` at the end of the list, map or stream that is being read.
    fn node(&mut self, depth: usize) -> Result<Option<Node>, Failure> {
        let (event, span) = loop {
            match self.event()? {
                Some((Event::StreamStart | Event::DocumentStart(_) | Event::DocumentEnd, _)) => {}
                Some(event) => break event,
                None => return Ok(None),
            }
        };
        let bytes = self.offset(&span.start)..self.offset(&span.end);
        let nodes_before = self.nodes;
        self.nodes += 1;
        if depth > MOST_DEPTH || self.nodes > MOST_NODES {
            return Err((bytes, "there are too many values, or they are nested too deeply".to_owned()));
        }
        let (value, anchor) = match event {
            Event::Scalar(text, style, anchor, _) => {
                let is_null = style == ScalarStyle::Plain && matches!(&*text, "~" | "null" | "Null" | "NULL");
                let is_null = is_null || text.trim().is_empty();
                (if is_null { Value::Null } else { Value::Text(text.trim().to_owned()) }, anchor)
            }
            Event::SequenceStart(anchor, _) => (Value::List(self.children(depth)?), anchor),
            Event::MappingStart(anchor, _) => {
                let mut children = self.children(depth)?.into_iter();
                (Value::Map(std::iter::from_fn(|| children.next().zip(children.next())).collect()), anchor)
            }
            Event::Alias(id) => {
                let anchored = self.anchors.iter().find(|(anchor, ..)| *anchor == id);
                let (_, node, size) = anchored.ok_or((bytes.clone(), "a value holds itself".to_owned()))?;
                self.nodes += size;
                (node.value.clone(), 0)
            }
            _ => return Ok(None),
        };
        let node = Node { value, bytes };
        if anchor > 0 {
            self.anchors.push((anchor, node.clone(), self.nodes - nodes_before));
        }
        Ok(Some(node))
    }

    fn children(&mut self, depth: usize) -> Result<Vec<Node>, Failure> {
        std::iter::from_fn(|| self.node(depth + 1).transpose()).collect()
    }
}

/// One line of text as a YAML value, whatever is in it.
pub(super) fn quoted(text: &str) -> String {
    format!("'{}'", text.replace('\'', "''"))
}

pub(super) fn quoted_list(items: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    format!("[{}]", joined(items.into_iter().map(|item| quoted(item.as_ref())), ", "))
}
