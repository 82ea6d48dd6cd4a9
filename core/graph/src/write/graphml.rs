//! GraphML, in which a list is a string of JSON.

use std::io::Write;

use ncdre_formats::graphml::data;

use super::json;
use crate::error::Result;
use crate::graph::Graph;

/// Gephi and yEd show the attribute `label`.
pub const OPENING: &str = r#"<?xml version="1.0" encoding="UTF-8"?>
<graphml xmlns="http://graphml.graphdrawing.org/xmlns">
<key id="name" for="node" attr.name="label" attr.type="string"/>
<key id="type" for="node" attr.name="type" attr.type="string"/>
<key id="identifier" for="node" attr.name="identifier" attr.type="string"/>
<key id="value" for="node" attr.name="value" attr.type="string"/>
<key id="aliases" for="node" attr.name="aliases" attr.type="string"/>
<key id="entities" for="node" attr.name="entities" attr.type="string"/>
<key id="label" for="edge" attr.name="label" attr.type="string"/>
<key id="relation" for="edge" attr.name="relation" attr.type="string"/>
<key id="score" for="edge" attr.name="score" attr.type="double"/>
<key id="status" for="edge" attr.name="status" attr.type="string"/>
<key id="documents" for="edge" attr.name="documents" attr.type="int"/>
<key id="sources" for="edge" attr.name="sources" attr.type="string"/>
<graph edgedefault="directed">
"#;

pub fn write(graph: &mut Graph, out: &mut impl Write) -> Result<()> {
    out.write_all(OPENING.as_bytes())?;
    for node in graph.nodes() {
        let node = node?;
        let data = data(&[
            ("name", &node.name),
            ("type", &node.kind),
            ("identifier", node.id.as_deref().unwrap_or_default()),
            ("value", node.value.as_deref().unwrap_or_default()),
            ("aliases", &json(&node.aliases)),
            ("entities", &json(&node.entities)),
        ]);
        writeln!(out, r#"<node id="{}">{data}</node>"#, node.node)?;
    }
    for (edge, number) in graph.edges().zip(1_u64..) {
        let edge = edge?;
        let data = data(&[
            ("label", &edge.label),
            ("relation", &edge.relation),
            ("score", &edge.score.map_or_else(String::new, |score| score.to_string())),
            ("status", edge.standing()),
            ("documents", &edge.documents().to_string()),
            ("sources", &json(&edge.sources)),
        ]);
        let (head, tail) = (edge.head, edge.tail);
        writeln!(out, r#"<edge id="e{number}" source="{head}" target="{tail}">{data}</edge>"#)?;
    }
    Ok(out.write_all(b"</graph>\n</graphml>\n")?)
}
