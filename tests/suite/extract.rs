//! `ncdre extract` and `info`, with the bundled model.

use std::io::Write;

use serde_json::{Value, json};

use crate::support::*;

const DOCRED: &str = r#"[{"title": "Ada", "sents": [["Ada", "Berg", "was", "born", "in", "Oslo", "."]],
    "vertexSet": [[{"name": "Oslo", "sent_id": 0, "pos": [5, 6], "type": "LOC"}],
                  [{"name": "Ada Berg", "sent_id": 0, "pos": [0, 2], "type": "PER"}]],
    "labels": [{"h": 0, "t": 1, "r": "P26", "evidence": []}]}]"#;

fn mentions(document: &Value) -> Vec<Vec<&str>> {
    let texts =
        |entity| items(entity).iter().map(|mention: &Value| mention["text"].as_str().unwrap());
    items(&document["entities"]).iter().map(|entity| texts(&entity["mentions"]).collect()).collect()
}

#[test]
fn the_default_is_a_table_with_relation_names() {
    let ran = Folder::new().ncdre(&["extract", "--text", BORN]);
    let lines: Vec<_> = ran.succeeded().lines().collect();
    assert_eq!(lines[0], "HEAD      RELATION        TAIL  SCORE  CLUES");
    assert!(lines[1].starts_with("Ada Berg  place of birth  Oslo  "), "{}", lines[1]);
}

#[test]
fn json_lines_have_the_documented_fields() {
    let mut document = Folder::new()
        .write("a.jsonl", json!({"id": "a", "text": BORN}).to_string())
        .extract(&["a.jsonl"])
        .remove(0);
    let (score, clues) =
        (document["relations"][0]["score"].take(), document["relations"][0]["clues"].take());
    assert_eq!(
        document,
        json!({"id": "a", "text": BORN, "sentences": [{"start": 0, "end": 26}],
            "entities": [
                {"name": "Ada Berg", "type": "PER", "mentions": [{"start": 0, "end": 8, "text": "Ada Berg"}]},
                {"name": "Oslo", "type": "LOC", "mentions": [{"start": 21, "end": 25, "text": "Oslo"}]}],
            "relations": [{"head": 0, "tail": 1, "relation": "P19", "label": "place of birth", "score": null,
                "status": "predicted", "passage": {"start": 0, "end": 26}, "evidence": [0], "clues": null}]})
    );
    assert!((0.5..=1.0).contains(&number(&score)));
    let born = items(&clues).iter().find(|clue| clue["text"] == "born").unwrap();
    assert_eq!(*born, json!({"start": 13, "end": 17, "text": "born", "weight": born["weight"]}));
    assert_eq!(items(&clues).len(), 3);
}

#[test]
fn short_names_and_acronyms_join_their_entities_across_sentences() {
    let text = "Marit Velde is a Norwegian composer. Velde was born in Bergen. \
        She founded the Nordic Composers Guild in 1970. The NCG is based in Oslo.";
    let document = &Folder::new().extract(&["--text", text])[0];
    assert!(mentions(document).contains(&vec!["Marit Velde", "Velde"]), "{document}");
    assert!(mentions(document).contains(&vec!["Nordic Composers Guild", "NCG"]), "{document}");
    assert!(facts(document).contains(&"Marit Velde | place of birth | Bergen".to_owned()));
}

#[test]
fn a_shared_surname_goes_to_the_person_whom_the_text_is_about() {
    let text = "Marit Velde met her cousin Jon Velde in Bergen. Velde later moved to Oslo.";
    let document = &Folder::new().extract(&["--text", text])[0];
    assert_eq!(
        mentions(document),
        [&["Marit Velde", "Velde"][..], &["Jon Velde"], &["Bergen"], &["Oslo"]]
    );
}

#[test]
fn text_without_a_pair_gets_a_plain_answer() {
    for (text, answer) in [
        ("", "the text is empty"),
        (" \n ", "the text is empty"),
        ("It was raining, and so we stayed inside.", "the text names no entity"),
        ("It was raining in Oslo.", "the text names only one entity, Oslo"),
    ] {
        assert_eq!(
            Folder::new().ncdre(&["extract", "--text", text]).succeeded(),
            format!("No facts: {answer}.\n")
        );
    }
}

