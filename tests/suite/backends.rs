//! Native wgpu, on whatever adapter there is, against PyTorch and the CPU.

use ncdre_document::Document;
use ncdre_kernels::Kernels;
use ncdre_kernels::backend::{Cpu, PlainCpu};
use ncdre_model::{ClueForm, ModelFile, Precision};
use ncdre_pipeline::{Options, Pipeline};
use pollster::block_on;
use serde_json::{Value, json};

use crate::support::*;

fn on_wgpu(folder: &Folder, arguments: &[&str]) -> Vec<Value> {
    let ran =
        folder.ncdre(&[&["extract", "--backend", "wgpu", "--format", "jsonl"], arguments].concat());
    assert!(ran.stderr.contains("running on wgpu"), "{}", ran.stderr);
    assert!(!ran.stderr.contains("running on the CPU"), "{}", ran.stderr);
    ran.json()
}

/// Every score, and every word's weight, in an order that does not depend on the scores.
fn numbers(document: &Value) -> [Vec<f32>; 2] {
    let mut facts = items(&document["relations"]).to_vec();
    facts.sort_by_key(|fact| {
        (index(&fact["head"]), index(&fact["tail"]), fact["relation"].to_string())
    });
    let clues = facts.iter().flat_map(|fact| items(&fact["clues"]));
    [
        facts.iter().map(|fact| number(&fact["score"])).collect(),
        clues.map(|clue| number(&clue["weight"])).collect(),
    ]
}

#[test]
fn wgpu_matches_pytorch_and_the_cpu_on_the_tiny_model() {
    let folder = Folder::new();
    folder
        .write("tiny.ncdre", tiny_model_bytes())
        .write("in.jsonl", fixture_text("parity/documents.jsonl"));
    let arguments = [
        "in.jsonl",
        "--model",
        "tiny.ncdre",
        "--threshold",
        "0",
        "--clues",
        "all",
        "--ignore-decisions",
    ];
    let (gpu, cpu) = (on_wgpu(&folder, &arguments), folder.extract(&arguments));
    for (position, name) in ["short", "long"].into_iter().enumerate() {
        let logits = fixture_tensors(&format!("parity/{name}.safetensors"))["logits"]
            .to_vec::<f32>()
            .unwrap();
        let pytorch: Vec<_> = logits
            .chunks(4)
            .flat_map(|row| [1, 2, 3].map(|at| 1.0 / (1.0 + f32::exp(row[0] - row[at]))))
            .collect();
        let [scores, weights] = numbers(&gpu[position]);
        assert_close("scores", &scores, &pytorch, 1e-4);
        assert_close("weights", &weights, &numbers(&cpu[position])[1], 1e-4);
    }
}

#[test]
fn wgpu_matches_the_cpu_from_raw_text_on_the_bundled_model() {
    let folder = Folder::new();
    let arguments = [
        "--text",
        "Ada Berg was born in Oslo. Berg died in Rome.",
        "--threshold",
        "0.01",
        "--exact",
        "--clues",
        "all",
    ];
    let (gpu, cpu) = (&on_wgpu(&folder, &arguments)[0], &folder.extract(&arguments)[0]);
    assert_eq!(gpu["entities"], cpu["entities"]);
    for (gpu, cpu) in numbers(gpu).iter().zip(numbers(cpu)) {
        assert_close("numbers", gpu, &cpu, 1e-4);
    }
}

#[test]
fn the_known_answer_check_catches_a_wrong_number_in_any_part() {
    let file = ModelFile::from_bytes(&tiny_model_bytes()).unwrap();
    let check = |file| {
        block_on(
            Pipeline::<Cpu>::new(file, Precision::F32, &Default::default()).unwrap().check_device(),
        )
    };
    check(file.clone()).unwrap();
    for name in ["tagger.tags.bias", "ncdre.encoder.norm.bias", "ncdre.classifier.bilinear.bias"] {
        let mut wrong = file.clone();
        wrong.weights.get_mut(name).unwrap().as_mut_slice::<f32>().unwrap()[0] += 0.5;
        assert!(check(wrong).unwrap_err().to_string().contains("known-answer"), "{name}");
    }
}

