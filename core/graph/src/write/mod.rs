//! The files that a graph is written as.

mod graphml;
mod neo4j;
mod turtle;

use std::io::{self, BufWriter, Write};

use serde::Serialize;

use crate::error::Result;
use crate::graph::Graph;

/// A kind of file. `docs/graph.md` says what each holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// A line for each [`Node`](crate::Node), and then one for each [`Edge`](crate::Edge).
    JsonLines,
    /// For networkx, Gephi and yEd.
    Graphml,
    /// The first of the two CSV files for Neo4j's importer.
    Neo4jNodes,
    /// The second of them.
    Neo4jRelationships,
    /// RDF, with Wikidata's properties.
    Turtle,
}

impl Format {
    /// The files of `jsonl`, `graphml`, `turtle` or `neo4j`. The last has two, and the others one.
    pub fn named(name: &str) -> Option<&'static [Self]> {
        Some(match name {
            "jsonl" | "json" | "ndjson" => &[Self::JsonLines],
            "graphml" => &[Self::Graphml],
            "turtle" | "ttl" => &[Self::Turtle],
            "neo4j" => &[Self::Neo4jNodes, Self::Neo4jRelationships],
            _ => return None,
        })
    }

    /// The usual name of such a file.
    pub fn file_name(self) -> &'static str {
        match self {
            Self::JsonLines => "graph.jsonl",
            Self::Graphml => "graph.graphml",
            Self::Neo4jNodes => "nodes.csv",
            Self::Neo4jRelationships => "relationships.csv",
            Self::Turtle => "graph.ttl",
        }
    }

    /// Whether a file that starts with `start` is a graph that was written in any of the formats.
    pub fn is_start_of_graph(start: &str) -> bool {
        let openings = [graphml::OPENING, turtle::OPENING, neo4j::NODES, neo4j::RELATIONSHIPS];
        start.starts_with(r#"{"node":"n1","name":"#)
            || openings.iter().any(|it| start.starts_with(it))
    }
}

impl Graph {
    /// Writes one file, in UTF-8. The output needs no buffer of its own.
    pub fn write(&mut self, format: Format, output: &mut dyn Write) -> Result<()> {
        let out = &mut BufWriter::with_capacity(64 << 10, output);
        match format {
            Format::JsonLines => {
                self.nodes().try_for_each(|node| write_line(&node?, out))?;
                self.edges().try_for_each(|edge| write_line(&edge?, out))?;
            }
            Format::Graphml => graphml::write(self, out)?,
            Format::Neo4jNodes => neo4j::write_nodes(self, out)?,
            Format::Neo4jRelationships => neo4j::write_relationships(self, out)?,
            Format::Turtle => turtle::write(self, out)?,
        }
        Ok(out.flush()?)
    }
}

fn write_line(record: &impl Serialize, out: &mut impl Write) -> Result<()> {
    serde_json::to_writer(&mut *out, record).map_err(io::Error::from)?;
    Ok(out.write_all(b"\n")?)
}

/// For a list in a format that has only strings and numbers.
fn json(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("plain structs always serialise")
}