#[test]
fn given_entities_keep_their_order_and_given_facts_can_be_ignored() {
    let folder = Folder::new();
    let given =
        &folder.write("docred.json", DOCRED).extract(&["docred.json", "--ignore-decisions"])[0];
    assert_eq!(
        (&given["id"], mentions(given)),
        (&json!("Ada"), vec![vec!["Oslo"], vec!["Ada Berg"]])
    );
    assert_eq!(facts(given), ["Ada Berg | place of birth | Oslo"]);
    assert_eq!(
        mentions(&folder.extract(&["docred.json", "--find-entities"])[0]),
        [["Ada Berg"], ["Oslo"]]
    );
    assert_eq!(&folder.write("again.jsonl", given.to_string()).extract(&["again.jsonl"])[0], given);

    folder.write("other.json", DOCRED.replace("LOC", "Gene"));
    folder
        .ncdre(&["extract", "other.json", "--ignore-decisions"])
        .failed_with("does not know the entity type \"Gene\"");
}

#[test]
fn decisions_done_and_other_fields_outlast_the_model() {
    let entity =
        |kind, start, end| json!({"type": kind, "mentions": [{"start": start, "end": end}]});
    let mut given = json!({"text": BORN, "source": {"page": 4}, "entities": [entity("PERSON", 0, 8), entity("GPE", 21, 25)]});
    let folder = Folder::new();
    let extract =
        |given: &Value| folder.write("a.jsonl", given.to_string()).extract(&["a.jsonl"]).remove(0);
    let statuses = |document: &Value| {
        Value::from_iter(
            items(&document["relations"]).iter().map(|it| json!([it["relation"], it["status"]])),
        )
    };
    given["relations"] = json!([{"head": 1, "tail": 0, "relation": "home of"}]);
    let found = extract(&given);
    assert_eq!(statuses(&found), json!([["home of", "confirmed"], ["P19", "predicted"]]));
    assert_eq!(
        (&found["source"], &found["entities"][1]["type"]),
        (&given["source"], &json!("GPE"))
    );

    given["relations"] = json!([{"head": 0, "tail": 1, "relation": "P19", "status": "rejected"}]);
    assert_eq!(statuses(&extract(&given)), json!([["P19", "rejected"]]));
    let anew = folder.ncdre(&["extract", "a.jsonl", "--find-entities"]);
    assert!(anew.stderr.contains("left out 1 decision about"), "{}", anew.stderr);

    (given["relations"], given["done"]) = (json!([]), json!(true));
    let done = extract(&given);
    assert_eq!((statuses(&done), &done["done"]), (json!([]), &json!(true)));

    given["relations"] = json!([{"head": 0, "tail": 1, "relation": "P20"}]);
    assert_eq!(facts(&extract(&given)), ["Ada Berg | place of death | Oslo"]);
}

#[test]
fn a_table_of_texts_is_read_by_its_columns() {
    let folder = Folder::new();
    folder.write("a.csv", format!("ref,lead,rest\nr1,It rained all day.,{BORN}\n"));
    folder.ncdre(&["extract", "a.csv"]).failed_with("give --text-field");
    let found = folder.extract(&["a.csv", "--text-field", "rest", "--id-field", "ref"]).remove(0);
    assert_eq!([&found["id"], &found["lead"]], ["r1", "It rained all day."]);
    assert_eq!(facts(&found), ["Ada Berg | place of birth | Oslo"]);
    assert_eq!(folder.extract(&["a.csv", "--input-format", "text"])[0]["id"], "a.csv");
}

#[test]
fn an_empty_list_of_entities_is_not_blamed_on_the_text() {
    let line = json!({"text": BORN, "entities": []}).to_string();
    let ran = Folder::new().write("a.jsonl", line).ncdre(&["extract", "a.jsonl"]);
    assert!(ran.succeeded().contains("the input gave no entities"), "{}", ran.stdout);
}

#[test]
fn the_table_shows_each_fact_once() {
    let entity = |start| json!({"type": "PER", "mentions": [{"start": start, "end": start + 1}]});
    let spouse = |head, tail| json!({"head": head, "tail": tail, "relation": "P26"});
    let line = json!({"text": "A B", "entities": [entity(0), entity(2)], "relations": [spouse(0, 1), spouse(1, 0)]});
    let folder = Folder::new();
    folder.write("a.jsonl", line.to_string());
    for (more, count) in [(&[][..], 1), (&["--all-facts"], 2), (&["--format", "csv"], 2)] {
        let ran = folder.ncdre(&[&["convert", "a.jsonl"], more].concat());
        assert_eq!(ran.succeeded().matches("spouse").count(), count);
    }
}

