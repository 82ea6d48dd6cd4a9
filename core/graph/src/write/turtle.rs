//! RDF in Turtle. Each fact is a triple, and an `rdf:Statement` that has its score and sources.

use std::collections::HashSet;
use std::io::Write;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use super::json;
use crate::error::Result;
use crate::graph::Graph;
use crate::records::{Node, Source};
use crate::values::Value;

/// The nodes' IRIs are relative to the file's own, so that two graphs can be loaded side by side.
pub const OPENING: &str = "\
@prefix : <#> .
@prefix ncdre: <urn:ncdre:> .
@prefix owl: <http://www.w3.org/2002/07/owl#> .
@prefix rdf: <http://www.w3.org/1999/02/22-rdf-syntax-ns#> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
@prefix skos: <http://www.w3.org/2004/02/skos/core#> .
@prefix wd: <http://www.wikidata.org/entity/> .
@prefix wdt: <http://www.wikidata.org/prop/direct/> .
@prefix xsd: <http://www.w3.org/2001/XMLSchema#> .
";

const ENCODED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'_').remove(b'-');

pub fn write(graph: &mut Graph, out: &mut impl Write) -> Result<()> {
    out.write_all(OPENING.as_bytes())?;
    for node in graph.nodes() {
        let node = node?;
        if node.value.is_none() {
            writeln!(out, "\n{} .", description(&node))?;
        }
    }
    let mut labelled = HashSet::new();
    for found in graph.edges_with_values() {
        let (edge, value) = found?;
        let property = match is_numbered(&edge.relation, 'P') {
            true => format!("wdt:{}", edge.relation),
            false => iri("relation", &edge.relation),
        };
        if labelled.insert(edge.relation.clone()) {
            writeln!(out, "\n{property} rdfs:label {} .", literal(&edge.label))?;
        }
        let head = &edge.head;
        let tail = value.map_or_else(|| format!(":{}", edge.tail), |value| typed(&value));
        writeln!(out, "\n:{head} {property} {tail} .")?;
        write!(out, "[] a rdf:Statement ; rdf:subject :{head} ; rdf:predicate {property} ; ")?;
        write!(out, "rdf:object {tail} ;\n  ncdre:status \"{}\"", edge.standing())?;
        if let Some(score) = edge.score {
            write!(out, " ; ncdre:score {score:e}")?;
        }
        for source in &edge.sources {
            write!(out, " ;\n  ncdre:source [ {} ]", citation(source))?;
        }
        writeln!(out, " .")?;
    }
    Ok(())
}

fn description(Node { node, name, kind, id, aliases, .. }: &Node) -> String {
    let mut parts = vec![format!(":{node} a {}", iri("type", kind))];
    parts.push(format!("rdfs:label {}", literal(name)));
    parts.extend(aliases.iter().map(|alias| format!("skos:altLabel {}", literal(alias))));
    parts.extend(id.iter().map(|id| format!("ncdre:identifier {}", literal(id))));
    parts.extend(
        id.iter().filter(|id| is_numbered(id, 'Q')).map(|id| format!("owl:sameAs wd:{id}")),
    );
    parts.join(" ;\n  ")
}

fn citation(Source { document, start, end, text, metadata, .. }: &Source) -> String {
    let (document, text) = (literal(document), literal(text));
    let metadata = metadata.as_ref().map(|it| format!(" ; ncdre:metadata {}", literal(it.get())));
    let metadata = metadata.unwrap_or_default();
    format!(
        "ncdre:document {document} ; ncdre:start {start} ; ncdre:end {end} ; ncdre:text {text}{metadata}"
    )
}

fn typed(value: &Value) -> String {
    let datatype = value.datatype().map(|name| format!("^^xsd:{name}"));
    literal(&value.canonical) + &datatype.unwrap_or_default()
}

/// Whether `id` is one of Wikidata's, such as P19 or Q64.
fn is_numbered(id: &str, letter: char) -> bool {
    let digits = id.strip_prefix(letter).filter(|digits| !digits.is_empty());
    digits.is_some_and(|digits| digits.bytes().all(|byte| byte.is_ascii_digit()))
}

fn iri(class: &str, name: &str) -> String {
    format!("<urn:ncdre:{class}:{}>", utf8_percent_encode(name, ENCODED))
}

/// Every escape that JSON's writer uses means the same in Turtle.
fn literal(text: &str) -> String {
    json(&text)
}
