//! Against the PyTorch version in `tests/reference`, and against `transformers`.

use std::collections::BTreeMap;

use burn::backend::Autodiff;
use burn::prelude::*;
use burn::tensor::backend::AutodiffBackend;
use ncdre_document::Document;
use ncdre_kernels::backend::{Cpu, PlainCpu};
use ncdre_kernels::{Kernels, floats};
use ncdre_model::encoder::Symbol;
use ncdre_model::ncdre::Graph;
use ncdre_model::nn::Dropout;
use ncdre_model::weights::{self, Weights};
use ncdre_model::{ClueForm, ModelFile, Precision, Tokenizer};
use ncdre_pipeline::{Passage, Pipeline};
use ncdre_train::encoder::Encoder;
use pollster::block_on;

use crate::support::{assert_close, fixture_tensors, fixture_text, parity_documents, tiny_model};

const TOLERANCE: f32 = 1e-4;

#[track_caller]
fn check<B: Backend, const D: usize>(name: &str, ours: Tensor<B, D>, expected: &Weights) {
    let shape = &expected[name].shape;
    let padding = ours.dims().iter().zip(shape.iter()).map(|(a, b)| a - b).max();
    assert!(padding < Some(8), "{name}");
    let ours = ours.slice(shape.dims::<D>().map(|size| 0..size)).into_data();
    assert_close(name, ours.as_slice().unwrap(), expected[name].as_slice().unwrap(), TOLERANCE);
}

fn expected(document: &Document) -> Weights {
    fixture_tensors(&format!("parity/{}.safetensors", document.id))
}

fn passage(document: &Document, file: &ModelFile) -> Passage {
    let words = Tokenizer::from_json(&file.tokenizer).unwrap().words(document).unwrap();
    Passage::split(document, &words, &file.config).unwrap().remove(0)
}

fn check_stages<B: Kernels>() {
    let device = Default::default();
    for (form, prefix) in [(ClueForm::Normalised, ""), (ClueForm::Printed, "printed_")] {
        let file = tiny_model(form);
        let model =
            weights::load(file.config.init::<B>(&device), file.weights.clone(), &device).unwrap();
        for document in parity_documents() {
            let (expected, passage) = (expected(&document), passage(&document, &file));
            let encoding =
                model.ncdre.encode(&[&passage.input], &model.embeddings, &mut Dropout::off());
            let pairs = model.ncdre.classify(&encoding, &[&passage.pairs(&file.config)]);
            let graph = Graph::new(&passage.input);
            let masks = Graph::masks::<B>([&graph].into_iter(), graph.node_count(), &device)
                .squeeze_dim::<3>(0);
            check("tokens", encoding.encoded.tokens, &expected);
            check("masks", masks.equal_elem(0.0).float(), &expected);
            check("nodes", encoding.nodes, &expected);
            check("entities", encoding.entities, &expected);
            check(&format!("{prefix}attention"), pairs.attention, &expected);
            check(&format!("{prefix}logits"), pairs.logits, &expected);
        }
    }
}

#[test]
fn a_heatmap_that_is_made_on_the_host_matches_pytorch_in_both_forms() {
    for (form, name) in
        [(ClueForm::Normalised, "attention"), (ClueForm::Printed, "printed_attention")]
    {
        let (file, document) = (tiny_model(form), parity_documents().remove(0));
        let (expected, passage) = (expected(&document), passage(&document, &file));
        let rows = expected[name].as_slice::<f32>().unwrap().chunks(passage.input.tokens.len());
        let pairs = passage.pairs(&file.config);
        let padded = Pipeline::<PlainCpu>::new(file, Precision::F32, &Default::default()).unwrap();
        let mut reading = block_on(padded.read(document, Default::default(), |_| ())).unwrap();
        for (pair, row) in pairs.into_iter().zip(rows) {
            let words = block_on(padded.explain(&mut reading, pair, None)).unwrap().words;
            let ours = Vec::from_iter(words.iter().map(|word| word.weight));
            let theirs = passage.words.iter().map(|word| row[word.tokens.clone()].iter().sum());
            assert_close(name, &ours, &Vec::from_iter(theirs), TOLERANCE);
        }
    }
}

