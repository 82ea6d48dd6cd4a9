//! Scores a model before and after fine-tuning.

use std::collections::HashMap;

use anyhow::Result;
use ncdre_document::{Document, Fact, Status};
use ncdre_kernels::backend::Cpu;
use ncdre_model::{ModelFile, Precision};
use ncdre_pipeline::{Clues, Options, Pipeline};

use super::{Finetuning, MAX_HELD_OUT};
use crate::Evaluation;
use crate::evaluate::par_map;
use crate::labels::is_true;
use crate::scoring::Scores;
use crate::scoring::comparison::before_and_after;

/// The table of scores on the held-out documents. With none, the documents that were trained on
/// at least show whether their labels were learnt.
pub fn scores(finetuning: &Finetuning, before: ModelFile, after: ModelFile) -> Result<String> {
    let relations = after.config.relations.clone();
    if !finetuning.held_out.is_empty() {
        let [before, after] = [before, after].map(|it| on_held_out(it, &finetuning.held_out));
        return Ok(before_and_after("held out", [&before?, &after?], &relations));
    }
    let documents: Vec<_> = finetuning.documents().take(MAX_HELD_OUT).collect();
    let (before, wrong_before) = on_decisions(before, &documents)?;
    let (after, wrong_after) = on_decisions(after, &documents)?;
    let mut table = before_and_after("trained on", [&[before], &[after]], &relations);
    if wrong_before + wrong_after > 0 {
        table += &format!(
            "\nrejected facts that are reported: {wrong_before} before, {wrong_after} after"
        );
    }
    Ok(table)
}

/// Scores the model with the entities given, and then from raw text if it has a tagger.
fn on_held_out(model: ModelFile, gold: &[Document]) -> Result<Vec<Scores>> {
    let modes = [false, true].into_iter().filter(|&raw| !raw || model.config.tagger_layers > 0);
    let score = |find_entities| {
        let evaluation = Evaluation { find_entities, ..Evaluation::new(Precision::Int8) };
        Ok(evaluation.run::<Cpu>(model.clone(), gold, &Default::default())?.0)
    };
    modes.map(score).collect()
}

/// The scores with the entities given, and the number of rejected facts that the model reports. In
/// an unfinished document only the decided facts count.
fn on_decisions(model: ModelFile, documents: &[&Document]) -> Result<(Scores, usize)> {
    let mut gold: Vec<_> = documents.iter().map(|document| document.unlabelled()).collect();
    let (predicted, mut counted, mut rejected) = (predict(model, &gold)?, Vec::new(), 0);
    let key = |fact: &Fact| (fact.head, fact.tail, fact.relation.id.clone());
    for ((document, gold), Document { mut facts, .. }) in
        documents.iter().zip(&mut gold).zip(predicted)
    {
        let decided: HashMap<_, _> = document.decisions().map(|it| (key(it), it.status)).collect();
        let is_rejected = |fact: &&Fact| decided.get(&key(fact)) == Some(&Status::Rejected);
        rejected += facts.iter().filter(is_rejected).count();
        facts.retain(|fact| {
            decided.contains_key(&key(fact))
                || (document.done && document.judges(&fact.relation.id))
        });
        counted.push(facts);
        gold.facts.extend(document.facts.iter().filter(|it| is_true(it, document)).cloned());
    }
    Ok((Scores::of_facts(&counted, &gold, None), rejected))
}

/// The documents with the facts that the model reports in int8, and with entities if they had none.
pub(super) fn predict(model: ModelFile, documents: &[Document]) -> Result<Vec<Document>> {
    let pipeline = Pipeline::<Cpu>::new(model, Precision::Int8, &Default::default())?;
    let options = Options { clues: Clues::Top(0), ..Options::default() };
    par_map::<Cpu, _, _>(documents, |document| {
        let reading = pollster::block_on(pipeline.extract(document.clone(), options, |_| ()))?;
        Ok(reading.into_document())
    })
}
