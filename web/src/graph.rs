//! The knowledge graph of many documents, which needs no model.

use ncdre_document::OffsetUnit;
use ncdre_formats::json;
use ncdre_graph::{Aliases, Builder, Format, Options};
use serde::Deserialize;
use wasm_bindgen::prelude::*;

use crate::error::Failure;
use crate::files::File;

/// Merges documents into one graph, as `ncdre graph` does.
#[wasm_bindgen]
pub struct GraphBuilder(Builder);

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
struct GivenOptions {
    aliases: String,
    all_entities: bool,
    all_facts: bool,
    code_points: bool,
}

#[wasm_bindgen]
impl GraphBuilder {
    /// `options` is JSON: `{aliases, allEntities, allFacts, codePoints}`, where `aliases` is the
    /// text of an alias file. With `codePoints`, the sources' offsets count those, as files do.
    #[wasm_bindgen(constructor)]
    pub fn new(options: Option<String>) -> Result<Self, Failure> {
        let GivenOptions { aliases, all_entities, all_facts, code_points } =
            options.as_deref().map(serde_json::from_str).transpose()?.unwrap_or_default();
        let aliases = Aliases::parse(&aliases).map_err(Failure::input)?;
        let unit = if code_points { OffsetUnit::CodePoints } else { OffsetUnit::Utf16 };
        Ok(Self(Builder::new(Options { aliases, all_entities, all_facts, unit })))
    }

    pub fn add(&mut self, document: &str) -> Result<(), Failure> {
        let document = json::read_document(document, OffsetUnit::Utf16).map_err(Failure::input)?;
        self.0.add(&document).map_err(Failure::input)
    }

    /// `[{name, contents}]` for `jsonl`, `graphml`, `neo4j` or `turtle`. A line of `jsonl` is a
    /// `CorpusNode` or a `CorpusEdge`. The builder is of no use afterwards.
    pub fn finish(self, format: &str) -> Result<String, Failure> {
        let unknown = || Failure::input(format!("a graph has no format called {format:?}"));
        let formats = Format::named(format).ok_or_else(unknown)?;
        let mut graph = self.0.finish().map_err(Failure::input)?;
        let mut files = Vec::new();
        for &format in formats {
            let mut bytes = Vec::new();
            graph.write(format, &mut bytes).map_err(Failure::input)?;
            let contents = String::from_utf8(bytes).map_err(Failure::input)?;
            files.push(File { name: format.file_name().to_owned(), contents });
        }
        Ok(serde_json::to_string(&files)?)
    }
}
