//! Runs a model on labelled documents, and scores it.

use anyhow::{Context, Result};
use ncdre_document::Document;
use ncdre_kernels::Kernels;
use ncdre_model::{ModelConfig, ModelFile, Precision};
use ncdre_pipeline::{Clues, Options, Pipeline};
use pollster::block_on;
use rayon::prelude::*;

use crate::faithfulness::{self, ScoreDrops};
use crate::scoring::{ClueRanking, KnownFacts, Scope, Scores};

pub struct Evaluation<'a> {
    /// Whether the model gets only the text.
    pub find_entities: bool,
    pub precision: Precision,
    pub known: Option<&'a KnownFacts>,
    /// Whether to measure how much facts rest on their clue words, which takes seven times as long.
    pub masks_clues: bool,
}

/// `work` on each item, in order: on all cores, or on this thread alone if it feeds a GPU. Burn
/// gives each thread a stream and memory of its own there.
pub(crate) fn each<B: Kernels, T: Sync, U: Send>(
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

    /// Fails, without running it, if a model could not read `gold` with its entities given.
    pub fn check(config: &ModelConfig, gold: &[Document]) -> Result<()> {
        gold.iter().try_for_each(|document| {
            (document.entities().iter())
                .try_for_each(|entity| config.entity_type_index(&entity.kind).map(drop))
                .with_context(|| format!("the document {:?}", document.id))
        })
    }

    /// The scores, and the documents as the model read them.
    pub fn run<B: Kernels>(
        &self,
        file: ModelFile,
        gold: &[Document],
        device: &B::Device,
    ) -> Result<(Scores, Vec<Document>)> {
        let extractor = Pipeline::<B>::new(file, self.precision, device)?;
        let predict = |gold: &Document| {
            block_on(self.predict(&extractor, gold))
                .with_context(|| format!("the document {:?}", gold.id))
        };
        let (mut predicted, clues, falls): (Vec<_>, Vec<_>, Vec<_>) =
            each::<B, _, _>(gold, predict)?.into_iter().collect();
        let scope = Scope::of(gold);
        for (predicted, gold) in predicted.iter_mut().zip(gold) {
            predicted.facts.retain(|fact| scope.covers(fact, gold));
        }
        let mut scores = if self.find_entities {
            Scores::from_raw_text(&predicted, gold)
        } else {
            let facts: Vec<_> = predicted.iter().map(|document| document.facts.clone()).collect();
            Scores::of_facts(&facts, gold, self.known)
        };
        scores.clues = clues.into_iter().flatten().collect();
        scores.falls = falls.concat();
        Ok((scores, predicted))
    }

    async fn predict<B: Kernels>(
        &self,
        extractor: &Pipeline<B>,
        gold: &Document,
    ) -> ncdre_model::Result<(Document, Vec<ClueRanking>, Vec<ScoreDrops>)> {
        let input = if self.find_entities { gold.raw() } else { gold.unlabelled() };
        let options = Options { clues: Clues::Top(0), ..Options::default() };
        let mut reading = extractor.extract(input, options, |_| ()).await?;
        let mut rankings = Vec::new();
        for fact in &gold.facts {
            if !self.find_entities && !fact.clues.is_empty() && fact.head != fact.tail {
                let explanation =
                    extractor.explain(&mut reading, [fact.head, fact.tail], None).await?;
                rankings.extend(ClueRanking::of(gold, fact, &explanation.words));
            }
        }
        let falls = match self.masks_clues {
            true => faithfulness::measure(extractor, &mut reading).await?,
            false => Vec::new(),
        };
        Ok((reading.into_document(), rankings, falls))
    }
}
