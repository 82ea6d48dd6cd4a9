//! The two CSV files that `neo4j-admin database import` reads.

use std::io::{self, Write};

use ncdre_formats::csv::{FORMULA_STARTS, on_one_line};

use super::json;
use crate::error::Result;
use crate::graph::Graph;

pub const NODES: &str = "node:ID,name,type,identifier,value,aliases:string[],entities,:LABEL\n";
pub const RELATIONSHIPS: &str =
    ":START_ID,:END_ID,:TYPE,relation,label,score:float,status,documents:int,sources\n";

pub fn write_nodes(graph: &mut Graph, out: &mut impl Write) -> Result<()> {
    out.write_all(NODES.as_bytes())?;
    for node in graph.nodes() {
        let node = node?;
        // The importer splits an array at each semicolon, and has no escape for one.
        let aliases = Vec::from_iter(node.aliases.iter().map(|alias| alias.replace(';', "；")));
        let class = if node.value.is_some() { "Value" } else { "Entity" };
        let cells = [
            node.node,
            text(&node.name),
            text(&node.kind),
            text(&node.id.unwrap_or_default()),
            text(&node.value.unwrap_or_default()),
            text(&aliases.join(";")),
            quoted(&json(&node.entities)),
            quoted(&format!("{class};{}", symbol(&node.kind))),
        ];
        write_row(&cells, out)?;
    }
    Ok(())
}

pub fn write_relationships(graph: &mut Graph, out: &mut impl Write) -> Result<()> {
    out.write_all(RELATIONSHIPS.as_bytes())?;
    for edge in graph.edges() {
        let edge = edge?;
        let cells = [
            edge.head.clone(),
            edge.tail.clone(),
            symbol(&edge.label.to_uppercase()),
            text(&edge.relation),
            text(&edge.label),
            edge.score.map_or_else(String::new, |score| score.to_string()),
            edge.standing().to_owned(),
            edge.documents().to_string(),
            quoted(&json(&edge.sources)),
        ];
        write_row(&cells, out)?;
    }
    Ok(())
}

fn write_row(cells: &[String], out: &mut impl Write) -> io::Result<()> {
    writeln!(out, "{}", cells.join(","))
}

/// A space keeps a spreadsheet from running a formula. Unlike an apostrophe, the importer can trim it.
fn text(cell: &str) -> String {
    let cell = on_one_line(cell);
    quoted(&if cell.starts_with(FORMULA_STARTS) { format!(" {cell}") } else { cell })
}

/// To the importer, an empty cell is an absent property only if it has no quotes.
fn quoted(cell: &str) -> String {
    if cell.is_empty() { String::new() } else { format!("\"{}\"", cell.replace('"', "\"\"")) }
}

/// A label or a relationship's type, of only letters, digits and underscores.
fn symbol(name: &str) -> String {
    let words = name.split(|it: char| !it.is_alphanumeric()).filter(|word| !word.is_empty());
    let symbol = Vec::from_iter(words).join("_");
    if symbol.starts_with(char::is_alphabetic) { symbol } else { format!("_{symbol}") }
}
