//! One graph: a node for each entity of each document, and an edge for each fact.

use crate::markup::escape;
use ncdre_document::Document;

/// Each attribute's id, what it is for, its name and its type. Gephi and yEd show `label`.
const KEYS: [[&str; 4]; 9] = [
    ["name", "node", "label", "string"],
    ["type", "node", "type", "string"],
    ["identifier", "node", "identifier", "string"],
    ["document", "node", "document", "string"],
    ["label", "edge", "label", "string"],
    ["relation", "edge", "relation", "string"],
    ["score", "edge", "score", "double"],
    ["status", "edge", "status", "string"],
    ["evidence", "edge", "evidence", "string"],
];

pub(crate) fn opening() -> String {
    let keys = KEYS.map(|[id, owner, name, kind]| {
        format!("<key id=\"{id}\" for=\"{owner}\" attr.name=\"{name}\" attr.type=\"{kind}\"/>\n")
    });
    format!(
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n\
         <graphml xmlns=\"http://graphml.graphdrawing.org/xmlns\">\n{}<graph edgedefault=\"directed\">\n",
        keys.concat()
    )
}

/// `number` keeps its ids apart from those of other documents.
pub(crate) fn write(document: &Document, number: usize) -> String {
    let mut xml = String::new();
    for (index, entity) in document.entities().iter().enumerate() {
        let data = data(&[
            ("name", &entity.name),
            ("type", &entity.kind),
            ("identifier", entity.id.as_deref().unwrap_or_default()),
            ("document", &document.id),
        ]);
        xml += &format!("<node id=\"d{number}e{index}\">{data}</node>\n");
    }
    for (index, fact) in document.standing_facts().enumerate() {
        let data = data(&[
            ("label", &fact.relation.label),
            ("relation", &fact.relation.id),
            ("score", &fact.score.map_or_else(String::new, |score| score.to_string())),
            ("status", fact.standing()),
            ("evidence", &document.evidence_text(fact)),
        ]);
        let ends = format!("source=\"d{number}e{}\" target=\"d{number}e{}\"", fact.head, fact.tail);
        xml += &format!("<edge id=\"d{number}f{index}\" {ends}>{data}</edge>\n");
    }
    xml
}

/// A `data` element for each key whose value is not empty.
pub fn data(values: &[(&str, &str)]) -> String {
    let given = values.iter().filter(|(_, value)| !value.is_empty());
    given.map(|(key, value)| format!("<data key=\"{key}\">{}</data>", escape(value))).collect()
}
