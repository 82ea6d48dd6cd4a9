//! What each loss counts, and that padding changes none of it.

use std::collections::BTreeMap;

use burn::backend::Autodiff;
use burn::tensor::backend::AutodiffBackend;
use ncdre_document::{Document, Fact, Relation, Status};
use ncdre_kernels::Kernels;
use ncdre_kernels::backend::{Cpu, PlainCpu};
use ncdre_model::{Ablations, ClueForm, ModelFile, Tokenizer, weights};
use ncdre_train::Objective;

use crate::support::*;

const EVERY_PAIR: &str = r#"{"kind": "relations", "dropout": 0}"#;

fn done_documents() -> Vec<Document> {
    parity_documents().into_iter().map(|document| Document { done: true, ..document }).collect()
}

/// The loss of `documents` as one batch, and then every gradient.
fn differentiate<B: Kernels + AutodiffBackend>(
    objective: &str,
    file: &ModelFile,
    documents: &[Document],
) -> (f32, BTreeMap<String, Vec<f32>>) {
    let (device, mut leaves) = (Default::default(), BTreeMap::new());
    let model = weights::assign(file.config.init::<B>(&device), |name, _| {
        let leaf = weights::flatten::<B>(file.weights[name].clone(), &device).require_grad();
        leaves.insert(name.to_owned(), leaf.clone());
        Ok(leaf)
    });
    let objective: Objective = serde_json::from_str(objective).unwrap();
    let tokenizer = Tokenizer::from_json(&file.tokenizer).unwrap();
    let examples = |document| objective.examples(document, &file.config, &tokenizer).unwrap();
    let examples: Vec<_> = documents.iter().flat_map(examples).collect();
    let batch: Vec<_> = examples.iter().map(|example| (example, 7)).collect();
    let loss = objective.loss(&batch, &Default::default(), &model.unwrap(), &device);
    let gradients = loss.backward();
    let gradients = leaves.into_iter().filter_map(|(name, leaf)| {
        Some((name, leaf.grad(&gradients)?.into_data().to_vec().unwrap()))
    });
    (loss.into_data().to_vec().unwrap()[0], gradients.collect())
}

fn loss(objective: &str, document: &Document) -> f32 {
    let file = tiny_model(ClueForm::Normalised);
    differentiate::<Autodiff<Cpu>>(objective, &file, std::slice::from_ref(document)).0
}

/// PyTorch's, for the document's pairs in order: the threshold and then three relations.
fn logits(document: &Document) -> Vec<([usize; 2], Vec<f32>)> {
    let count = document.entities().len();
    let pairs = (0..count).flat_map(|head| (0..count).map(move |tail| [head, tail]));
    let all =
        fixture_tensors(&format!("parity/{}.safetensors", document.id))["logits"].to_vec().unwrap();
    pairs.filter(|[head, tail]| head != tail).zip(all.chunks(4).map(<[f32]>::to_vec)).collect()
}

fn log_sum_exp(values: &[f32]) -> f32 {
    values.iter().map(|value| value.exp()).sum::<f32>().ln()
}

