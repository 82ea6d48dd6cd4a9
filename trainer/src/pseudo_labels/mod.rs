//! Pseudo-labelling: adds the facts that a corpus's labels miss, from a model and mined rules.

mod beliefs;
mod rules;
mod teacher;

use anyhow::{Context, Result};
use ncdre_document::{Document, Fact, Status};
use ncdre_kernels::Kernels;
use ncdre_pipeline::{Clues, Options, Pipeline};
use serde::{Deserialize, Serialize};

use crate::evaluate::par_map;
use crate::labels::is_true;
use beliefs::{Beliefs, certain, key};
pub use rules::Rules;
pub use teacher::Teacher;

/// A fact with a lower probability than this counts as false.
const MIN_SCORE: f32 = 0.05;

#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct PseudoLabelling {
    /// Added to the model's log odds, because it may have been trained on these facts as negatives.
    #[serde(default)]
    boost: f32,
    /// The confidence that a rule must exceed to be used. `None` uses no rules.
    pub rules_above: Option<f32>,
}

impl PseudoLabelling {
    /// The documents with pseudo-labels added as predicted facts with scores. They are marked as
    /// not done, so that the loss treats those scores as soft labels.
    pub fn label<B: Kernels>(
        self,
        documents: &[Document],
        pipeline: &Pipeline<B>,
        rules: &Rules,
    ) -> Result<Vec<Document>> {
        let (config, odds) = (pipeline.config(), self.boost.exp());
        let boosted = |score: f32, by: f32| score * by / (score * by + 1.0 - score);
        let threshold = boosted(MIN_SCORE, odds.recip());
        let options = Options { threshold, clues: Clues::Top(0), ..Options::default() };
        let add_pseudo_labels = |(labelled, predicted): (&Document, Document)| {
            let mut beliefs = Beliefs::new();
            for fact in &predicted.facts {
                beliefs.insert(key(fact, config)?, boosted(fact.score.unwrap_or(0.0), odds));
            }
            beliefs.extend(certain(labelled, config)?);
            rules.apply(&mut beliefs, labelled);

            let mut facts = labelled.facts.clone();
            for fact in &mut facts {
                fact.status = if is_true(fact, labelled) { Status::Confirmed } else { fact.status };
                beliefs.remove(&key(fact, config)?);
            }
            beliefs.retain(|_, score| *score >= MIN_SCORE);
            facts.extend(beliefs.into_iter().map(|([head, tail, relation], score)| Fact {
                status: Status::Predicted,
                score: Some(score),
                ..Fact::confirmed(head, tail, config.relations[relation].clone())
            }));
            Ok(Document { facts, done: false, ..labelled.clone() })
        };
        let parts = par_map::<B, _, _>(&Vec::from_iter(documents.chunks(64)), |part| {
            let predicted =
                pollster::block_on(pipeline.extract_all(part.to_vec(), options, |_| ()))?;
            part.iter().zip(predicted).map(add_pseudo_labels).collect::<Result<Vec<_>>>()
        });
        Ok(parts.context("completing the labels")?.concat())
    }
}
