//! Adds the facts that a corpus's labels lack, as a model and some rules judge them.

mod beliefs;
mod rules;
mod teacher;

use anyhow::{Context, Result};
use ncdre_document::{Document, Fact, Status};
use ncdre_kernels::Kernels;
use ncdre_pipeline::{Clues, Options, Pipeline};
use serde::{Deserialize, Serialize};

use crate::evaluate::each;
use crate::labels::is_true;
use beliefs::{Beliefs, certain, key};
pub use rules::Rules;
pub use teacher::Teacher;

/// A less likely fact counts as false.
const LOWEST_SCORE: f32 = 0.05;

#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct PseudoLabelling {
    /// Added to the model's log odds, since it may have learnt these very facts as false.
    #[serde(default)]
    boost: f32,
    /// The least share of its conclusions that a rule must have right. `None` uses no rules.
    pub rules_above: Option<f32>,
}

impl PseudoLabelling {
    /// The documents are no longer done, and their new facts are predicted ones with a score.
    pub fn of<B: Kernels>(
        self,
        documents: &[Document],
        extractor: &Pipeline<B>,
        rules: &Rules,
    ) -> Result<Vec<Document>> {
        let (config, odds) = (extractor.config(), self.boost.exp());
        let boosted = |score: f32, by: f32| score * by / (score * by + 1.0 - score);
        let threshold = boosted(LOWEST_SCORE, odds.recip());
        let options = Options { threshold, clues: Clues::Top(0), ..Options::default() };
        let complete = |(labelled, read): (&Document, Document)| {
            let mut beliefs = Beliefs::new();
            for fact in &read.facts {
                beliefs.insert(key(fact, config)?, boosted(fact.score.unwrap_or(0.0), odds));
            }
            beliefs.extend(certain(labelled, config)?);
            rules.apply(&mut beliefs, labelled);

            let mut facts = labelled.facts.clone();
            for fact in &mut facts {
                fact.status = if is_true(fact, labelled) { Status::Confirmed } else { fact.status };
                beliefs.remove(&key(fact, config)?);
            }
            beliefs.retain(|_, score| *score >= LOWEST_SCORE);
            facts.extend(beliefs.into_iter().map(|([head, tail, relation], score)| Fact {
                status: Status::Predicted,
                score: Some(score),
                ..Fact::confirmed(head, tail, config.relations[relation].clone())
            }));
            Ok(Document { facts, done: false, ..labelled.clone() })
        };
        let parts = each::<B, _, _>(&Vec::from_iter(documents.chunks(64)), |part| {
            let read = pollster::block_on(extractor.extract_all(part.to_vec(), options, |_| ()))?;
            part.iter().zip(read).map(complete).collect::<Result<Vec<_>>>()
        });
        Ok(parts.context("completing the labels")?.concat())
    }
}
