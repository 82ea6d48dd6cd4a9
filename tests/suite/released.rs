//! What users stored with a release opens whole. `fixtures/released` holds the files.

use ncdre_kernels::backend::Cpu;
use ncdre_model::weights::Weights;
use ncdre_train::{Corpus, Finetuning, files};
use safetensors::tensor::TensorView;
use serde_json::{Value, json};

use crate::support::*;

fn released(name: &str) -> String {
    fixture("released").join(name).display().to_string()
}

#[track_caller]
fn assert_gives_the_released_scores(folder: &Folder, model: &str, tolerance: f32) {
    let mut document: Value =
        serde_json::from_str(fixture_text("released/documents.jsonl").lines().next().unwrap())
            .unwrap();
    let fields = document.as_object_mut().unwrap();
    fields.retain(|key, _| ["text", "entities"].contains(&key.as_str()));
    folder.write("first.jsonl", document.to_string());
    let found = folder.extract(&["first.jsonl", "--model", model, "--threshold", "0"]);
    let expected: Value = serde_json::from_str(&fixture_text("released/scores.json")).unwrap();
    assert_eq!(items(&found[0]["relations"]).len(), items(&expected).len());
    for fact in items(&found[0]["relations"]) {
        let key = ["head", "tail", "relation"].map(|field| fact[field].clone());
        let row = items(&expected).iter().find(|row| items(row)[..3] == key).unwrap();
        assert_close("score", &[number(&fact["score"])], &[number(&row[3])], tolerance);
    }
}

#[test]
fn a_released_model_file_gives_the_scores_that_it_gave() {
    assert_gives_the_released_scores(&Folder::new(), &released("released.ncdre"), 1e-4);
}

#[test]
fn a_released_checkpoint_resumes_to_the_model_that_the_release_made() {
    let folder = Folder::new();
    folder.write("run/all.checkpoint", std::fs::read(released("all.checkpoint")).unwrap());
    let data = fixture("").display().to_string();
    let ran = folder.trainer(&["train", &released("recipe.toml"), "--data", &data, "--run", "run"]);
    ran.succeeded();
    assert!(!ran.stderr.contains("all: 0 of"), "{}", ran.stderr);
    assert_gives_the_released_scores(&folder, "run/released.ncdre", 1e-3);
}

#[test]
fn a_released_checkpoint_resumes_though_its_recipe_has_gained_an_init() {
    let folder = Folder::new();
    folder.write("run/all.checkpoint", std::fs::read(released("all.checkpoint")).unwrap());
    let recipe = fixture_text("released/recipe.toml");
    let train = |init: &str| {
        folder.write("recipe.toml", format!("init = {{ {init} }}\n{recipe}"));
        let data = fixture("").display().to_string();
        folder.trainer(&["train", "recipe.toml", "--data", &data, "--run", "run"])
    };
    train("classifier = 'fan-in'").succeeded();
    assert_gives_the_released_scores(&folder, "run/released.ncdre", 1e-3);
    train("decoder = 'identity'").failed_with("a different recipe");
}

#[test]
fn released_json_lines_keep_every_field() {
    fn assert_holds(ours: &Value, theirs: &Value) {
        match theirs {
            Value::Object(fields) => {
                fields.iter().for_each(|(key, it)| assert_holds(&ours[key], it))
            }
            Value::Array(all) => {
                assert_eq!(items(ours).len(), all.len());
                items(ours).iter().zip(all).for_each(|(ours, theirs)| assert_holds(ours, theirs));
            }
            _ => assert_eq!(ours, theirs),
        }
    }
    let ran = Folder::new().ncdre(&["convert", &released("documents.jsonl"), "--format", "jsonl"]);
    let stored = fixture_text("released/documents.jsonl");
    let stored = stored.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    assert_holds(&ran.json().into(), &stored.collect());
}

