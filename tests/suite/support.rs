use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use ncdre_document::{Document, Relation};
use ncdre_kernels::backend::Cpu;
use ncdre_model::weights::{self, Weights, f32_values};
use ncdre_model::{ClueForm, ModelConfig, ModelFile};
use ncdre_train::encoder::Encoder;
use serde_json::Value;

#[path = "../../core/formats/tests/formats/support.rs"]
mod documents;
pub use documents::*;

pub const BORN: &str = "Ada Berg was born in Oslo.";

pub fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures").join(name)
}

pub fn fixture_text(name: &str) -> String {
    std::fs::read_to_string(fixture(name)).unwrap()
}

/// The trainer's built-in paragraphs, as JSON Lines of raw text.
pub fn sample_lines() -> String {
    let samples = fixture_text("../../trainer/src/samples.txt");
    samples.lines().map(|text| format!("{}\n", serde_json::json!({"text": text}))).collect()
}

pub fn fixture_tensors(name: &str) -> Weights {
    let bytes = std::fs::read(fixture(name)).unwrap();
    let tensors = safetensors::SafeTensors::deserialize(&bytes).unwrap().tensors();
    (tensors.into_iter())
        .map(|(name, view)| {
            (name, burn::tensor::TensorData::new(f32_values(view.data()), view.shape().to_vec()))
        })
        .collect()
}

pub fn parity_documents() -> Vec<Document> {
    read_documents(fixture_text("parity/documents.jsonl"))
}

pub fn bundled_model() -> ModelFile {
    ncdre_train::files::read_model(None).unwrap().0
}

pub fn tiny_encoder() -> Encoder {
    Encoder::read("encoder", &fixture("")).unwrap()
}

/// The random model that PyTorch ran, with a random tagger and linker added.
pub fn tiny_model(clue_form: ClueForm) -> ModelFile {
    let Encoder { config: encoder, tokenizer, .. } = tiny_encoder();
    let config = ModelConfig {
        prototype_width: 0,
        symmetric: Default::default(),
        encoder,
        decoder_layers: 2,
        bilinear_block: 8,
        clue_form,
        ablations: Default::default(),
        type_pairs: None,
        calibration: Default::default(),
        tagger_layers: 1,
        coreference_context: 4,
        entity_types: ["LOC", "ORG", "PER"].map(String::from).into(),
        relations: ["R0", "R1", "R2"].map(|id| Relation { id: id.into(), label: id.into() }).into(),
    };
    let mut reference = fixture_tensors("parity/weights.safetensors");
    let mut weights = weights::collect(&config.init::<Cpu>(&Default::default()));
    for (name, tensor) in &mut weights {
        if !name.starts_with("tagger") && !name.starts_with("linker") {
            *tensor = reference.remove(name).expect(name);
        }
    }
    ModelFile {
        name: "tiny".into(),
        config,
        tokenizer,
        weights,
        quantised: Default::default(),
        known_answer: Default::default(),
    }
}

pub fn tiny_model_bytes() -> Vec<u8> {
    pollster::block_on(tiny_model(ClueForm::Normalised).to_bytes()).unwrap()
}

#[track_caller]
pub fn assert_close(what: &str, ours: &[f32], theirs: &[f32], tolerance: f32) {
    assert_eq!(ours.len(), theirs.len(), "{what}: lengths");
    assert!(!ours.is_empty(), "{what}: nothing to compare");
    for (index, (ours, theirs)) in ours.iter().zip(theirs).enumerate() {
        assert!((ours - theirs).abs() <= tolerance, "{what}[{index}]: {ours}, not {theirs}");
    }
}

/// A folder that is removed afterwards, in which the real commands run.
pub struct Folder(tempfile::TempDir);

pub struct Ran {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Folder {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> &Self {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), contents).unwrap();
        self
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.path(name)).unwrap()
    }

    pub fn command(&self, program: &str, arguments: &[&str]) -> Command {
        let built = std::env::current_exe().unwrap().ancestors().nth(2).unwrap().join(program);
        let mut command = Command::new(built);
        command.args(arguments).current_dir(self.0.path());
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    pub fn ncdre(&self, arguments: &[&str]) -> Ran {
        run(&mut self.command("ncdre", arguments), "")
    }

    pub fn trainer(&self, arguments: &[&str]) -> Ran {
        run(&mut self.command("ncdre-train", arguments), "")
    }

    /// The documents that `ncdre extract` prints on the CPU.
    #[track_caller]
    pub fn extract(&self, arguments: &[&str]) -> Vec<Value> {
        self.ncdre(&[&["extract", "--backend", "cpu", "--format", "jsonl"], arguments].concat())
            .json()
    }
}

pub fn run(command: &mut Command, input: &str) -> Ran {
    let mut child = command.spawn().expect("the commands are built: `cargo xtask test` does that");
    child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
    let output = child.wait_with_output().unwrap();
    let [stdout, stderr] =
        [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    Ran { code: output.status.code(), stdout, stderr }
}

impl Ran {
    #[track_caller]
    pub fn succeeded(&self) -> &str {
        assert_eq!(self.code, Some(0), "{}", self.stderr);
        &self.stdout
    }

    #[track_caller]
    pub fn json(&self) -> Vec<Value> {
        self.succeeded().lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    /// Status 1 is an error; a panic would give 101.
    #[track_caller]
    pub fn failed_with(&self, message: &str) {
        assert_eq!(self.code, Some(1), "{}", self.stderr);
        assert!(self.stderr.contains(message), "{message:?} is not in: {}", self.stderr);
    }
}

pub fn items(value: &Value) -> &[Value] {
    value.as_array().unwrap()
}

pub fn number(value: &Value) -> f32 {
    value.as_f64().unwrap() as f32
}

pub fn index(value: &Value) -> usize {
    value.as_u64().unwrap() as usize
}

/// Each fact as "head | label | tail".
pub fn facts(document: &Value) -> Vec<String> {
    let name = |entity: &Value| document["entities"][index(entity)]["name"].as_str().unwrap();
    let line = |fact: &Value| {
        format!(
            "{} | {} | {}",
            name(&fact["head"]),
            fact["label"].as_str().unwrap(),
            name(&fact["tail"])
        )
    };
    items(&document["relations"]).iter().map(line).collect()
}

/// Passes `is_available` on. If it is false, a line that the test harness does not capture says so.
pub fn can_test(is_available: bool, what: impl std::fmt::Debug) -> bool {
    if !is_available {
        let line = format!("skipped, since this machine lacks it: {what:?}\n");
        std::io::stderr().write_all(line.as_bytes()).unwrap();
    }
    is_available
}