#[test]
fn pairs_that_were_too_far_apart_are_counted_once_for_a_run() {
    let text = format!("Ann met Bob. {}Cy left.", "Little else happened that day. ".repeat(250));
    let entity = |start: usize, length| json!({"type": "PER", "mentions": [{"start": start, "end": start + length}]});
    let line =
        json!({"text": text, "entities": [entity(0, 3), entity(8, 3), entity(text.len() - 8, 2)]});
    let ran =
        Folder::new().write("a.jsonl", format!("{line}\n{line}")).ncdre(&["extract", "a.jsonl"]);
    assert!(
        ran.stderr.contains("2 long texts were read in passages, so 4 of 6 pairs"),
        "{}",
        ran.stderr
    );
}

#[test]
fn a_folder_gives_the_same_facts_however_its_files_were_saved() {
    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    gzip.write_all(BORN.as_bytes()).unwrap();
    let utf16: Vec<_> =
        format!("\u{feff}{BORN}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let folder = Folder::new();
    folder
        .write("in/a.txt", BORN)
        .write("in/b.txt", utf16)
        .write("in/c/d.txt.gz", gzip.finish().unwrap());
    folder.write("in/e.jsonl", format!("\u{feff}{}\r\n\r\n", json!({"id": 7, "text": BORN})));
    folder.write("in/.hidden.txt", BORN).write("in/photo.png", [0xff]);
    let documents = folder.extract(&["in"]);
    let ids: Vec<_> = documents
        .iter()
        .map(|document| document["id"].as_str().unwrap().replace('\\', "/"))
        .collect();
    assert_eq!(ids, ["in/a.txt", "in/b.txt", "in/c/d.txt.gz", "7"]);
    assert!(documents.iter().all(|document| document["relations"] == documents[0]["relations"]));
}

#[test]
fn standard_input_may_be_text_or_json() {
    let folder = Folder::new();
    for input in [BORN, &json!({"text": BORN}).to_string(), DOCRED] {
        let ran = run(
            &mut folder.command("ncdre", &["extract", "--format", "jsonl", "--ignore-decisions"]),
            input,
        );
        assert_eq!(facts(&ran.json()[0]), ["Ada Berg | place of birth | Oslo"]);
    }
}

#[test]
fn a_bad_line_is_reported_and_the_rest_keep_their_order() {
    let line = |id| {
        if id == 20 { "{oops".to_owned() } else { json!({"id": id, "text": "Rain."}).to_string() }
    };
    let folder = Folder::new();
    folder.write("in.jsonl", (1..=70).map(line).collect::<Vec<_>>().join("\n"));
    folder.ncdre(&["extract", "in.jsonl", "-o", "out.jsonl"]).failed_with("in.jsonl: line 20");
    let written = String::from_utf8(folder.read("out.jsonl")).unwrap();
    let ids =
        written.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()["id"].clone());
    assert!(ids.eq((1..=70).filter(|&id| id != 20).map(|id| json!(id.to_string()))));
}

#[test]
fn a_failed_run_loses_no_file() {
    let folder = Folder::new();
    folder.write("kept.txt", BORN).write("latin1.txt", b"Troms\xf8");
    for (input, message) in [
        ("absent.txt", "cannot read absent.txt"),
        ("latin1.txt", "not UTF-8"),
        ("kept.txt", "also an input"),
    ] {
        folder.ncdre(&["extract", input, "-o", "kept.txt", "--force"]).failed_with(message);
        assert_eq!(folder.read("kept.txt"), BORN.as_bytes());
    }
}

#[test]
fn control_characters_never_reach_the_terminal() {
    let document = json!({"id": "\u{1b}[2J", "text": "Oslo", "entities": [
        {"name": "\u{9b}31m\u{7}", "type": "LOC", "mentions": [{"start": 0, "end": 4}]}]});
    let ran = Folder::new()
        .write("a.jsonl", format!("{document}\n{document}"))
        .ncdre(&["extract", "a.jsonl"]);
    assert!(ran.succeeded().contains(r"\u001b[2J"));
    assert!(!ran.stdout.contains(|c: char| c.is_control() && c != '\n'));
}

#[test]
fn info_lists_the_labels() {
    let ran = Folder::new().ncdre(&["info"]);
    for part in ["131 relations", "P19            place of birth", "LOC, MISC, NUM, ORG, PER, TIME"]
    {
        assert!(ran.succeeded().contains(part), "{}", ran.stdout);
    }
}
