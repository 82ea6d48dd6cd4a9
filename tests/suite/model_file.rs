use burn::tensor::TensorData;
use ncdre_kernels::backend::Cpu;
use ncdre_model::{ClueForm, Error, ModelFile, Precision, weights};
use ncdre_pipeline::Pipeline;

use crate::support::*;

fn load(bytes: &[u8]) -> Result<Pipeline<Cpu>, Error> {
    Pipeline::new(ModelFile::from_bytes(bytes)?, Precision::F32, &Default::default())
}

#[test]
fn large_matrices_are_stored_within_half_a_step_and_the_rest_exactly() {
    let mut file = tiny_model(ClueForm::Normalised);
    file.config.encoder.vocabulary = 2000;
    file.weights = weights::collect(&file.config.init::<Cpu>(&Default::default()));
    file.weights.get_mut("embeddings.table").unwrap().as_mut_slice().unwrap()[..24].fill(0.0_f32);
    let mut stored = ModelFile::from_bytes(&pollster::block_on(file.to_bytes()).unwrap()).unwrap();

    stored
        .weights
        .insert("embeddings.table".into(), stored.quantised["embeddings.table"].to_data());
    let [before, after] = [&mut file, &mut stored]
        .map(|file| file.weights.remove("embeddings.table").unwrap().to_vec::<f32>().unwrap());
    assert_ne!(before, after);
    for (before, after) in before.chunks(24).zip(after.chunks(24)) {
        let step = before.iter().fold(0.0, |peak, value| value.abs().max(peak)) / 127.0;
        assert_close("row", after, before, step * 0.501);
    }
    assert_eq!((file.weights, file.config), (stored.weights, stored.config));
}

#[test]
fn any_truncation_is_an_error() {
    let (bytes, mut random) = (tiny_model_bytes(), fastrand::Rng::with_seed(1));
    for length in (0..200).map(|_| random.usize(40..bytes.len())).chain([40, bytes.len() - 1]) {
        let message = load(&bytes[..length]).err().unwrap().to_string();
        assert!(message.contains("truncated"), "{length}: {message}");
    }
}

#[test]
fn any_flipped_bit_is_an_error() {
    let (bytes, mut random) = (tiny_model_bytes(), fastrand::Rng::with_seed(2));
    for _ in 0..500 {
        let (mut damaged, at) = (bytes.clone(), random.usize(..bytes.len()));
        damaged[at] ^= 1 << random.u8(..8);
        assert!(load(&damaged).is_err(), "byte {at}");
    }
}

#[test]
fn a_missing_extra_or_misshapen_tensor_is_named() {
    let message = |change: fn(&mut ModelFile) -> Option<TensorData>| {
        let mut file = tiny_model(ClueForm::Normalised);
        change(&mut file);
        Pipeline::<Cpu>::new(file, Precision::F32, &Default::default()).err().unwrap().to_string()
    };
    assert!(
        message(|file| file.weights.remove("tagger.casing")).contains("tagger.casing is missing")
    );
    assert!(
        message(|file| file.weights.insert("spare".into(), [1.0].into()))
            .contains("spare is not part")
    );
    assert!(
        message(|file| file.weights.insert("tagger.casing".into(), [1.0].into()))
            .contains("has shape")
    );
}

#[test]
fn the_commands_name_what_is_wrong_with_a_model_file() {
    let (folder, bytes) = (Folder::new(), tiny_model_bytes());
    let mut newer = bytes.clone();
    let version = newer.windows(9).position(|window| window == br#"format\":"#).unwrap() + 9;
    newer[version] = b'9';
    let other_weights = std::fs::read(fixture("encoder/model.safetensors")).unwrap();
    for (contents, message) in [
        (&bytes[..bytes.len() / 2], "it is truncated"),
        (&b""[..], "not an ncdre model file"),
        (b"<!doctype html><title>404</title>", "not an ncdre model file"),
        (&other_weights, "not an ncdre model file"),
        (&newer, "upgrade ncdre"),
    ] {
        folder.write("m.ncdre", contents);
        folder.ncdre(&["extract", "--text", BORN, "--model", "m.ncdre"]).failed_with(message);
        folder.ncdre(&["info", "--model", "m.ncdre"]).failed_with(message);
    }
    folder.ncdre(&["info", "--model", "absent.ncdre"]).failed_with("cannot read absent.ncdre");
}

#[test]
fn the_bundled_model_is_small_enough_and_gives_its_known_answer() {
    let bytes = std::fs::read(fixture("../../models/bundled.ncdre")).unwrap();
    assert!(bytes.len() <= 45 << 20);
    pollster::block_on(load(&bytes).unwrap().check_device()).unwrap();
}
