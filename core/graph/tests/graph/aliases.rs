use ncdre_graph::{Aliases, Format, Options};

use crate::{build, documents, merged};

#[test]
fn a_line_merges_its_names_and_names_the_node() {
    let documents =
        documents(&["ORG Facebook", "ORG meta", "PER Meta", "LOC Holland", "LOC Dutch"]);
    let aliases = r#"
        {"name": "Meta Platforms", "type": "ORG", "aliases": ["Facebook", "Meta"]}
        {"name": "Holland"}
        {"name": "Netherlands", "aliases": ["Dutch"]}"#;
    assert_eq!(
        merged(&documents, aliases),
        ["Meta Platforms: ab", "Meta: c", "Holland: d", "Netherlands: e"]
    );
}

#[test]
fn two_lines_stay_apart_and_other_documents_follow_by_context() {
    let outlines =
        ["PER Ada Berg, ORG Corvo", "PER Ada Berg, ORG Tarnwell", "PER Ada Berg, ORG Tarnwell"];
    let mut documents = documents(&outlines);
    for document in &mut documents[..2] {
        document.entities.as_mut().unwrap()[0].id = Some("Q1".to_owned());
    }
    assert_eq!(merged(&documents, ""), ["Ada Berg: abc"]);
    // The second line's index is out of date, so its name decides.
    let aliases = r#"
        {"name": "Ada Berg", "entities": [{"document": "a", "entity": 0}]}
        {"name": "A. Berg", "entities": [{"document": "b", "entity": 1, "name": "Ada Berg"}]}"#;
    assert_eq!(merged(&documents, aliases), ["Ada Berg: a", "A. Berg: bc"]);
}

#[test]
fn the_nodes_of_a_graph_are_an_alias_file_that_gives_the_same_graph() {
    let documents =
        documents(&["PER John Smith/Smith, LOC US; 0 P27 1", "PER John Smith, LOC USA; 0 P27 1"]);
    let written = |aliases| {
        let mut bytes = Vec::new();
        let mut graph = build(&documents, Options { aliases, ..Options::default() });
        graph.write(Format::JsonLines, &mut bytes).unwrap();
        String::from_utf8(bytes).unwrap()
    };
    let first = written(Aliases::default());
    let nodes = Vec::from_iter(first.lines().filter(|line| line.starts_with(r#"{"node""#)));
    assert_eq!(nodes.len(), 3);
    assert_eq!(written(Aliases::parse(&nodes.join("\n")).unwrap()), first);
}

#[test]
fn a_line_that_takes_nothing_is_reported() {
    let lines = "{\"name\": \"Oslo\"}\n{\"name\": \"X\", \"entities\": [{\"document\": \"a\", \"entity\": 9}]}";
    let options = Options { aliases: Aliases::parse(lines).unwrap(), ..Options::default() };
    assert_eq!(build(&documents(&["LOC Oslo"]), options).summary().unused_aliases, ["X"]);
}

#[test]
fn a_bad_line_is_named_with_its_cause() {
    for (line, cause) in [
        ("Meta, Facebook", "write each line as"),
        (r#"{"name": "Meta", "alias": []}"#, "unknown field `alias`"),
        (r#"{"aliases": ["Meta"]}"#, "missing field `name`"),
        (r#"{"name": " "}"#, "the name is empty"),
        (r#"{"name": "Meta", "aliases": ["OSLO"]}"#, r#"an earlier line has the name "OSLO""#),
        (r#"{"name": "Meta", "entities": [{"document": "a"}]}"#, r#"needs "entity" or "name""#),
    ] {
        let error =
            Aliases::parse(&format!("{{\"name\": \"Oslo\"}}\n\n{line}")).unwrap_err().to_string();
        assert!(error.starts_with("line 3: ") && error.contains(cause), "{error}");
    }
}
