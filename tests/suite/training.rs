//! `ncdre-train`, from a tiny random encoder, on made-up documents.

use std::io::{BufRead, BufReader};

use serde_json::{Value, json};

use crate::support::*;

const RECIPE: &str = r#"
name = "toy"
encoder = 'ENCODER'
relations = "relations.json"
seed = 1
decoder_layers = 1
bilinear_block = 8
tagger_layers = 1
entity_types = { PER = "person", LOC = "location" }

[[stage]]
name = "relations"
objective = { kind = "relations", negative_pairs = 4, dropout = 0.1, evidence_weight = 0.05, clue_weight = 0.1 }
data = [{ file = "train.json" }]
epochs = 16
documents_per_step = 3
rates = { ncdre = 3e-3 }

[[stage]]
name = "tagger"
objective = { kind = "mentions" }
data = [{ file = "train.json" }]
epochs = 8
documents_per_step = 2
rates = { tagger = 1e-2 }

[[stage]]
name = "linker"
objective = { kind = "entities" }
data = [{ file = "train.json" }]
epochs = 2
documents_per_step = 2
rates = { linker = 1e-2 }
"#;

const TRAIN: [&str; 2] = ["train", "recipe.toml"];
const MODEL: &str = "runs/toy/toy.ncdre";

/// "A B v in C. B sang.", where the verb `v` alone tells the relation.
fn documents(seed: u64, count: usize) -> Value {
    let mut random = fastrand::Rng::with_seed(seed);
    let document = |title: usize| {
        let mut names: Vec<_> = ('A'..='H').map(|initial| format!("{initial}o")).collect();
        random.shuffle(&mut names);
        let (verb, relation) = random.choice([("x", "born"), ("z", "died")]).unwrap();
        json!({"title": title.to_string(),
            "sents": [[names[0], names[1], verb, "in", names[2], "."], [names[1], "sang", "."]],
            "vertexSet": [
                [{"sent_id": 0, "pos": [0, 2], "type": "PER"}, {"sent_id": 1, "pos": [0, 1], "type": "PER"}],
                [{"sent_id": 0, "pos": [4, 5], "type": "LOC"}]],
            "labels": [{"h": 0, "t": 1, "r": relation, "evidence": [0], "keywords": [{"sent_id": 0, "pos": [2, 3]}]}]})
    };
    (0..count).map(document).collect()
}

fn project(change: impl Fn(&str) -> String) -> Folder {
    let folder = Folder::new();
    folder.write(
        "recipe.toml",
        change(RECIPE).replace("ENCODER", fixture("encoder").to_str().unwrap()),
    );
    folder.write("relations.json", r#"{"born": "place of birth", "died": "place of death"}"#);
    folder.write("train.json", documents(1, 60).to_string());
    folder
}

#[test]
fn every_part_learns_and_the_model_runs_in_ncdre() {
    let folder = project(str::to_owned);
    folder.trainer(&TRAIN).succeeded();
    folder.write("test.json", documents(2, 30).to_string());
    let scores = |model| {
        let arguments =
            ["eval", "--model", model, "--gold", "test.json", "--find-entities", "--json"];
        folder.trainer(&arguments).json().remove(0)
    };
    let (before_linker, trained) = (scores("runs/toy/relations.ncdre"), scores(MODEL));
    for part in ["mention_f1", "entity_f1", "f1"] {
        assert!(number(&before_linker[part]) < 0.5, "{before_linker}");
        assert!(number(&trained[part]) > 0.9, "{trained}");
    }
    let document = &folder.extract(&["--model", MODEL, "--text", "Ao Bo z in Co. Bo sang."])[0];
    assert_eq!(facts(document), ["Ao Bo | place of death | Co"]);
    let fact = &document["relations"][0];
    assert_eq!((&fact["evidence"], &fact["clues"][0]["text"]), (&json!([0]), &json!("z")));
}

#[test]
fn a_killed_run_resumes_to_the_same_model_on_any_number_of_threads() {
    let (whole, killed) = (project(str::to_owned), project(str::to_owned));
    run(whole.command("ncdre-train", &TRAIN).env("RAYON_NUM_THREADS", "1"), "").succeeded();

    let mut child = killed.command("ncdre-train", &TRAIN).spawn().unwrap();
    let mut lines = BufReader::new(child.stderr.take().unwrap()).lines();
    assert!(lines.any(|line| line.unwrap().starts_with("relations: step")));
    child.kill().unwrap();
    child.wait().unwrap();
    assert!(!killed.path(MODEL).exists());

    let resumed = killed.trainer(&TRAIN);
    resumed.succeeded();
    assert!(!resumed.stderr.contains("relations: 0 of"), "{}", resumed.stderr);
    assert!(killed.read(MODEL) == whole.read(MODEL));
}

#[test]
fn a_checkpoint_of_another_recipe_or_other_data_is_not_resumed() {
    let folder = project(|recipe| recipe.replace("epochs = 16", "epochs = 1"));
    folder.trainer(&TRAIN).succeeded();
    let recipe = String::from_utf8(folder.read("recipe.toml")).unwrap();
    folder.write("recipe.toml", recipe.replace("tagger = 1e-2", "tagger = 1e-3"));
    folder.trainer(&TRAIN).failed_with("tagger.checkpoint comes from a different recipe");
    folder.write("recipe.toml", recipe).write("train.json", documents(9, 60).to_string());
    folder
        .trainer(&TRAIN)
        .failed_with("relations.checkpoint comes from a different recipe or different data");
}

#[test]
fn a_bad_recipe_or_bad_data_is_refused_before_training() {
    for (from, to, message) in [
        ("epochs = 2", "epoch = 2", "unknown field `epoch`"),
        ("linker = 1e-2", "linkr = 1e-2", "no parameter's name starts with \"linkr\""),
        (
            "LOC =",
            "GPE =",
            "train.json: the document \"0\": the model does not know the entity type \"LOC\"",
        ),
        ("bilinear_block = 8", "bilinear_block = 7", "the bilinear block must divide the width"),
    ] {
        let folder = project(|recipe| recipe.replace(from, to));
        folder.trainer(&TRAIN).failed_with(message);
        assert!(!folder.path("runs").exists());
    }
}

#[test]
fn a_loss_that_is_not_finite_stops_the_run() {
    project(|recipe| recipe.replace("3e-3", "1e30"))
        .trainer(&TRAIN)
        .failed_with("the loss is not finite");
}

#[test]
fn cuda_trains_or_says_in_one_line_what_is_missing() {
    let folder = project(|recipe| recipe.replace("epochs = 16", "epochs = 1"));
    let ran = folder.trainer(&[&TRAIN[..], &["--backend", "cuda"]].concat());
    if !folder.path(MODEL).exists() {
        ran.failed_with("CUDA needs");
        assert_eq!(ran.stderr.lines().count(), 1);
    }
}

#[test]
fn the_bundled_recipe_is_part_of_the_program() {
    let printed = Folder::new().trainer(&["recipe", "bundled"]);
    assert_eq!(printed.succeeded(), fixture_text("../../trainer/recipes/bundled.toml"));
}