#[test]
fn a_corpus_in_batches_on_wgpu_gives_what_the_cpu_gives_one_by_one() {
    let mut random = fastrand::Rng::with_seed(3);
    let document = |id: usize| {
        let names = random.usize(2..if id.is_multiple_of(9) { 40 } else { 6 });
        let text: String =
            (0..names).map(|_| format!("Ao {}. ", "and so ".repeat(random.usize(..4)))).collect();
        let kind = if id == 5 { "UNKNOWN" } else { "PER" };
        let entity = |(start, _): (usize, &str)| json!({"type": kind, "mentions": [{"start": start, "end": start + 2}]});
        format!(
            "{}\n",
            json!({"id": id, "text": text, "entities": Vec::from_iter(text.match_indices("Ao").take(4).map(entity))})
        )
    };
    let folder = Folder::new();
    folder
        .write("tiny.ncdre", tiny_model_bytes())
        .write("in.jsonl", (0..40).map(document).collect::<String>());
    let [gpu, cpu] = ["wgpu", "cpu"].map(|backend| {
        let options =
            ["--model", "tiny.ncdre", "--threshold", "0", "--clues", "all", "--format", "jsonl"];
        let ran =
            folder.ncdre(&[&["extract", "in.jsonl", "--backend", backend], &options[..]].concat());
        assert!(
            ran.stderr.contains("the document \"5\": the model does not know"),
            "{}",
            ran.stderr
        );
        Vec::from_iter(ran.stdout.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()))
    });
    assert_eq!((gpu.len(), cpu.len()), (39, 39));
    for (gpu, cpu) in gpu.iter().zip(&cpu) {
        assert_eq!(gpu["id"], cpu["id"]);
        for (gpu, cpu) in numbers(gpu).iter().zip(numbers(cpu)) {
            assert_close("numbers", gpu, &cpu, 1e-4);
        }
    }
}

#[test]
fn raw_texts_in_one_batch_give_what_each_gives_alone() {
    let file = bundled_model();
    let texts = [
        BORN,
        "",
        "Marit Velde joined the Bank of Norway in 1998. Velde died in Bergen.",
        "It rained.",
    ];
    let documents = texts.map(|text| Document::new("", text).unwrap());
    let batched =
        Pipeline::<PlainCpu>::new(file.clone(), Precision::F32, &Default::default()).unwrap();
    let batched =
        block_on(batched.extract_all(documents.to_vec(), Options::default(), |_| ())).unwrap();
    let alone = Pipeline::<Cpu>::new(file, Precision::F32, &Default::default()).unwrap();
    let facts = |document: &Document| {
        Vec::from_iter(document.facts.iter().map(|it| (it.head, it.tail, it.relation.clone())))
    };
    for (batched, document) in batched.iter().zip(documents) {
        let alone =
            block_on(alone.extract(document, Options::default(), |_| ())).unwrap().into_document();
        assert_eq!((&batched.entities, facts(batched)), (&alone.entities, facts(&alone)));
    }
    assert!(!batched[2].facts.is_empty());
}

#[test]
fn passages_whose_pairs_take_unequal_rounds_share_a_batch() {
    fn scores<B: Kernels>() -> Vec<f32> {
        let line = |names: usize| {
            let entity =
                |at| json!({"type": "PER", "mentions": [{"start": 3 * at, "end": 3 * at + 2}]});
            let entities = Vec::from_iter((0..names).map(entity));
            format!("{}\n", json!({"text": "Ao ".repeat(names), "entities": entities}))
        };
        let documents = read_documents([25, 3, 20].map(line).concat());
        let file = tiny_model(ClueForm::Normalised);
        let extractor = Pipeline::<B>::new(file, Precision::F32, &Default::default()).unwrap();
        let options = Options { threshold: 0.0, ..Options::default() };
        let mut read = block_on(extractor.extract_all(documents, options, |_| ())).unwrap();
        for document in &mut read {
            document.facts.sort_by_key(|it| (it.head, it.tail, it.relation.id.clone()));
        }
        read.iter().flat_map(|it| &it.facts).map(|fact| fact.score.unwrap()).collect()
    }
    let batched = scores::<PlainCpu>();
    assert_eq!(batched.len(), 3 * (25 * 24 + 3 * 2 + 20 * 19));
    assert_close("scores", &batched, &scores::<Cpu>(), 1e-4);
}
