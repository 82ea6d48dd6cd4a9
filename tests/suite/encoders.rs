//! Pretrained encoders, in each form that they are published in.

use ncdre_model::Tokenizer;
use ncdre_train::encoder::Encoder;

use crate::support::*;

fn old_encoder(weights: &[u8], change: impl Fn(String) -> String) -> Result<Encoder, String> {
    let folder = Folder::new();
    folder.write("old/config.json", change(fixture_text("encoder/config.json")));
    folder.write("old/vocab.txt", change(fixture_text("old-encoder/vocab.txt")));
    folder.write("old/pytorch_model.bin", weights);
    Encoder::read("old", &folder.path("")).map_err(|error| format!("{error:#}"))
}

fn state_dict(name: &str) -> Vec<u8> {
    std::fs::read(fixture(&format!("old-encoder/{name}.bin"))).unwrap()
}

fn pieces(encoder: &Encoder, text: &str) -> Vec<usize> {
    Tokenizer::from_json(&encoder.tokenizer).unwrap().pieces(text).unwrap()
}

#[test]
fn a_vocabulary_and_a_state_dict_give_the_same_encoder_as_the_newer_files() {
    let new = tiny_encoder();
    for format in ["zip", "legacy"] {
        let old = old_encoder(&state_dict(format), |text| text.replace('\n', "\r\n")).unwrap();
        assert_eq!(old.config, new.config);
        assert!(old.bert == new.bert && old.embeddings == new.embeddings, "{format}");
        let text = "Renée founded the OSLO museum, in 1998. 東京";
        assert_eq!(pieces(&old, text), pieces(&new, text));
    }
}

#[test]
fn a_vocabulary_with_capitals_keeps_case() {
    let capitals = |text: String| text.replace("\nx\ny\nz\n", "\nA\nB\nC\n");
    let cased = old_encoder(&state_dict("zip"), capitals).unwrap();
    assert_ne!(pieces(&cased, "A"), pieces(&cased, "a"));
}

#[test]
fn a_damaged_state_dict_never_crashes_the_reader() {
    let mut random = fastrand::Rng::with_seed(1);
    for format in ["zip", "legacy"] {
        let whole = state_dict(format);
        for _ in 0..40 {
            assert!(old_encoder(&whole[..random.usize(..whole.len())], |text| text).is_err());
            let mut changed = whole.clone();
            changed[random.usize(..4000)] = random.u8(..);
            if let Ok(encoder) = old_encoder(&changed, |text| text) {
                assert_eq!(encoder.embeddings.shape.to_vec(), [136, 24]);
            }
        }
    }
}

#[test]
fn what_is_not_a_bert_is_refused_with_the_reason() {
    for (from, to, reason) in [
        (r#""bert""#, r#""electra""#, "of the type \"electra\""),
        (r#""gelu""#, r#""relu""#, "GELU"),
        (r#""intermediate_size": 40"#, r#""intermediate_size": 42"#, "shapes"),
    ] {
        let error = old_encoder(&state_dict("zip"), |text| text.replace(from, to)).err().unwrap();
        assert!(error.contains(reason), "{error}");
    }
}