fn check_gradients<B: Kernels + AutodiffBackend>() {
    let (file, device) = (tiny_model(ClueForm::Normalised), Default::default());
    let mut leaves = BTreeMap::new();
    let model = weights::assign(file.config.init::<B>(&device), |name, _| {
        let leaf = weights::flatten::<B>(file.weights[name].clone(), &device).require_grad();
        leaves.insert(format!("gradient/{name}"), leaf.clone());
        Ok(leaf)
    })
    .unwrap();
    let document = &parity_documents()[0];
    let passage = passage(document, &file);
    let encoding = model.ncdre.encode(&[&passage.input], &model.embeddings, &mut Dropout::off());
    let logits = model.ncdre.classify(&encoding, &[&passage.pairs(&file.config)]).logits;
    let factors = (1..=logits.shape().num_elements()).map(|index| (index as f32).sin()).collect();
    let gradients = (floats(factors, logits.dims(), &device) * logits).sum().backward();

    let mut expected = expected(document);
    expected.retain(|name, _| name.starts_with("gradient/"));
    assert_eq!(
        expected.len(),
        leaves.keys().filter(|name| name.starts_with("gradient/ncdre")).count()
    );
    for (name, theirs) in expected {
        let (ours, theirs) =
            (leaves[&name].grad(&gradients).unwrap(), theirs.to_vec::<f32>().unwrap());
        let largest = theirs.iter().fold(1.0, |peak, value| value.abs().max(peak));
        assert_close(&name, ours.into_data().as_slice().unwrap(), &theirs, TOLERANCE * largest);
    }
}

#[test]
fn every_stage_matches_pytorch_with_the_cpu_kernels() {
    check_stages::<Cpu>();
}

#[test]
fn every_stage_matches_pytorch_with_the_plain_kernels() {
    check_stages::<PlainCpu>();
}

#[test]
fn gradients_match_pytorch_with_the_cpu_kernels() {
    check_gradients::<Autodiff<Cpu>>();
}

#[test]
fn gradients_match_pytorch_with_the_plain_kernels() {
    check_gradients::<PlainCpu>();
}

/// Downloads 90 MB once, into the Hugging Face cache.
#[test]
fn the_encoder_matches_transformers_on_real_minilm_weights() {
    check_encoder("sentence-transformers/all-MiniLM-L6-v2", "minilm.safetensors");
}

#[test]
fn the_encoder_matches_transformers_on_real_roberta_weights() {
    check_encoder("FacebookAI/roberta-base", "roberta.safetensors");
}

fn check_encoder(model: &str, expected: &str) {
    let Encoder { config, tokenizer, embeddings, bert } =
        Encoder::read(model, "".as_ref()).unwrap();
    let tokenizer = Tokenizer::from_json(&tokenizer).unwrap();
    let device = Default::default();
    let table = Weights::from([("table".into(), embeddings)]);
    let embeddings = weights::load(config.init_embeddings::<Cpu>(&device), table, &device).unwrap();
    let bert = weights::load(config.init::<Cpu>(&device), bert, &device).unwrap();

    let expected = fixture_tensors(expected);
    let pieces =
        tokenizer.words(&Document::new("", fixture_text("encoded.txt")).unwrap()).unwrap().pieces;
    let ids: Vec<_> = expected["ids"].iter::<f32>().map(|id| id as usize).collect();
    assert_eq!([&config.frame[..1], &pieces, &config.frame[1..]].concat(), ids);

    let symbols = pieces.iter().map(|&it| Symbol { piece: Some(it), extra: None }).collect();
    let no_extras = Tensor::zeros([1, config.width], &device);
    let output = bert.forward(&[symbols], (&embeddings, no_extras), &mut Dropout::off());
    let ours = Tensor::cat(vec![output.cls, output.tokens], 0).into_data().to_vec().unwrap();
    let theirs = expected["hidden"].to_vec::<f32>().unwrap();
    assert_close("hidden", &ours, &theirs[..theirs.len() - config.width], TOLERANCE);
}
