//! `ncdre graph`. The rules for merging are tested in its crate.

use serde_json::{Value, json};

use crate::support::*;

/// A line in which someone was born in a place, as `extract` would write it.
fn born(id: &str, person: &str, place: &str) -> String {
    let (text, start) = (format!("{person} was born in {place}."), person.chars().count() + 13);
    let mention =
        |start, name: &str| json!([{"start": start, "end": start + name.chars().count()}]);
    let entities = json!([
        {"type": "PER", "mentions": mention(0, person)},
        {"type": "LOC", "mentions": mention(start, place)},
    ]);
    let fact =
        json!({"head": 0, "tail": 1, "relation": "P19", "status": "predicted", "score": 0.75});
    format!(
        "{}\n",
        json!({"id": id, "text": text, "entities": entities, "relations": [fact], "url": "u"})
    )
}

fn corpus() -> Folder {
    let folder = Folder::new();
    folder.write("in.jsonl", born("a", "Åsa Berg", "the U.S.") + &born("b", "Åsa Berg", "America"));
    folder
}

fn names(lines: &[Value]) -> Vec<&str> {
    lines.iter().filter_map(|line| line["name"].as_str()).collect()
}

#[test]
fn documents_with_facts_are_merged_with_no_model() {
    let folder = corpus();
    // The model found nothing here, and is not asked again.
    let entities = json!([{"type": "LOC", "mentions": [{"start": 21, "end": 25}]}]);
    folder.write(
        "none.jsonl",
        json!({"text": BORN, "entities": entities, "relations": []}).to_string(),
    );
    let arguments = ["graph", "in.jsonl", "none.jsonl", "--model", "missing.ncdre"];
    let lines = folder.ncdre(&arguments).json();
    assert_eq!(names(&lines), ["Åsa Berg", "United States"]);
    let source = |id, end, text| json!({"document": id, "start": 0, "end": end, "text": text, "fact": 0, "metadata": {"url": "u"}});
    let sources = [
        source("a", 30, "Åsa Berg was born in the U.S.."),
        source("b", 29, "Åsa Berg was born in America."),
    ];
    let edge = json!({
        "head": "n1", "relation": "P19", "label": "place of birth", "tail": "n2", "score": 0.75,
        "status": "predicted", "sources": sources,
    });
    assert_eq!(lines[2..], [edge]);
    let all = folder.ncdre(&[&arguments[..], &["--all-entities"]].concat()).json();
    assert_eq!(names(&all), ["Åsa Berg", "United States", "Oslo"]);
}

#[test]
fn raw_text_gives_the_graph_of_its_extraction_and_keeps_its_place() {
    let folder = Folder::new();
    folder
        .write("a.txt", BORN)
        .write("b.jsonl", born("b", "Ada Berg", "Oslo"))
        .write("c.txt", BORN);
    let lines = folder.ncdre(&["graph", "a.txt", "b.jsonl", "c.txt", "--backend", "cpu"]).json();
    let edge = lines.iter().find(|line| line["relation"] == "P19").unwrap();
    let sources = Vec::from_iter(items(&edge["sources"]).iter().map(|it| it["document"].clone()));
    assert_eq!(sources, ["a.txt", "b", "c.txt"]);
    folder.ncdre(&["extract", "a.txt", "--backend", "cpu", "-o", "facts.jsonl"]).succeeded();
    let [direct, staged] = ["a.txt", "facts.jsonl"]
        .map(|input| folder.ncdre(&["graph", input, "--backend", "cpu"]).json());
    assert_eq!(direct, staged);
}

#[test]
fn each_format_replaces_an_earlier_graph_and_nothing_else() {
    let folder = corpus();
    for (options, file, part) in [
        (&["-o", "g.jsonl"][..], "g.jsonl", r#""tail":"n2""#),
        (&["-o", "g.graphml"], "g.graphml", r#"source="n1" target="n2""#),
        (&["-o", "g.ttl"], "g.ttl", ":n1 wdt:P19 :n2 ."),
        (&["-o", "db", "--format", "neo4j"], "db/relationships.csv", "n1,n2,PLACE_OF_BIRTH"),
    ] {
        let arguments = [&["graph", "in.jsonl"], options].concat();
        for _ in 0..2 {
            assert_eq!(folder.ncdre(&arguments).succeeded(), "");
        }
        assert!(String::from_utf8(folder.read(file)).unwrap().contains(part), "{file}");
        assert!(!folder.path(&format!("{file}.partial")).exists());
    }
    folder.write("notes.txt", BORN).write("aliases.jsonl", r#"{"name": "Oslo"}"#);
    for (options, message) in [
        (&["-o", "in.jsonl", "--force"][..], "it is also an input"),
        (&["-o", "notes.txt"], "it may hold a source text"),
        (&["-o", "aliases.jsonl", "--aliases", "aliases.jsonl", "--force"], "it is the alias file"),
        (&["-o", "g.csv"], "give --format"),
        (&["--format", "neo4j"], "name a folder"),
    ] {
        folder.ncdre(&[&["graph", "in.jsonl"], options].concat()).failed_with(message);
    }
    let earlier = folder.read("g.jsonl");
    folder
        .write("empty.jsonl", "")
        .ncdre(&["graph", "empty.jsonl", "-o", "g.jsonl"])
        .failed_with("left as it was");
    assert_eq!((folder.read("g.jsonl"), folder.read("notes.txt")), (earlier, BORN.into()));
}

#[test]
fn the_alias_file_overrules_and_its_faults_are_named() {
    let folder = corpus();
    let aliases = r#"{"name": "Åsa (a)", "entities": [{"document": "a", "entity": 0}]}
        {"name": "Åsa (b)", "entities": [{"document": "b", "name": "Åsa Berg"}]}
        {"name": "Nobody"}"#;
    let arguments = ["graph", "in.jsonl", "--aliases", "aliases.jsonl"];
    let ran = folder.write("aliases.jsonl", aliases).ncdre(&arguments);
    assert_eq!(names(&ran.json()), ["Åsa (a)", "United States", "Åsa (b)"]);
    assert!(ran.stderr.contains(r#"took no entity, such as "Nobody""#), "{}", ran.stderr);
    folder
        .write("aliases.jsonl", "\nMeta = Facebook")
        .ncdre(&arguments)
        .failed_with("aliases.jsonl: line 2: ");
}

#[test]
fn a_bad_document_costs_only_itself() {
    let input = born("a", "Ada Berg", "Oslo") + "{\"text\": 7}\n" + &born("b", "Jon Holm", "Oslo");
    let folder = Folder::new();
    let ran = run(&mut folder.command("ncdre", &["graph"]), &input);
    ran.failed_with("stdin: line 2: ");
    assert_eq!(ran.stdout.lines().count(), 3 + 2);
}

#[test]
fn a_folder_for_temporary_files_that_cannot_be_used_is_an_error() {
    let folder = Folder::new();
    folder.write("in.jsonl", born("a", &"Ada ".repeat(100), "Oslo").repeat(3000));
    let mut command = folder.command("ncdre", &["graph", "in.jsonl", "-o", "g.jsonl"]);
    for variable in ["TMPDIR", "TMP"] {
        command.env(variable, folder.path("missing"));
    }
    run(&mut command, "").failed_with("TMPDIR names another folder");
    assert!(!folder.path("g.jsonl").exists());
}
