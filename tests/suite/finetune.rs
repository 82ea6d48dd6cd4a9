//! `ncdre-train finetune`.

use std::io::{BufRead, BufReader};

use ncdre_document::Relation;
use ncdre_model::{ClueForm, ModelFile};
use serde_json::{Value, json};

use crate::support::*;
use crate::training::documents;

const FROM_TINY: [&str; 5] = ["finetune", "--model", "tiny.ncdre", "-o", "new.ncdre"];
/// Each sentence, with the head and the tail of its fact.
const INTERVIEWS: [(&str, &str, &str); 6] = [
    ("Radio Halden interviewed Marta Quill on Friday.", "Radio Halden", "Marta Quill"),
    ("Dev Rao was interviewed by Corven News.", "Corven News", "Dev Rao"),
    ("Nina Castell gave an interview to Harbour Weekly.", "Harbour Weekly", "Nina Castell"),
    ("In an interview with Civic Wire, Ivo Maric denied it.", "Civic Wire", "Ivo Maric"),
    ("Open Press interviewed the singer Ken Morita.", "Open Press", "Ken Morita"),
    ("Helen Voss said so in an interview with Kestrel FM.", "Kestrel FM", "Helen Voss"),
];
const ARTICLE: &str = "Tarnwell Labs was founded by Olga Brandt in 2004. The company is based in Leeds, \
    where it makes sensors for ships. Last year it bought Fennick Marine, a smaller rival, for \
    12 million pounds. Coastal Radio interviewed Peter Nyman about the deal. The staff will \
    move in the spring. Brandt, who was born in Hamburg, says that no jobs will be lost.";

fn with_tiny_model() -> Folder {
    let folder = Folder::new();
    folder.write("tiny.ncdre", tiny_model_bytes());
    folder
}

/// A model with no tagger rehearses nothing, which is most of the work on a few documents.
fn without_tagger() -> ModelFile {
    let mut model = tiny_model(ClueForm::Normalised);
    model.config.tagger_layers = 0;
    model.weights.retain(|name, _| !name.starts_with("tagger.bert.layers"));
    model
}

fn lines(documents: &[Value]) -> String {
    documents.iter().map(|document| format!("{document}\n")).collect()
}

/// A done document in which only one fact and its two entities are marked.
fn done(text: &str, entities: [(&str, &str); 2], relation: &str) -> Value {
    let entities = entities.map(|(kind, name)| {
        let start = text.find(name).unwrap();
        json!({"type": kind, "mentions": [{"start": start, "end": start + name.len()}]})
    });
    let fact = json!({"head": 0, "tail": 1, "relation": relation});
    json!({"text": text, "entities": entities, "relations": [fact], "done": true})
}

fn figures(table: &str, name: &str) -> Vec<f32> {
    let figures = table.lines().find_map(|line| line.strip_prefix(name)).unwrap();
    figures.split_whitespace().map(|it| it.parse().unwrap()).collect()
}

