use ncdre_document::Relation;
use ncdre_graph::{Format, Options};

use crate::{build, documents};

const ODD: &str = "=1;\"<b>\\ .\n\u{1}";

/// A graph in which a name, a type, a relation and a document's id are all odd text.
fn written(format: Format) -> String {
    let mut documents = documents(&["PER Ada Berg, ORG x, TIME May 1931; 0 x 1; 0 P569 2"]);
    documents[0].id = ODD.to_owned();
    documents[0].facts[0].relation = Relation::named(ODD);
    let odd = &mut documents[0].entities.as_mut().unwrap()[1];
    (odd.name, odd.kind, odd.id) = (ODD.to_owned(), ODD.to_owned(), Some("Q42".to_owned()));
    let mut bytes = Vec::new();
    build(&documents, Options::default()).write(format, &mut bytes).unwrap();
    let text = String::from_utf8(bytes).unwrap();
    assert!(Format::is_start_of_graph(&text) && !text.contains('\u{1}'), "{text}");
    text
}

#[test]
fn json_lines_keep_text_as_it_is() {
    let text = written(Format::JsonLines);
    let lines: Vec<serde_json::Value> =
        text.lines().map(|it| serde_json::from_str(it).unwrap()).collect();
    assert_eq!(lines.len(), 5);
    for text in [&lines[1]["name"], &lines[3]["relation"], &lines[3]["sources"][0]["document"]] {
        assert_eq!(text, ODD);
    }
}

#[test]
fn graphml_escapes_text() {
    let text = written(Format::Graphml);
    assert!(
        !text.contains("<b>") && text.contains(r#"<data key="name">=1;&quot;&lt;b&gt;"#),
        "{text}"
    );
    assert!(text.contains(r#"<edge id="e2" source="n1" target="n3">"#), "{text}");
}

#[test]
fn neo4j_s_rows_are_one_line_each_and_hold_no_formula() {
    let rows = |format| {
        let text = written(format);
        let rows = csv::Reader::from_reader(text.as_bytes()).into_records();
        let rows = Vec::from_iter(rows.map(Result::unwrap));
        assert_eq!(rows.len() + 1, text.lines().count());
        assert!(rows.iter().flatten().all(|cell| !cell.starts_with('=')));
        rows
    };
    let [nodes, relationships] = [Format::Neo4jNodes, Format::Neo4jRelationships].map(rows);
    assert_eq!([&nodes[1][1], &nodes[1][7]], [" =1;\"<b>\\ . \u{fffd}", "Entity;_1_b"]);
    assert_eq!([&nodes[2][4], &nodes[2][7]], ["1931-05", "Value;TIME"]);
    assert_eq!([&relationships[0][2], &relationships[1][2]], ["_1_B", "DATE_OF_BIRTH"]);
}

#[test]
fn turtle_has_wikidata_s_properties_and_typed_values() {
    let text = written(Format::Turtle);
    for triple in [
        r#":n1 wdt:P569 "1931-05"^^xsd:gYearMonth ."#,
        ":n1 <urn:ncdre:relation:%3D1%3B%22%3Cb%3E%5C%20%2E%0A%01> :n2 .",
        r#"rdfs:label "=1;\"<b>\\ .\n\u0001""#,
        "owl:sameAs wd:Q42",
    ] {
        assert!(text.contains(triple), "{triple} is not in {text}");
    }
}