#[test]
fn a_checkpoint_is_checked_against_its_checksum_if_it_has_one() {
    let bytes = std::fs::read(released("all.checkpoint")).unwrap();
    let (_, header) = safetensors::SafeTensors::read_metadata(&bytes).unwrap();
    let mut metadata = header.metadata().clone().unwrap();
    metadata.get_mut("ncdre-checkpoint").unwrap().insert_str(1, r#""crc32":1,"#);
    let tensors = safetensors::SafeTensors::deserialize(&bytes).unwrap().tensors();
    let folder = Folder::new();
    folder.write("run/all.checkpoint", safetensors::serialize(tensors, Some(metadata)).unwrap());
    let data = fixture("").display().to_string();
    let ran = folder.trainer(&["train", &released("recipe.toml"), "--data", &data, "--run", "run"]);
    ran.failed_with("it is damaged");
}

#[test]
fn a_released_checkpoint_resumes_though_its_text_is_now_cleaned_differently() {
    let bytes = std::fs::read(released("all.checkpoint")).unwrap();
    let (_, header) = safetensors::SafeTensors::read_metadata(&bytes).unwrap();
    let mut metadata = header.metadata().clone().unwrap();
    let stamp = metadata.get_mut("ncdre-checkpoint").unwrap();
    let checksums = regex::Regex::new(r#""data_crc32":\[\d+\]"#).unwrap();
    *stamp = checksums.replace(stamp, r#""data_crc32":[1]"#).into_owned();
    let tensors = safetensors::SafeTensors::deserialize(&bytes).unwrap().tensors();
    let folder = Folder::new();
    folder.write("run/all.checkpoint", safetensors::serialize(tensors, Some(metadata)).unwrap());
    let data = fixture("").display().to_string();
    let ran = folder.trainer(&["train", &released("recipe.toml"), "--data", &data, "--run", "run"]);
    assert!(ran.stderr.contains("cleaned text differently"), "{}", ran.stderr);
    assert_gives_the_released_scores(&folder, "run/released.ncdre", 1e-3);
}

/// The checksum of the model that 0.1.0 bundled.
const BUNDLED_CRC32: u32 = 2_443_006_728;

fn finetuning_record() -> Value {
    serde_json::from_str(&fixture_text("released/finetuning.json")).unwrap()
}

fn finetuning() -> Finetuning {
    let (base, base_crc32) = files::read_model(Some(released("released.ncdre").as_ref())).unwrap();
    let data = vec![Corpus::read(released("corrections.jsonl").as_ref()).unwrap()];
    Finetuning {
        base,
        base_crc32,
        data,
        held_out: Vec::new(),
        epochs: 2,
        replaces_labels: false,
        symmetric: Vec::new(),
    }
}

/// Writes a checkpoint of the stage at `index`, with the release's metadata. A whole one is too
/// large to keep.
fn write_checkpoint(
    folder: &Folder,
    [index, step]: [usize; 2],
    model_crc32: u32,
    weights: &Weights,
) {
    let mut stamp = finetuning_record()["stamp"].take();
    stamp["step"] = json!(step);
    let origin = &mut stamp["origin"];
    origin["data_crc32"].as_array_mut().unwrap().truncate(index + 1);
    origin["recipe"]["stages"].as_array_mut().unwrap().truncate(index + 1);
    origin["recipe"]["source"]["model_crc32"] = json!(model_crc32);
    let path =
        format!("run/{}.checkpoint", origin["recipe"]["stages"][index]["name"].as_str().unwrap());
    let tensors = weights.iter().map(|(name, data)| {
        let view = TensorView::new(safetensors::Dtype::F32, data.shape.to_vec(), data.as_bytes());
        (format!("weights/{name}"), view.unwrap())
    });
    let metadata = [("ncdre-checkpoint".to_owned(), stamp.to_string())].into();
    folder.write(&path, safetensors::serialize(tensors, Some(metadata)).unwrap());
}

/// Weights of the shapes that the run has.
fn untrained_weights() -> Weights {
    let (folder, mut finetuning) = (Folder::new(), finetuning());
    write_checkpoint(&folder, [0, 0], finetuning.base_crc32, &Weights::new());
    finetuning.migrated_run(&folder.path("run"), false).unwrap().unwrap().model.weights
}

fn logged(folder: &Folder, stage: &str, key: &str) -> Vec<f32> {
    let lines = String::from_utf8(folder.read(&format!("run/{stage}.log.jsonl"))).unwrap();
    lines.lines().map(|line| number(&serde_json::from_str::<Value>(line).unwrap()[key])).collect()
}

#[test]
fn released_fine_tuning_goes_on_with_the_steps_that_the_release_took() {
    let folder = Folder::new();
    let (data, model) = (released("corrections.jsonl"), released("released.ncdre"));
    let finetune = |more: &[&str]| {
        folder.trainer(&[&["finetune", &data, "-o", "new.ncdre", "--run", "run"], more].concat())
    };
    // The last checkpoint has the settings of every stage. Those before it have none, and start anew.
    write_checkpoint(&folder, [2, 6], finetuning().base_crc32, &untrained_weights());
    finetune(&["--epochs", "2"]).failed_with("a different model");
    let ran = finetune(&["--epochs", "2", "--model", &model]);
    ran.succeeded();
    assert!(ran.stderr.contains("linker: 6 of 6 steps done"), "{}", ran.stderr);
    for stage in ["relations", "tagger"] {
        let expected =
            Vec::from_iter(items(&finetuning_record()["losses"][stage]).iter().map(number));
        assert_close(stage, &logged(&folder, stage, "loss"), &expected, 1e-4);
    }
}

#[test]
fn released_fine_tuning_of_the_bundled_model_goes_on_without_that_model() {
    let folder = Folder::new();
    let mut weights = untrained_weights();
    // No stage trains the embeddings, so this value can only come from the checkpoint.
    weights.get_mut("embeddings.table").unwrap().as_mut_slice::<f32>().unwrap()[0] = 0.125;
    write_checkpoint(&folder, [0, 3], BUNDLED_CRC32, &weights);
    assert!(finetuning().migrated_run(&folder.path("run"), false).is_err());
    // The second time, it resumes from checkpoints that this version has written.
    let [first, second] = [(); 2].map(|()| {
        let run = finetuning().migrated_run(&folder.path("run"), true).unwrap().unwrap();
        run.train::<burn::backend::Autodiff<Cpu>>(&Default::default(), |_, _| Ok(()))
            .unwrap()
            .weights
    });
    assert_eq!(logged(&folder, "relations", "step"), [4.0, 5.0, 6.0, 7.0, 8.0]);
    assert_eq!(first["embeddings.table"], weights["embeddings.table"]);
    assert!(first == second && first != weights);
}

/// A checkpoint has no tokenizer, so such a run borrows today's.
#[test]
fn the_bundled_model_has_the_tokenizer_and_entity_types_of_the_released_one() {
    let (model, mut checksum) = (bundled_model(), flate2::Crc::new());
    checksum.update(model.tokenizer.as_bytes());
    assert_eq!(checksum.sum(), 187_604_022);
    assert_eq!(model.config.entity_types, ["LOC", "MISC", "NUM", "ORG", "PER", "TIME"]);
}