#[test]
fn a_padded_batch_has_the_loss_and_gradients_of_its_documents_one_by_one() {
    let sampled =
        r#"{"kind": "relations", "dropout": 0, "negative_pairs": 9, "evidence_weight": 0.5}"#;
    let mut documents = done_documents();
    documents[0].facts[0].evidence = vec![1];
    for (objective, ablations) in [
        (sampled, Ablations::default()),
        (sampled, Ablations { structured_masks: false, c_msa: true }),
        (sampled, Ablations { structured_masks: true, c_msa: false }),
        (r#"{"kind": "mentions"}"#, Ablations::default()),
    ] {
        let mut file = tiny_model(ClueForm::Normalised);
        file.config.ablations = ablations;
        let batches = [
            differentiate::<PlainCpu>(objective, &file, &documents),
            differentiate::<Autodiff<Cpu>>(objective, &file, &documents),
        ];
        let [(first_loss, first), (second_loss, second)] =
            [0, 1].map(|at| differentiate::<Autodiff<Cpu>>(objective, &file, &documents[at..=at]));
        for (batch_loss, batch) in batches {
            assert_close("loss", &[batch_loss], &[first_loss + second_loss], 1e-5);
            assert_eq!(Vec::from_iter(batch.keys()), Vec::from_iter(first.keys()));
            for (name, ours) in batch {
                let sums: Vec<_> =
                    first[&name].iter().zip(&second[&name]).map(|(a, b)| a + b).collect();
                let largest = sums.iter().fold(0.01, |peak, value| value.abs().max(peak));
                assert_close(&name, &ours, &sums, 1e-4 * largest);
            }
        }
    }
}

#[test]
fn each_ablation_changes_the_loss() {
    let with = |change: fn(&mut ModelFile)| {
        let mut file = tiny_model(ClueForm::Normalised);
        change(&mut file);
        differentiate::<Autodiff<Cpu>>(EVERY_PAIR, &file, &done_documents()[..1])
    };
    let (full, plain) = (with(|_| ()), with(|file| file.config.ablations.structured_masks = false));
    let without_c_msa = with(|file| file.config.ablations.c_msa = false);
    assert!((full.0 - plain.0).abs() > 1e-4 && (full.0 - without_c_msa.0).abs() > 1e-4);
    assert!(full.1.keys().any(|name| name.contains("c_msa")));
    assert!(!without_c_msa.1.keys().any(|name| name.contains("c_msa")));
}

#[test]
fn the_adaptive_threshold_loss_matches_pytorch() {
    for document in done_documents() {
        let summed =
            fixture_tensors(&format!("parity/{}.safetensors", document.id))["loss"].to_vec::<f32>();
        assert_close("loss", &[loss(EVERY_PAIR, &document)], &[summed.unwrap()[0] / 200.0], 1e-5);
    }
}

#[test]
fn atgl_weighs_each_true_relation_by_alpha_and_the_threshold_by_one() {
    let document = &done_documents()[0];
    let of_pair = |(pair, logits): ([usize; 2], Vec<f32>)| {
        let facts = document.facts.iter().filter(|fact| [fact.head, fact.tail] == pair);
        let classes = facts.map(|fact| 1 + fact.relation.id[1..].parse::<usize>().unwrap());
        let surprise = |class: usize| log_sum_exp(&logits) - logits[class];
        surprise(0) + 16.5 * classes.map(surprise).sum::<f32>()
    };
    let expected = logits(document).into_iter().map(of_pair).sum::<f32>() / 200.0;
    let atgl = r#"{"kind": "relations", "dropout": 0, "loss": {"atgl": {"alpha": 16.5}}}"#;
    assert_close("loss", &[loss(atgl, document)], &[expected], 1e-5);
}

#[test]
fn an_unfinished_document_teaches_only_what_a_person_decided() {
    let mut document = parity_documents().remove(0);
    let fact = |head, tail, id, status| Fact {
        status,
        ..Fact::confirmed(head, tail, Relation::named(id))
    };
    document.facts = vec![
        fact(0, 1, "R0", Status::Confirmed),
        fact(0, 1, "R1", Status::Predicted),
        fact(1, 2, "R2", Status::Rejected),
        fact(2, 0, "R2", Status::Predicted),
    ];
    let logits: BTreeMap<_, _> = logits(&document).into_iter().collect();
    let (confirmed, rejected) = (&logits[&[0, 1]], &logits[&[1, 2]]);
    let expected = log_sum_exp(&confirmed[..2]) - confirmed[1]
        + (log_sum_exp(&[confirmed[0], confirmed[3]]) - confirmed[0])
        + (log_sum_exp(rejected) - rejected[0]);
    assert_close("loss", &[loss(EVERY_PAIR, &document)], &[expected / 200.0], 1e-5);

    document.done = true;
    let mut gold = document.clone();
    gold.facts.retain(|fact| fact.status != Status::Rejected);
    gold.facts.iter_mut().for_each(|fact| fact.status = Status::Confirmed);
    assert_close("done", &[loss(EVERY_PAIR, &document)], &[loss(EVERY_PAIR, &gold)], 1e-6);
}

#[test]
fn an_ignored_pair_is_no_negative() {
    let whole = done_documents().remove(0);
    let filtered = Document { ignored_pairs: vec![[2, 1]], ..whole.clone() };
    let (_, row) = logits(&whole).into_iter().find(|(pair, _)| *pair == [2, 1]).unwrap();
    let difference = loss(EVERY_PAIR, &whole) - loss(EVERY_PAIR, &filtered);
    assert_close("difference", &[difference], &[(log_sum_exp(&row) - row[0]) / 200.0], 1e-5);
}

#[test]
fn a_relation_that_nobody_looked_for_is_no_negative() {
    let mut document = done_documents().remove(0);
    let rejected = Fact::confirmed(1, 2, Relation::named("R2"));
    document.facts = vec![
        Fact::confirmed(0, 1, Relation::named("R1")),
        Fact { status: Status::Rejected, ..rejected },
    ];
    document.judged = Some(vec!["R0".into()]);
    let of_pair = |(pair, logits): ([usize; 2], Vec<f32>)| match pair {
        [0, 1] => {
            log_sum_exp(&[logits[0], logits[2]]) - logits[2] + log_sum_exp(&logits[..2]) - logits[0]
        }
        [1, 2] => log_sum_exp(&[logits[0], logits[1], logits[3]]) - logits[0],
        _ => log_sum_exp(&logits[..2]) - logits[0],
    };
    let expected = logits(&document).into_iter().map(of_pair).sum::<f32>() / 200.0;
    assert_close("loss", &[loss(EVERY_PAIR, &document)], &[expected], 1e-5);
}
