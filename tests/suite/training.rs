//! `ncdre-train`, from a tiny random encoder, on made-up documents.

use std::io::{BufRead, BufReader};

use ncdre_model::ModelFile;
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

pub const TRAIN: [&str; 2] = ["train", "recipe.toml"];
pub const MODEL: &str = "runs/toy/toy.ncdre";

/// "A B v in C. B sang.", where the verb `v` alone tells the relation.
pub fn documents(seed: u64, count: usize) -> Value {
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

pub fn project(change: impl Fn(&str) -> String) -> Folder {
    let folder = Folder::new();
    folder.write(
        "recipe.toml",
        change(RECIPE).replace("ENCODER", fixture("encoder").to_str().unwrap()),
    );
    folder.write("relations.json", r#"{"born": "place of birth", "died": "place of death"}"#);
    folder.write("train.json", documents(1, 60).to_string());
    folder
}

fn log(folder: &Folder) -> Vec<Value> {
    let lines = String::from_utf8(folder.read("runs/toy/relations.log.jsonl")).unwrap();
    lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

fn losses(folder: &Folder) -> Vec<f32> {
    log(folder).iter().filter_map(|entry| entry.get("loss")).map(number).collect()
}

/// Only the first stage, with its labels from the data, and a test.
pub fn relations_only(recipe: &str) -> String {
    let lines = recipe[..recipe.find("[[stage]]\nname = \"tagger\"").unwrap()].lines();
    let lines =
        lines.filter(|line| !line.starts_with("relations =") && !line.starts_with("entity_types"));
    format!("test = {{ file = 'train.json', take = 20 }}{}\n", Vec::from_iter(lines).join("\n"))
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
    assert_eq!(losses(&killed), losses(&whole));
    assert_eq!(losses(&killed).len(), 16 * 20);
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
        (
            "seed = 1",
            "seed = 1\ntype_pairs = [['LOC', 'PER']]",
            "train.json: the document \"0\": a fact goes from \"PER\" to \"LOC\"",
        ),
        ("dropout = 0.1", "dropout = 1.0", "dropout must be from 0 to below 1"),
        ("name = \"linker\"", "name = \"../linker\"", "cannot be that of a file"),
        ("bilinear_block = 8", "bilinear_block = 7", "the bilinear block must divide the width"),
    ] {
        let folder = project(|recipe| recipe.replace(from, to));
        folder.trainer(&TRAIN).failed_with(message);
        assert!(!folder.path("runs").exists());
    }
}

#[test]
fn a_loss_that_is_not_finite_stops_the_run_and_keeps_the_last_checkpoint() {
    // One step is an epoch, so the first is saved before the second overflows.
    let folder = project(|recipe| recipe.replace("3e-3", "1e30").replace("step = 3", "step = 60"));
    folder.trainer(&TRAIN).failed_with("the loss is not finite at step 2");
    let saved = folder.read("runs/toy/relations.checkpoint");
    folder.trainer(&TRAIN).failed_with("relations: 1 of 16 steps done");
    assert!(folder.read("runs/toy/relations.checkpoint") == saved);
}

#[test]
fn labels_and_type_pairs_come_from_the_data_and_the_run_is_logged() {
    let folder = project(|recipe| relations_only(recipe) + "held_out = { file = 'train.json' }");
    assert!(folder.trainer(&TRAIN).succeeded().starts_with("                     precision"));
    let scores: Vec<_> = log(&folder)
        .iter()
        .filter_map(|it| it.get("held_out").map(|it| number(&it["f1"])))
        .collect();
    assert!(scores.len() == 16 && scores[15] > 0.9, "{scores:?}");
    assert!(
        String::from_utf8(folder.read("runs/toy/relations.svg")).unwrap().contains("held-out F1")
    );

    let mut all = facts(
        &folder.extract(&[
            "train.json",
            "--model",
            MODEL,
            "--threshold",
            "0",
            "--ignore-decisions",
        ])[0],
    );
    all.sort();
    let relations: Vec<_> = all.iter().map(|fact| fact.split(" | ").nth(1).unwrap()).collect();
    assert_eq!(relations, ["born", "died"], "only from PER to LOC");
    folder
        .ncdre(&["extract", "--model", MODEL, "--text", "Ao."])
        .failed_with("not trained to find entities");
}

#[test]
fn init_scales_the_classifier_and_starts_the_decoder_as_the_identity() {
    let weights = |init: &str| {
        let folder = project(|recipe| format!("init = {{ {init} }}{recipe}"));
        let recipe = ncdre_train::Recipe::read(&folder.path("recipe.toml")).unwrap();
        recipe.run(&folder.path(""), folder.path("run")).unwrap().model.weights
    };
    let (usual, changed) = (weights(""), weights("classifier = 'fan-in', decoder = 'identity'"));
    let mut zeroed = Vec::new();
    for (name, tensor) in &changed {
        let values = tensor.as_slice::<f32>().unwrap();
        let variance = values.iter().map(|it| it * it).sum::<f32>() / values.len() as f32;
        if name.starts_with("ncdre.classifier") && name.ends_with("weight") {
            assert_close(name, &[variance * 3.0 * tensor.shape[1] as f32], &[1.0], 0.2);
        } else if let Some(name) = name.strip_prefix("ncdre.decoder.layers.0.") {
            zeroed.extend((name.ends_with("weight") && variance == 0.0).then_some(name));
        } else if name.starts_with("ncdre.encoder") {
            assert_eq!(tensor, &usual[name], "{name}");
        }
    }
    assert_eq!(zeroed, ["c_msa.output.weight", "feed_forward.down.weight", "sm_msa.output.weight"]);
}

#[test]
fn variants_and_seeds_are_trained_apart_and_compared() {
    let folder = project(relations_only);
    let more = [
        "--variants",
        "no-c-msa,no-decoder,printed-clues,4-layers",
        "--seeds",
        "1,2",
        "--epochs",
        "1",
        "--take",
        "6",
    ];
    let ran = folder.trainer(&[&TRAIN[..], &more].concat());
    let rows: Vec<_> = ran.succeeded().lines().skip(1).collect();
    assert!(rows[1].starts_with("no-decoder") && rows[1].contains('±'), "{rows:?}");
    assert!(rows.len() == 9 && rows[5].starts_with("minus no-c-msa"), "{rows:?}");
    let model = |run: &str| {
        ModelFile::from_bytes(&folder.read(&format!("runs/toy/{run}/toy.ncdre"))).unwrap()
    };
    let has = |run, part| model(run).weights.keys().any(|name| name.contains(part));
    assert!(
        has("no-c-msa-1", "sm_msa")
            && !has("no-c-msa-1", "c_msa")
            && !has("no-decoder-1", "sm_msa")
    );
    assert!(has("4-layers-2", "decoder.layers.3") && !has("printed-clues-1", "clue_attention"));
    assert!(model("4-layers-1").weights != model("4-layers-2").weights);
}

#[test]
fn wgpu_trains_as_the_cpu_does() {
    let folder = Folder::new();
    folder
        .write("tiny.ncdre", tiny_model_bytes())
        .write("in.jsonl", fixture_text("parity/documents.jsonl"));
    let ran = folder.trainer(&["check", "in.jsonl", "--model", "tiny.ncdre", "--steps", "2"]);
    let report = ran.succeeded().split_once("wgpu: ").unwrap().1;
    assert!(report.contains("all in one batch: scores within"), "{report}");
    let differences: Vec<f64> = report
        .split(" by ")
        .skip(1)
        .map(|rest| rest.split([',', ' ']).next().unwrap().parse().unwrap())
        .collect();
    assert!(differences.len() == 2 && differences.iter().all(|&it| it < 1e-3), "{report}");
}

#[test]
fn a_completion_restores_the_facts_that_a_corpus_lacks() {
    let second = r#"
        [[stage]]
        name = "completed"
        objective = { kind = "relations", dropout = 0 }
        data = [{ file = "train.json", take = 10 }, { file = "lacking.json", incomplete = true }]
        completion = { rules_above = 0.7 }
        restart = true
        vary = { renamed = 0.5, joined = 0.1 }
        epochs = 16
        documents_per_step = 3
        rates = { ncdre = 3e-3 }"#;
    let folder = project(|recipe| relations_only(recipe) + second);
    let mut lacking = documents(3, 60);
    for document in &mut lacking.as_array_mut().unwrap()[5..] {
        document["labels"] = json!([]);
    }
    folder.write("lacking.json", lacking.to_string());
    let ran = folder.trainer(&TRAIN);
    assert!(ran.stderr.contains("the 5 facts of ./lacking.json are now 60"), "{}", ran.stderr);
    let scores: Value = serde_json::from_slice(&folder.read("runs/toy/scores.json")).unwrap();
    assert!(number(&scores["f1"]) > 0.9, "{scores}");

    let folder =
        project(|recipe| relations_only(recipe) + &second.replace(", incomplete = true", ""));
    folder.trainer(&TRAIN).failed_with("both a completion and an incomplete source");
}

#[test]
fn a_teacher_gives_a_new_model_the_facts_of_unlabelled_documents() {
    let folder = project(str::to_owned);
    folder.trainer(&TRAIN).succeeded();
    let mut unlabelled = documents(3, 60);
    unlabelled.as_array_mut().unwrap().iter_mut().for_each(|it| it["labels"] = json!([]));
    folder.write("unlabelled.json", unlabelled.to_string());
    let recipe = String::from_utf8(folder.read("recipe.toml")).unwrap();
    let taught = format!(
        r#"data = [{{ file = "unlabelled.json", incomplete = true }}]
        completion = {{}}
        teacher = "{MODEL}"
        bf16 = true"#
    );
    let pupil = relations_only(&recipe)
        .replace(r#"data = [{ file = "train.json" }]"#, &taught)
        .replace(r#"name = "toy""#, r#"name = "pupil""#);

    let with_types = |types: &str| {
        let labels = "relations = 'relations.json'\ntype_pairs = 'all'";
        folder.write("pupil.toml", format!("{labels}\nentity_types = {{ {types} }}\n{pupil}"));
    };
    with_types("PER = 'person', LOC = 'location', ORG = 'name'");
    folder.trainer(&["train", "pupil.toml"]).failed_with("its teacher has other relations");
    with_types("PER = 'person', LOC = 'location'");
    folder.trainer(&["train", "pupil.toml"]).succeeded();
    let scores: Value = serde_json::from_slice(&folder.read("runs/pupil/scores.json")).unwrap();
    assert!(number(&scores["f1"]) > 0.9, "{scores}");
}

#[test]
fn cuda_trains_or_says_in_one_line_what_is_missing() {
    let folder = project(|recipe| recipe.replace("epochs = 16", "epochs = 1"));
    let ran = folder.trainer(&[&TRAIN[..], &["--backend", "cuda"]].concat());
    if can_test(std::process::Command::new("nvidia-smi").output().is_ok(), "an NVIDIA GPU") {
        ran.succeeded();
        assert!(folder.path(MODEL).exists());
    } else {
        ran.failed_with("CUDA needs");
        assert_eq!(ran.stderr.lines().count(), 1);
    }
}

#[test]
fn each_built_in_recipe_is_valid_and_can_be_printed() {
    for (name, text) in ncdre_train::BUILT_IN_RECIPES {
        let folder = Folder::new();
        assert_eq!(folder.trainer(&["recipe", name]).succeeded(), text);
        let corpus = match name.split('-').next().unwrap() {
            "bundled" => "redocred",
            "wikipedia" | "teacher" => "docred",
            corpus => corpus,
        };
        folder.trainer(&["train", name]).failed_with(&format!("cannot read ./{corpus}/"));
    }
}

/// The documents of a DocRED file as JSON Lines, with each relation id changed by `rename`.
fn relabelled(documents: &Value, rename: impl Fn(&str) -> Option<&'static str>) -> String {
    let line = |mut document: ncdre_document::Document| {
        document.facts.retain_mut(|fact| {
            let id = rename(&fact.relation.id);
            id.map(|id| fact.relation = ncdre_document::Relation::named(id)).is_some()
        });
        ncdre_formats::json::write_document(&document, ncdre_document::OffsetUnit::CodePoints)
            + "\n"
    };
    read_documents(documents.to_string()).into_iter().map(line).collect()
}

#[test]
fn a_recipe_adds_a_relation_to_a_model_file_and_keeps_those_that_its_data_does_not_judge() {
    let folder = project(relations_only);
    folder.trainer(&TRAIN).succeeded();
    let native = |id: &str| (id == "born").then_some("native");
    folder.write("native.jsonl", relabelled(&documents(4, 60), native));
    folder.write("test.jsonl", relabelled(&documents(5, 40), native));
    folder.write("judged.json", r#"{"native": "native of"}"#);
    folder.write("calibrate.json", documents(6, 120).to_string());
    folder.write(
        "more.toml",
        format!(
            r#"name = "more"
            start_from = "{MODEL}"
            seed = 1
            calibration = {{ data = [{{ file = "calibrate.json", judged = "relations.json" }}] }}
            test = {{ file = "test.jsonl", judged = "judged.json" }}

            [[stage]]
            name = "relations"
            objective = {{ kind = "relations", dropout = 0.1 }}
            data = [
              {{ file = "native.jsonl", judged = "judged.json", weight = 4 }},
              {{ file = "train.json", judged = "relations.json", take = 10 }},
            ]
            epochs = 24
            documents_per_step = 2
            tokens_per_batch = 60
            rates = {{ ncdre = 3e-3 }}"#
        ),
    );
    let ran = folder.trainer(&["train", "more.toml"]);
    ran.succeeded();
    assert!(ran.stderr.contains("the threshold moves by"), "{}", ran.stderr);
    let new: Value = serde_json::from_slice(&folder.read("runs/more/scores.json")).unwrap();
    assert!(number(&new["f1"]) > 0.9, "{new}");
    // Without the mask, 60 documents would have taught that nobody is born or dies.
    let eval = ["eval", "--model", "runs/more/more.ncdre", "--gold", "calibrate.json", "--json"];
    let old = folder.trainer(&eval).json().remove(0);
    assert!(number(&old["r"]) > 0.9, "{old}");
}
