//! What users stored with a release opens whole. `fixtures/released` holds the files.

use serde_json::Value;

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
