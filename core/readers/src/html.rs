//! Parses HTML within the limits, through `html5ever`.

use std::cell::Cell;

use dom_query::{Document, NodeId};
use html5ever::tendril::TendrilSink;
use html5ever::tree_builder::{Tracer, TreeBuilderOpts};
use html5ever::{ParseOpts, parse_document};
use ncdre_formats::ReadError;

use crate::guard::{too_deep, too_large};

pub const MAX_BYTES: usize = 32 << 20;
/// Browsers stop nesting at this depth too.
const MAX_DEPTH: usize = 512;
const MAX_NODES: usize = 200_000;
/// The limits are checked after each chunk, since the parser's time grows with the square of the depth.
const CHUNK_BYTES: usize = 512;

/// Counts the elements that the parser holds open.
struct Depth(Cell<usize>);

impl Tracer for Depth {
    type Handle = NodeId;

    fn trace_handle(&self, _: &NodeId) {
        self.0.update(|depth| depth + 1);
    }
}

pub fn parse(html: &str) -> Result<Document, ReadError> {
    if html.len() > MAX_BYTES {
        return Err(too_large("its HTML", MAX_BYTES));
    }
    let tree_builder = TreeBuilderOpts { scripting_enabled: false, ..Default::default() };
    let mut parser =
        parse_document(Document::default(), ParseOpts { tree_builder, ..Default::default() });
    // A tag may reopen every open element. The nodes are counted when there could be too many.
    let (mut rest, mut most_new_nodes) = (html, 0);
    while !rest.is_empty() {
        let chunk;
        (chunk, rest) = rest.split_at(rest.floor_char_boundary(CHUNK_BYTES));
        parser.process(chunk.into());
        let (builder, depth) = (&parser.tokenizer.sink, Depth(Cell::new(0)));
        builder.trace_handles(&depth);
        if depth.0.get() > MAX_DEPTH {
            return Err(too_deep(MAX_DEPTH));
        }
        most_new_nodes += chunk.matches('<').count() * depth.0.get();
        if most_new_nodes > MAX_NODES || rest.is_empty() {
            most_new_nodes = 0;
            if builder.sink.root().descendants_it().nth(MAX_NODES).is_some() {
                return Err(format!("its HTML is over the limit of {MAX_NODES} nodes").into());
            }
        }
    }
    Ok(parser.finish())
}

/// All the words that a browser would show, with a blank line between paragraphs.
pub fn plain_text(html: &str) -> Result<String, ReadError> {
    let document = parse(html)?;
    document.select("head, script, style, template").remove();
    Ok(document.formatted_text().into())
}
