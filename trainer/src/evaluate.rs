//! Runs a model on labelled documents, and scores it.

use std::borrow::Cow;

use anyhow::{Context, Result};
use ncdre_document::Document;
use ncdre_kernels::Kernels;
use ncdre_model::{ModelConfig, ModelFile, Precision};
use ncdre_pipeline::{Clues, Options, Pipeline};
use pollster::block_on;
use rayon::prelude::*;

use crate::faithfulness::{self, ScoreDrops};
use crate::label_names::Renaming;
use crate::scoring::{ClueRanking, KnownFacts, Scope, Scores};
use crate::symmetry;

pub struct Evaluation<'a> {
    /// Whether the model gets only the text.
    pub find_entities: bool,
    pub precision: Precision,
    pub known: Option<&'a KnownFacts>,
    /// Whether to measure faithfulness by masking clue words, which takes seven times as long.
    pub masks_clues: bool,
}

/// Maps `work` over the items, keeping their order. A CPU back end uses all cores. A GPU is fed
/// from this thread alone, because Burn gives each thread its own stream and memory pool.
pub(crate) fn par_map<B: Kernels, T: Sync, U: Send>(
    items: &[T],
    work: impl Fn(&T) -> Result<U> + Sync + Send,
) -> Result<Vec<U>> {
    if B::SCALES_WITH_THREADS {
        items.par_iter().map(work).collect()
    } else {
        items.iter().map(work).collect()
    }
}

impl Evaluation<'_> {
    pub fn new(precision: Precision) -> Self {
        Self { find_entities: false, precision, known: None, masks_clues: false }
    }

    /// Fails if `gold` has an entity type that the model lacks. The model is not run.
    pub fn check(config: &ModelConfig, gold: &[Document]) -> Result<()> {
        gold.iter().try_for_each(|document| {
            (document.entities().iter())
                .try_for_each(|entity| config.entity_type_index(&entity.kind).map(drop))
                .with_context(|| format!("the document {:?}", document.id))
        })
    }

    /// Returns the scores, and the documents with the model's predictions. A gold fact may name its
    /// relation by the label that the model prints.
    pub fn run<B: Kernels>(
        &self,
        file: ModelFile,
        gold: &[Document],
        device: &B::Device,
    ) -> Result<(Scores, Vec<Document>)> {
        let (renaming, mut gold) = (Renaming::of_relations(gold, &file.config), Cow::from(gold));
        if !renaming.relations.is_empty() || !file.config.symmetric.is_empty() {
            for document in gold.to_mut() {
                renaming.apply(document);
                symmetry::orient(document, &file.config);
            }
        }
        let gold = &*gold;
        let pipeline = Pipeline::<B>::new(file, self.precision, device)?;
        let predict = |gold: &Document| {
            block_on(self.predict(&pipeline, gold))
                .with_context(|| format!("the document {:?}", gold.id))
        };
        let (mut predicted, clues, drops): (Vec<_>, Vec<_>, Vec<_>) =
            par_map::<B, _, _>(gold, predict)?.into_iter().collect();
        let scope = Scope::of(gold);
        for (predicted, gold) in predicted.iter_mut().zip(gold) {
            predicted.facts.retain(|fact| scope.covers(fact, gold));
            symmetry::orient(predicted, pipeline.config());
        }
        let mut scores = if self.find_entities {
            Scores::from_raw_text(&predicted, gold)
        } else {
            let facts: Vec<_> = predicted.iter().map(|document| document.facts.clone()).collect();
            Scores::of_facts(&facts, gold, self.known)
        };
        scores.clues = clues.into_iter().flatten().collect();
        scores.score_drops = drops.concat();
        Ok((scores, predicted))
    }

    async fn predict<B: Kernels>(
        &self,
        pipeline: &Pipeline<B>,
        gold: &Document,
    ) -> ncdre_model::Result<(Document, Vec<ClueRanking>, Vec<ScoreDrops>)> {
        let input = if self.find_entities { gold.raw() } else { gold.unlabelled() };
        let options = Options { clues: Clues::Top(0), ..Options::default() };
        let mut reading = pipeline.extract(input, options, |_| ()).await?;
        let mut rankings = Vec::new();
        for fact in &gold.facts {
            if !self.find_entities && !fact.clues.is_empty() && fact.head != fact.tail {
                let explanation =
                    pipeline.explain(&mut reading, [fact.head, fact.tail], None).await?;
                rankings.extend(ClueRanking::of(gold, fact, &explanation.words));
            }
        }
        let drops = match self.masks_clues {
            true => faithfulness::measure(pipeline, &mut reading).await?,
            false => Vec::new(),
        };
        Ok((reading.into_document(), rankings, drops))
    }
}
