//! `ncdre-train finetune`.

use ncdre_model::ModelFile;
use serde_json::{Value, json};

use crate::support::*;
use crate::training::documents;

fn with_tiny_model() -> Folder {
    let folder = Folder::new();
    folder.write("tiny.ncdre", tiny_model_bytes());
    folder
}

fn lines(documents: &[Value]) -> String {
    documents.iter().map(|document| format!("{document}\n")).collect()
}

/// The F1 before and after.
fn row(table: &str, name: &str) -> [f32; 2] {
    let figures = table.lines().find_map(|line| line.strip_prefix(name)).unwrap();
    let figures: Vec<f32> = figures.split_whitespace().map(|it| it.parse().unwrap()).collect();
    [figures[2], figures[5]]
}

#[test]
fn labels_of_another_field_replace_the_old_and_are_learnt_from_raw_text() {
    let folder = with_tiny_model();
    folder.write(
        "mine.json",
        documents(1, 120).to_string().replace("PER", "Singer").replace("LOC", "Town"),
    );
    let ran = folder.trainer(&[
        "finetune",
        "mine.json",
        "--model",
        "tiny.ncdre",
        "-o",
        "mine.ncdre",
        "--epochs",
        "30",
    ]);
    for name in [
        "facts, entities given",
        "mentions, from raw text",
        "entities, from raw text",
        "facts, from raw text",
    ] {
        let [before, after] = row(ran.succeeded(), name);
        assert!(before < 70.0 && after > 85.0, "{}", ran.stdout);
    }
    let config = ModelFile::config_from_bytes(&folder.read("mine.ncdre")).unwrap();
    assert_eq!(config.entity_types, ["Singer", "Town"]);
    assert_eq!(Vec::from_iter(config.relations.iter().map(|it| &it.id)), ["born", "died"]);
    assert!(folder.path("mine.ncdre.run/tagger.svg").exists());
    assert!(!folder.path("mine.ncdre.run/tagger.checkpoint").exists());
}

#[test]
fn corrections_stick_and_the_bundled_model_keeps_what_it_knew() {
    let folder = Folder::new();
    let mut document =
        folder.extract(&["--text", "Ada Berg was born in Oslo. She taught Olav Lind."]).remove(0);
    let born =
        facts(&document).iter().position(|it| it == "Ada Berg | place of birth | Oslo").unwrap();
    document["relations"][born]["status"] = json!("rejected");
    let taught = json!({"head": 0, "tail": 2, "relation": "teacher_of", "label": "teacher of"});
    document["relations"].as_array_mut().unwrap().push(taught);
    document["done"] = json!(true);
    folder
        .write("mine.jsonl", lines(&[document.clone(), json!({"text": "Nobody has read this."})]));

    let ran = folder.trainer(&["finetune", "mine.jsonl", "-o", "mine.ncdre"]);
    ran.succeeded();
    assert!(
        ran.stderr.contains("1 done") && ran.stderr.contains("1 passed over"),
        "{}",
        ran.stderr
    );
    let read = |text: &str| facts(&folder.extract(&["--model", "mine.ncdre", "--text", text])[0]);
    let corrected = read(document["text"].as_str().unwrap());
    assert!(corrected.contains(&"Ada Berg | teacher of | Olav Lind".to_owned()), "{corrected:?}");
    assert!(!corrected.contains(&"Ada Berg | place of birth | Oslo".to_owned()), "{corrected:?}");
    let other = read("Paper Lanterns is an album by the band Northern Static, released in 2009.");
    assert!(
        other.contains(&"Paper Lanterns | performer | Northern Static".to_owned()),
        "{other:?}"
    );
}

