//! Self-distillation: whatever nobody decided is held at the starting model's score.

use std::collections::HashSet;

use anyhow::{Context, Result};
use ncdre_document::{Document, Fact, Status};
use ncdre_kernels::backend::Cpu;
use ncdre_model::{Calibration, ModelConfig, ModelFile, Precision};
use ncdre_pipeline::{Margin, Options, Pipeline};
use pollster::block_on;

/// The starting model, with the data's entity types added.
pub struct Teacher<'a> {
    pipeline: Pipeline<Cpu>,
    base: &'a ModelConfig,
}

impl<'a> Teacher<'a> {
    pub fn new(relabelled: &ModelFile, base: &'a ModelConfig) -> Result<Self> {
        let pipeline = Pipeline::new(relabelled.clone(), Precision::F32, &Default::default())?;
        Ok(Self { pipeline, base })
    }

    /// Makes an unfinished document of decisions and soft labels. What the model reports and a done
    /// document rules out becomes a rejection. A fact below `min_margin` gets no soft label, and so
    /// counts as a negative.
    pub fn label(&self, document: &mut Document, min_margin: f32) -> Result<()> {
        let margins = block_on(self.margins(document.unlabelled(), min_margin))
            .with_context(|| format!("the document {:?}", document.id))?;
        let was_done = document.done;
        if was_done {
            let predicted = document.facts.iter_mut().filter(|it| it.status == Status::Predicted);
            predicted.for_each(|fact| fact.status = Status::Confirmed);
        }
        document.facts.retain(|fact| fact.status != Status::Predicted);
        let index = |fact: &Fact| self.base.relation_index(&fact.relation.id).ok();
        let decided: HashSet<_> =
            document.facts.iter().map(|fact| (fact.head, fact.tail, index(fact))).collect();
        let ignored: HashSet<_> = document.ignored_pairs.iter().copied().collect();
        for Margin { head, tail, relation: class, margin } in margins {
            // The new relations come last, and their untrained scores mean nothing.
            let Some(relation) = self.base.relations.get(class) else { continue };
            if decided.contains(&(head, tail, Some(class))) || ignored.contains(&[head, tail]) {
                continue;
            }
            let status = match was_done && document.judges(&relation.id) {
                true if margin > 0.0 => Status::Rejected,
                true => continue,
                false => Status::Predicted,
            };
            // The loss works on raw logits, so the score is not calibrated.
            let score = Some(Calibration::default().score(margin));
            let fact = Fact::confirmed(head, tail, relation.clone());
            document.facts.push(Fact { status, score, ..fact });
        }
        // Every old relation has a target now. Only a new one can still be unjudged.
        let new = &self.pipeline.config().relations[self.base.relations.len()..];
        if new.iter().all(|relation| document.judges(&relation.id)) {
            document.judged = None;
        } else if let Some(judged) = &mut document.judged {
            judged.extend(self.base.relations.iter().map(|relation| relation.id.clone()));
        }
        document.done = false;
        Ok(())
    }

    async fn margins(&self, document: Document, min: f32) -> ncdre_model::Result<Vec<Margin>> {
        let mut reading = self.pipeline.read(document, Options::default(), |_| ()).await?;
        self.pipeline.margins(&mut reading, min).await
    }
}

/// Whether it is a soft label of a fact that the starting model reports.
pub fn is_held_true(fact: &Fact) -> bool {
    fact.status == Status::Predicted && fact.score > Some(0.5)
}
