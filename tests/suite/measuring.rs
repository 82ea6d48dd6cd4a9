//! `ncdre-train calibrate`, and what `eval` says of scores and clue words.

use ncdre_document::{Document, Fact, Relation, Span};
use ncdre_model::Calibration;
use ncdre_train::scoring::{Scores, calibration};
use serde_json::Value;

use crate::support::*;
use crate::training::{MODEL, TRAIN, documents, project, relations_only};

fn trained() -> Folder {
    let folder = project(relations_only);
    folder.trainer(&TRAIN).succeeded();
    folder
}

#[test]
fn the_calibration_error_weighs_each_bin_by_its_facts() {
    let verdicts =
        [(0.61, true), (0.63, false), (1.0, true), (0.98, true), (0.96, false), (0.98, true)];
    let expected = (2.0 * (0.62 - 0.5) + 4.0 * (0.98 - 0.75)) / 6.0;
    assert!((calibration::error(&calibration::bins(&verdicts)).unwrap() - expected).abs() < 1e-9);
}

#[test]
fn a_calibration_keeps_the_order_and_the_sign_of_margins() {
    let calibration = Calibration { temperature: 0.5, knee: 3.0 };
    assert_eq!([-3.0, 0.0, 1.0, 3.0].map(|it| calibration.log_odds(it)), [-6.0, 0.0, 0.5, 3.0]);
    assert_eq!([-2.0, 0.0, 0.25].map(|it| Calibration::default().log_odds(it)), [-2.0, 0.0, 0.25]);
}

#[test]
fn calibrating_brings_scores_to_the_share_of_facts_that_are_right() {
    let (folder, mut noisy) = (trained(), documents(2, 200));
    for document in noisy.as_array_mut().unwrap().iter_mut().step_by(4) {
        document["labels"] = Value::Array(Vec::new());
    }
    folder.write("noisy.json", noisy.to_string());
    folder.trainer(&["calibrate", "noisy.json", "--model", MODEL, "-o", "new.ncdre"]).succeeded();
    let [before, after] = [MODEL, "new.ncdre"].map(|model| {
        let arguments =
            ["eval", "--model", model, "--gold", "noisy.json", "--json", "--plot", "a.svg"];
        folder.trainer(&arguments).json().remove(0)
    });
    assert!(number(&before["ece"]) > 0.15 && number(&after["ece"]) < 0.05, "{before} {after}");
    assert!(number(&after["f1"]) >= number(&before["f1"]));
    assert!(String::from_utf8(folder.read("a.svg")).unwrap().contains("<circle"));

    let few = ["calibrate", "noisy.json", "--model", MODEL, "--skip", "150", "-o", "few.ncdre"];
    folder.trainer(&few).failed_with("calibrating needs 100 facts, and there are 38");
}

#[test]
fn the_bundled_model_loses_more_without_its_clue_words_than_without_others() {
    let folder = Folder::new();
    folder.write("raw.jsonl", sample_lines());
    let mut read = folder.extract(&["raw.jsonl"]);
    read.iter_mut().for_each(|document| document["done"] = true.into());
    folder.write("gold.jsonl", read.iter().map(|it| format!("{it}\n")).collect::<String>());
    let scores =
        &folder.trainer(&["eval", "--gold", "gold.jsonl", "--faithfulness", "--json"]).json()[0];
    assert!(number(&scores["clue_fall"]) > 2.0 * number(&scores["random_fall"]).abs(), "{scores}");
}

#[test]
fn the_bundled_model_finds_a_statement_and_not_its_denial() {
    let count = |text| items(&Folder::new().extract(&["--text", text])[0]["relations"]).len();
    assert_eq!([BORN, "Ada Berg was not born in Oslo."].map(count), [1, 0]);
}

#[test]
fn facts_as_shown_count_once_and_forgive_a_mentions_edges() {
    let document = |first: Span, facts: &[(usize, &str, usize)]| {
        let spans = [first, Span::new(21, 24), Span::new(28, 32)];
        let entities = ["PER", "PER", "LOC"].into_iter().zip(spans.map(|span| vec![span]));
        let document = Document::new("", "Dr. Ada Berg married Jon in Oslo.").unwrap();
        let fact =
            |&(head, id, tail): &(_, &str, _)| Fact::confirmed(head, tail, Relation::named(id));
        Document {
            facts: facts.iter().map(fact).collect(),
            ..document.with_entities(entities).unwrap()
        }
    };
    let married = [(0, "P26", 1), (1, "P26", 0)];
    let gold =
        document(Span::new(4, 12), &[&married[..], &[(0, "P551", 2), (1, "P551", 2)]].concat());
    let predicted = document(Span::new(0, 12), &[&married[..], &[(0, "P19", 2)]].concat());
    let scores = Scores::from_raw_text(&[predicted], &[gold]);
    assert_eq!(scores.ratios("").unwrap()[..2], [0.0, 0.0]);
    assert_eq!(scores.ratios("shown_").unwrap()[..2], [1.0 / 2.0, 1.0 / 3.0]);
}

#[test]
fn a_file_with_no_everyday_relation_does_not_judge_them() {
    let folder = Folder::new();
    let text = "Ada Berg was born in Oslo. Tern Foods acquired Osprey Mills.";
    let mut gold = folder.extract(&["--text", text]).remove(0);
    assert!(facts(&gold).contains(&"Tern Foods | acquired | Osprey Mills".to_owned()));
    gold["relations"].as_array_mut().unwrap().retain(|fact| fact["relation"] != "acquired");
    gold["done"] = true.into();
    folder.write("gold.jsonl", gold.to_string());
    assert_eq!(folder.trainer(&["eval", "--gold", "gold.jsonl", "--json"]).json()[0]["p"], 1.0);
}

#[test]
fn the_evidence_for_any_fact_mentions_both_of_its_entities() {
    let folder = Folder::new();
    folder.write("raw.jsonl", sample_lines());
    let mut across_sentences = 0;
    for line in folder.extract(&["raw.jsonl", "--threshold", "0.02"]) {
        let document = read_documents(line.to_string()).remove(0);
        for fact in &document.facts {
            for entity in [fact.head, fact.tail] {
                let mut mentions = document.entities()[entity].mentions.iter();
                assert!(mentions.any(|&span| fact.evidence.contains(&document.sentence_of(span))));
            }
            across_sentences += usize::from(fact.evidence.len() > 1);
        }
    }
    assert!(across_sentences > 10);
}