#[test]
fn rejecting_a_few_facts_leaves_the_undecided_ones_standing() {
    let folder = Folder::new();
    let text = "Marit Velde is a Norwegian composer. Velde was born in Bergen on 2 May 1931 and died in Oslo.";
    let mut document = folder.extract(&["--text", text]).remove(0);
    let (before, wrong) = (facts(&document), "Marit Velde | place of death | Oslo");
    document["relations"][before.iter().position(|it| it == wrong).unwrap()]["status"] =
        json!("rejected");
    folder.write("mine.jsonl", lines(&[document.clone()]));
    folder.trainer(&["finetune", "mine.jsonl", "-o", "mine.ncdre"]).succeeded();
    let after = facts(&folder.extract(&["--model", "mine.ncdre", "--text", text])[0]);
    let sure =
        before.iter().zip(items(&document["relations"])).filter(|it| number(&it.1["score"]) > 0.9);
    let lost: Vec<_> = sure.map(|it| it.0).filter(|fact| !after.contains(fact)).collect();
    assert_eq!(lost, [wrong], "of {before:?}");
}

#[test]
fn added_labels_leave_the_weights_of_the_old_ones_in_place() {
    let folder = with_tiny_model();
    // Not done, so only NC-DRE trains, and a few steps move it little.
    let entity = |kind, start: usize| json!({"type": kind, "mentions": [{"start": start, "end": start + 2}]});
    let document = json!({"text": "Ao Bo", "entities": [entity("PER", 0), entity("Band", 3)],
        "relations": [{"head": 0, "tail": 1, "relation": "Member"}]});
    folder.write("mine.jsonl", lines(&[document]));
    folder
        .trainer(&[
            "finetune",
            "mine.jsonl",
            "--model",
            "tiny.ncdre",
            "-o",
            "new.ncdre",
            "--epochs",
            "1",
        ])
        .succeeded();
    let [old, new] =
        ["tiny.ncdre", "new.ncdre"].map(|name| ModelFile::from_bytes(&folder.read(name)).unwrap());
    assert_eq!(new.config.entity_types, ["LOC", "ORG", "PER", "Band"]);
    let values = |file: &ModelFile, name: &str| file.weights[name].to_vec::<f32>().unwrap();
    for name in old.weights.keys().filter(|name| *name != "linker.hidden.weight") {
        let before = values(&old, name);
        assert_close(name, &values(&new, name)[..before.len()], &before, 5e-3);
    }
    let [before, after] = [&old, &new].map(|file| values(file, "linker.hidden.weight"));
    for (before, after) in before.chunks(before.len() / 64).zip(after.chunks(after.len() / 64)) {
        assert_eq!(before, [&after[..3], &after[4..7], &after[8..]].concat());
    }
}

#[test]
fn bad_input_is_refused_before_anything_is_written() {
    let entity = json!({"type": "PER", "mentions": [{"start": 0, "end": 9}]});
    for (contents, more, message) in [
        (json!({"id": "a", "text": "Ao"}), "", "mine.jsonl has no labels"),
        (
            json!({"id": "a", "text": "Ao", "done": true}),
            "",
            "line 1: the document \"a\" is marked done, but",
        ),
        (
            json!({"text": "Ao", "entities": [entity], "done": true}),
            "",
            "mine.jsonl: line 1: the span 0..9 is not within",
        ),
        (
            documents(1, 2),
            "--held-out=mine.jsonl",
            "the document \"0\" is among the held-out ones too",
        ),
    ] {
        let folder = with_tiny_model();
        folder.write("mine.jsonl", contents.to_string());
        let arguments =
            ["finetune", "mine.jsonl", "--model", "tiny.ncdre", "-o", "new.ncdre", more];
        folder.trainer(&arguments[..6 + usize::from(!more.is_empty())]).failed_with(message);
        assert!(!folder.path("new.ncdre").exists() && !folder.path("new.ncdre.run").exists());
    }
    let folder = with_tiny_model();
    folder.write("mine.json", documents(1, 2).to_string());
    for input in ["mine.json", "tiny.ncdre"] {
        folder
            .trainer(&["finetune", "mine.json", "--model", "tiny.ncdre", "-o", input])
            .failed_with("also an input");
    }
}
