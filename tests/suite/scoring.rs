//! `ncdre-train score` and `eval`, on cases small enough to count by hand.

use serde_json::{Value, json};

use crate::support::*;

/// A and B share a sentence, and C stands in the next.
fn record(title: &str, labels: &[(usize, usize, &str, &[usize])]) -> Value {
    let entity = |name, sentence, at: usize| json!([{"name": name, "sent_id": sentence, "pos": [at, at + 1], "type": "PER"}]);
    let labels = labels
        .iter()
        .map(|(h, t, r, evidence)| json!({"h": h, "t": t, "r": r, "evidence": evidence}));
    json!([{"title": title, "sents": [["A", "B", "."], ["C", "."]],
        "vertexSet": [entity("A", 0, 0), entity("B", 0, 1), entity("C", 1, 0)], "labels": Vec::from_iter(labels)}])
}

fn predicted(head: usize, tail: usize, relation: &str, evidence: &[usize]) -> Value {
    json!({"title": "T", "h_idx": head, "t_idx": tail, "r": relation, "evidence": evidence})
}

#[test]
fn each_score_counts_what_the_manual_says() {
    let gold = record(
        "T",
        &[(0, 1, "P17", &[0]), (1, 2, "x", &[0, 1]), (0, 2, "x", &[1]), (2, 0, "x", &[])],
    );
    let right = predicted(0, 1, "P17", &[0, 1]);
    let result = json!([right, right, predicted(2, 0, "x", &[]), predicted(1, 2, "y", &[1])]);
    let folder = Folder::new();
    folder.write("gold.json", gold.to_string()).write("result.json", result.to_string());
    folder.write("train.json", record("U", &[(0, 1, "P17", &[])]).to_string());
    let arguments = [
        "score",
        "result.json",
        "--gold",
        "gold.json",
        "--train",
        "train.json",
        "--json",
        "--by-relation",
    ];
    let scores = folder.trainer(&arguments).json().remove(0);
    for (prefix, expected) in [
        ("", [2.0 / 3.0, 0.5, 4.0 / 7.0]),
        ("ign_", [0.5, 0.5, 0.5]),
        ("intra_", [1.0, 1.0, 1.0]),
        ("inter_", [0.5, 1.0 / 3.0, 0.4]),
        ("infer_", [0.0, 1.0 / 3.0, 0.0]),
        ("freq_", [1.0, 1.0, 1.0]),
        ("long_tail_", [0.5, 1.0 / 3.0, 0.4]),
        ("evidence_", [1.0 / 3.0, 0.25, 2.0 / 7.0]),
    ] {
        assert_close(
            prefix,
            &["p", "r", "f1"].map(|key| number(&scores[format!("{prefix}{key}")])),
            &expected,
            1e-6,
        );
    }
    assert_eq!(
        (&scores["by_relation"]["x"]["f1"], &scores["by_relation"]["y"]["f1"]),
        (&json!(0.5), &json!(0.0))
    );
}

#[test]
fn a_predicted_triangle_counts_towards_precision_even_where_gold_has_none() {
    let gold = record("T", &[(0, 1, "x", &[]), (1, 2, "x", &[]), (0, 2, "x", &[])]);
    let result =
        [(0, 1), (1, 0), (2, 1), (2, 0)].map(|(head, tail)| predicted(head, tail, "x", &[]));
    let folder = Folder::new();
    folder.write("gold.json", gold.to_string()).write("result.json", json!(result).to_string());
    let scores = folder.trainer(&["score", "result.json", "--gold", "gold.json", "--json"]).json();
    assert_eq!(scores[0]["infer_p"], 0.25);
}

#[test]
fn predictions_that_do_not_fit_the_gold_file_are_refused() {
    let mut unlabelled = record("T", &[]);
    unlabelled[0].as_object_mut().unwrap().remove("labels");
    for (gold, head, message) in [
        (unlabelled, 0, "has no labels"),
        (record("U", &[]), 0, "the gold file has no \"T\""),
        (record("T", &[]), 3, "\"T\" has no entity 3"),
    ] {
        let folder = Folder::new();
        folder
            .write("gold.json", gold.to_string())
            .write("result.json", json!([predicted(head, 1, "x", &[])]).to_string());
        folder.trainer(&["score", "result.json", "--gold", "gold.json"]).failed_with(message);
    }
}