/// The F1 before and after.
fn row(table: &str, name: &str) -> [f32; 2] {
    let figures = figures(table, name);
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
        "--replace-labels",
        "--epochs",
        "30",
    ]);
    for name in [
        "facts, entities given",
        "  born",
        "  Singer",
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
fn a_symmetric_relation_is_learnt_and_reported_once_whichever_way_it_was_marked() {
    let (folder, mut random) = (Folder::new(), fastrand::Rng::with_seed(1));
    folder.write("tiny.ncdre", pollster::block_on(without_tagger().to_bytes()).unwrap());
    let mut marked = documents(1, 120);
    for document in marked.as_array_mut().unwrap().iter_mut().filter(|_| random.bool()) {
        let fact = &mut document["labels"][0];
        (fact["h"], fact["t"]) = (json!(1), json!(0));
    }
    folder.write("mine.json", marked.to_string());
    let train = |symmetric| {
        let options = ["mine.json", "--replace-labels", "--epochs", "30", "--symmetric", symmetric];
        folder.trainer(&[&FROM_TINY[..], &options].concat())
    };
    assert!(train("born,wed").stderr.contains("cannot be symmetric"));
    let ran = train("all");
    assert!(row(ran.succeeded(), "facts, entities given")[1] > 85.0, "{}", ran.stdout);
}

/// One run serves for each kind of correction, because a run of the bundled model is slow.
#[test]
fn corrections_and_new_relations_are_learnt_and_the_bundled_model_keeps_what_it_knew() {
    let folder = Folder::new();
    let with_rejection = |text: &str, wrong: &str| {
        let mut document = folder.extract(&["--text", text]).remove(0);
        let index = facts(&document).iter().position(|it| it == wrong).unwrap();
        document["relations"][index]["status"] = json!("rejected");
        document
    };
    let born = "Ada Berg | place of birth | Oslo";
    let mut corrected = with_rejection("Ada Berg was born in Oslo. She taught Olav Lind.", born);
    let taught = json!({"head": 0, "tail": 2, "relation": "teacher_of", "label": "teacher of"});
    corrected["relations"].as_array_mut().unwrap().push(taught);
    corrected["done"] = json!(true);
    let died = "Marit Velde | place of death | Oslo";
    let unfinished = with_rejection(
        "Marit Velde is a Norwegian composer. Velde was born in Bergen on 2 May 1931 and died in Oslo.",
        died,
    );
    let unread = json!({"text": "Nobody has read this."});
    let sentences = INTERVIEWS
        .map(|(text, head, tail)| done(text, [("ORG", head), ("PER", tail)], "interviewed"));
    folder.write(
        "mine.jsonl",
        lines(&[corrected.clone(), unfinished.clone(), unread]) + &lines(&sentences),
    );

    let ran = folder.trainer(&["finetune", "mine.jsonl", "-o", "mine.ncdre"]);
    let report = ran.succeeded();
    let counts = "7 done, 1 with some facts decided, 0 held out, 1 passed over";
    assert!(ran.stderr.contains(counts), "{}", ran.stderr);
    assert!(report.contains("that are reported: 2 before, 0 after"), "{report}");
    assert!(row(report, "  interviewed")[1] > 80.0, "{report}");
    let [kept, lost, gained] = figures(report, "the starting model's relations")[..] else {
        panic!("{report}")
    };
    assert!(kept > 100.0 && lost.max(gained) < 0.2 * kept, "{report}");

    let read = |text: &str| facts(&folder.extract(&["--model", "mine.ncdre", "--text", text])[0]);
    let has = |found: &[String], fact: &str| found.iter().any(|it| it == fact);
    let found = read(corrected["text"].as_str().unwrap());
    assert!(has(&found, "Ada Berg | teacher of | Olav Lind") && !has(&found, born), "{found:?}");

    // In an unfinished document, only the rejected fact goes.
    let (before, after) = (facts(&unfinished), read(unfinished["text"].as_str().unwrap()));
    let scored = before.iter().zip(items(&unfinished["relations"]));
    let sure = scored.filter(|it| number(&it.1["score"]) > 0.9).map(|it| it.0);
    assert_eq!(Vec::from_iter(sure.filter(|fact| !after.contains(fact))), [died], "of {before:?}");

    let found = read("Salt Roads is an album by the band Copper Owls, released in 2009.");
    assert!(has(&found, "Salt Roads | performer | Copper Owls"), "{found:?}");

    // A relation from sentences is found in an article, and its neighbours stay.
    let found = read(ARTICLE);
    let new: Vec<_> = found.iter().filter(|fact| fact.contains("interviewed")).collect();
    assert_eq!(new, ["Coastal Radio | interviewed | Peter Nyman"]);
    for fact in ["Tarnwell Labs | founded by | Olga Brandt", "Tarnwell Labs | inception | 2004"] {
        assert!(has(&found, fact), "{found:?}");
    }
}

#[test]
fn labels_of_another_field_are_added_and_more_documents_never_mean_fewer_steps() {
    let folder = with_tiny_model();
    let write = |count| {
        let data = documents(1, count).to_string().replace("PER", "Singer").replace("LOC", "Town");
        folder.write("mine.json", data);
    };
    // A stage prints its length before its first step, so these runs need not go on.
    let steps = [9, 10, 19].map(|count| {
        write(count);
        let arguments = [&FROM_TINY[..], &["mine.json", "--epochs", "4"]].concat();
        let mut child = folder.command("ncdre-train", &arguments).spawn().unwrap();
        let mut lines = BufReader::new(child.stderr.take().unwrap()).lines().map(Result::unwrap);
        let steps = lines.find_map(|line| {
            line.strip_prefix("relations: 0 of ")?
                .strip_suffix(" steps done")?
                .parse::<usize>()
                .ok()
        });
        child.kill().and_then(|()| child.wait()).unwrap();
        steps.unwrap()
    });
    assert!(steps.is_sorted() && steps[0] < steps[2], "{steps:?}");

    write(9);
    let arguments = ["mine.json", "--epochs", "1", "--run", "whole"];
    let ran = folder.trainer(&[&FROM_TINY[..], &arguments].concat());
    assert!(ran.succeeded().contains("\nnew: born"), "{}", ran.stdout);
    assert!(ran.stderr.contains("--replace-labels"), "{}", ran.stderr);
    let config = ModelFile::config_from_bytes(&folder.read("new.ncdre")).unwrap();
    let ids = Vec::from_iter(config.relations.iter().map(|it| &it.id));
    assert_eq!(ids, ["R0", "R1", "R2", "born", "died"]);
}

#[test]
fn a_printed_name_means_its_id_and_an_inverse_does_not() {
    let folder = Folder::new();
    let mut model = without_tagger();
    model.config.relations[0] = Relation { id: "P112".into(), label: "founded by".into() };
    folder.write("tiny.ncdre", pollster::block_on(model.to_bytes()).unwrap());
    let names = ["Founded_by", "founder", "founded"];
    let marked = names.map(|name| done("Ao Bo", [("ORG", "Ao"), ("PERSON", "Bo")], name));
    folder.write("mine.jsonl", lines(&marked));
    folder.trainer(&[&FROM_TINY[..], &["mine.jsonl", "--epochs", "1"]].concat()).succeeded();
    let config = ModelFile::config_from_bytes(&folder.read("new.ncdre")).unwrap();
    let ids = Vec::from_iter(config.relations.iter().map(|it| &it.id));
    assert_eq!(ids, ["P112", "R1", "R2", "founded"]);
    assert_eq!(config.entity_types, ["LOC", "ORG", "PER"]);
}

#[test]
fn eval_reads_printed_names_and_takes_no_clue_or_evidence_of_the_model_for_gold() {
    let folder = Folder::new();
    let mut document = folder.extract(&["--text", BORN]).remove(0);
    let born = facts(&document).iter().position(|it| it.contains("place of birth")).unwrap();
    document["relations"][born]["relation"] = json!("place of birth");
    document["done"] = json!(true);
    let eval = |document: &Value| {
        folder.write("gold.jsonl", document.to_string());
        folder.trainer(&["eval", "--gold", "gold.jsonl", "--json"]).json().remove(0)
    };
    let scores = eval(&document);
    assert_eq!((&scores["f1"], scores.get("clue_map")), (&json!(1.0), None));
    document["relations"][born]["clues"] = json!([{"start": 13, "end": 17}]);
    assert!(eval(&document).get("clue_map").is_some());

    assert_eq!(scores.get("evidence_f1"), None);
    let convert = ["convert", "gold.jsonl", "--mark-done", "--format", "docred"];
    let docred = serde_json::from_str(folder.ncdre(&convert).succeeded()).unwrap();
    assert_eq!(eval(&docred).get("evidence_f1"), None);
    document["relations"] = json!([{"head": 0, "tail": 1, "relation": "P19", "evidence": [0]}]);
    assert_eq!(eval(&document)["evidence_f1"], 1.0);
}

#[test]
fn a_large_drift_gets_a_warning() {
    let folder = with_tiny_model();
    // The random model reports many facts, and these documents say that each of them is false.
    let mut unrelated = done("Ao Bo", [("PER", "Ao"), ("LOC", "Bo")], "R0");
    unrelated["relations"] = json!([]);
    folder.write("mine.jsonl", lines(&vec![unrelated; 19]));
    let ran = folder.trainer(&[&FROM_TINY[..], &["mine.jsonl"]].concat());
    ran.succeeded();
    assert!(ran.stderr.contains("warning: the new model reads other text"), "{}", ran.stdout);
}

#[test]
fn the_model_is_written_though_nobody_reads_the_output() {
    let folder = Folder::new();
    folder.write("tiny.ncdre", pollster::block_on(without_tagger().to_bytes()).unwrap());
    folder.write("mine.json", documents(1, 2).to_string());
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let arguments = [&FROM_TINY[..], &["mine.json", "--epochs", "1"]].concat();
    let mut command = folder.command("ncdre-train", &arguments);
    command.stdout(writer.try_clone().unwrap()).stderr(writer);
    assert!(command.status().unwrap().success() && folder.path("new.ncdre").exists());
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