#[test]
fn eval_writes_what_score_reads_and_ranks_the_clues() {
    let gold = json!([{"title": "", "sents": [["Ada", "Berg", "was", "born", "in", "Oslo", "."]],
        "vertexSet": [[{"sent_id": 0, "pos": [0, 2], "type": "PER"}], [{"sent_id": 0, "pos": [5, 6], "type": "LOC"}]],
        "labels": [{"h": 0, "t": 1, "r": "P19", "keywords": [{"sent_id": 0, "pos": [3, 4]}, {"sent_id": 0, "pos": [4, 5]}]}, {"h": 1, "t": 0, "r": "P19"}]}]);
    let (folder, model) = (Folder::new(), fixture("../../models/bundled.ncdre"));
    let eval = |result| {
        folder.trainer(&[
            "eval",
            "--model",
            model.to_str().unwrap(),
            "--gold",
            "gold.json",
            "--json",
            "--result",
            result,
        ])
    };
    folder.write("gold.json", gold.to_string());
    let mut scores = eval("result.json").json().remove(0);
    assert_eq!((&scores["p"], &scores["r"]), (&json!(1.0), &json!(0.5)));
    // "was", "born" and "in" are equally near, so the baseline has the clues second and third.
    let maps =
        ["clue_map", "nearest_words_map"].map(|key| scores.as_object_mut().unwrap().remove(key));
    assert_eq!(maps, [Some(json!(1.0)), Some(json!((1.0 / 2.0 + 2.0 / 3.0) / 2.0))]);
    // A result file has no scores to calibrate.
    assert!(scores.as_object_mut().unwrap().remove("ece").is_some());
    assert_eq!(
        folder.trainer(&["score", "result.json", "--gold", "gold.json", "--json"]).json(),
        [scores]
    );
    eval("gold.json").failed_with("also an input");
}

#[test]
fn pairs_marked_not_include_are_scored_with_and_without() {
    let pair = |label, disease, at: usize| {
        format!(
            "{label}\tL2R\tNON-CROSS\t0-1\t0-1\tC\tc\tChemical\t0\t1\t0\t{disease}\td\tDisease\t{at}\t{}\t0",
            at + 1
        )
    };
    let folder = Folder::new();
    folder.write(
        "gold.data",
        format!("T\tc d e\t{}\t{}\n", pair("1:CID:2", "D", 1), pair("not_include", "E", 2)),
    );
    folder.write(
        "result.json",
        json!([predicted(0, 1, "CID", &[]), predicted(0, 2, "CID", &[])]).to_string(),
    );
    folder.ncdre(&["convert", "gold.data", "-o", "gold.jsonl"]).succeeded();
    for gold in ["gold.data", "gold.jsonl"] {
        let scores =
            folder.trainer(&["score", "result.json", "--gold", gold, "--json"]).json().remove(0);
        assert_eq!((&scores["p"], &scores["filtered_p"]), (&json!(0.5), &json!(1.0)));
    }
}

#[test]
fn a_test_set_with_no_labels_gets_a_result_file_and_no_scores() {
    let entity =
        |at: usize, end: usize, kind| json!([{"sent_id": 0, "pos": [at, end], "type": kind}]);
    let words = ["Ada", "Berg", "was", "born", "in", "Oslo", "."];
    let folder = Folder::new();
    folder.write("test.json", json!([{"title": "T", "sents": [words], "vertexSet": [entity(0, 2, "PER"), entity(5, 6, "LOC")]}]).to_string());
    assert_eq!(
        folder.trainer(&["eval", "--gold", "test.json", "--result", "result.json"]).succeeded(),
        ""
    );
    let result: Value = serde_json::from_slice(&folder.read("result.json")).unwrap();
    assert!(items(&result).contains(&predicted(0, 1, "P19", &[0])), "{result}");
}

#[test]
fn a_bootstrap_interval_is_paired_and_as_wide_as_the_binomial_one() {
    use ncdre_train::scoring::Scores;
    use ncdre_train::scoring::bootstrap::differences;

    let read = |relation| read_documents(record("T", &[(0, 1, relation, &[])]).to_string());
    let (right, wrong) = (read("x").remove(0), read("y").remove(0));
    let run = |errors| {
        let facts = (0..400).map(|at| if at < errors { &wrong } else { &right }.facts.clone());
        [Scores::of_facts(&Vec::from_iter(facts), &vec![right.clone(); 400], None)]
    };
    // Half of 400 has a standard error of 2.5 points. No fact here is across sentences.
    let [all, inter] = differences(&run(200), &run(0));
    assert_eq!((all.value, inter.interval), (-50.0, [0.0; 2]));
    assert_close("ends", &all.interval.map(|it| it as f32), &[-54.9, -45.1], 0.4);
    assert_eq!(differences(&run(200), &run(200))[0].interval, [0.0; 2]);
}
