//! The whole way from text to facts.

use std::slice;

use burn::prelude::*;
use ncdre_document::{Document, Prose};

use crate::facts::Facts;
use crate::layers::by_length;
use crate::linker::Names;
use crate::{
    Error, Kernels, Model, ModelConfig, ModelFile, Options, Passage, Precision, Reading, Result,
    Tokenizer, known_answer,
};

/// This many pairs take about as much of a batch's memory as one token.
const PAIRS_PER_TOKEN: usize = 4;

/// A loaded model.
pub struct Extractor<B: Backend> {
    name: String,
    pub(crate) config: ModelConfig,
    pub(crate) tokenizer: Tokenizer,
    pub(crate) model: Model<B>,
    parameters: usize,
    known_answer: Vec<f32>,
    device: B::Device,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Progress {
    pub stage: Stage,
    pub done: usize,
    pub total: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    Entities,
    Relations,
}

impl<B: Kernels> Extractor<B> {
    pub fn new(file: ModelFile, precision: Precision, device: &B::Device) -> Result<Self> {
        let ModelFile { name, config, tokenizer, weights, rounded, known_answer } = file;
        config.check()?;
        let tokenizer = Tokenizer::from_json(&tokenizer)?;
        if tokenizer.vocabulary_size() > config.encoder.vocabulary {
            return Err(Error::Config("the tokenizer has more pieces than the encoder"));
        }
        let sizes = weights.values().map(TensorData::num_elements);
        let parameters = sizes.chain(rounded.values().map(|matrix| matrix.steps.len())).sum();
        let model = Model::load(&config, (weights, rounded), precision, device)?;
        Ok(Self {
            name,
            config,
            tokenizer,
            model,
            parameters,
            known_answer,
            device: device.clone(),
        })
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn config(&self) -> &ModelConfig {
        &self.config
    }

    pub fn parameters(&self) -> usize {
        self.parameters
    }

    /// Fails if the device does not give the answer that the model file holds for a fixed input.
    /// A shader that a driver rejects can yield wrong numbers with no error.
    pub async fn check_device(&self) -> Result<()> {
        let answer = known_answer::compute(&self.model, &self.config).await?;
        known_answer::compare(&answer, &self.known_answer)
    }

    /// Text in, facts out. Entities that `document` has are kept; its facts are replaced.
    pub async fn extract(
        &self,
        document: Document,
        options: Options,
        report: impl FnMut(Progress),
    ) -> Result<Reading<B>> {
        self.extract_after(None, document, options, report).await
    }

    /// As [`Self::extract`], but passages that `earlier` has too are not scored again, as most
    /// are after someone has corrected an entity.
    pub async fn extract_after(
        &self,
        earlier: Option<Reading<B>>,
        document: Document,
        options: Options,
        mut report: impl FnMut(Progress),
    ) -> Result<Reading<B>> {
        let mut reading = self.read_all(vec![document], options, &mut report).await?.remove(0);
        earlier.into_iter().for_each(|earlier| reading.inherit(earlier));
        self.find_facts(slice::from_mut(&mut reading), options, report).await?;
        Ok(reading)
    }

    /// [`Self::extract`] for many, which a GPU takes in batches. If one fails, all do.
    pub async fn extract_all(
        &self,
        documents: Vec<Document>,
        options: Options,
        mut report: impl FnMut(Progress),
    ) -> Result<Vec<Document>> {
        let mut readings = self.read_all(documents, options, &mut report).await?;
        readings.iter_mut().for_each(|reading| reading.keeps_scores = false);
        self.find_facts(&mut readings, options, report).await?;
        Ok(readings.into_iter().map(Reading::into_document).collect())
    }

    /// All that comes before NC-DRE: mentions and entities, unless given, and passages.
    pub async fn read(
        &self,
        document: Document,
        report: impl FnMut(Progress),
    ) -> Result<Reading<B>> {
        Ok(self.read_all(vec![document], Options::default(), report).await?.remove(0))
    }

    async fn read_all(
        &self,
        documents: Vec<Document>,
        options: Options,
        report: impl FnMut(Progress),
    ) -> Result<Vec<Reading<B>>> {
        let mut documents: Vec<_> = documents.into_iter().map(|it| (Prose::of(&it), it)).collect();
        let raw = documents.iter_mut().filter(|(_, document)| document.entities.is_none());
        self.find_entities(raw.collect(), report).await?;
        let cut = |(prose, document): (Prose, Document)| {
            let mut clean = prose.apply(&document);
            for entity in clean.entities.iter_mut().flatten().filter(|_| options.skip_unknown_types)
            {
                entity.mentions.retain(|_| self.config.entity_types.contains(&entity.kind));
            }
            let passages = Passage::split(&clean, &self.tokenizer.words(&clean)?, &self.config)?;
            let passages = passages.into_iter().map(|passage| passage.into_original(&prose));
            Ok(Reading::new(document, passages.collect()))
        };
        documents.into_iter().map(cut).collect()
    }

    async fn find_entities(
        &self,
        raw: Vec<&mut (Prose, Document)>,
        mut report: impl FnMut(Progress),
    ) -> Result<()> {
        if raw.is_empty() {
            return Ok(());
        } else if self.config.tagger_layers == 0 {
            return Err(Error::NoTagger);
        }
        let (Model { embeddings, tagger, linker, .. }, types) =
            (&self.model, &self.config.entity_types);
        let texts = raw
            .iter()
            .map(|(prose, it)| Ok((prose.text(), self.tokenizer.words(&prose.apply(it))?)));
        let texts: Vec<_> = texts.collect::<Result<_>>()?;
        let report = |done, total| report(Progress { stage: Stage::Entities, done, total });
        let mentions = tagger.find(&texts, embeddings, report).await?;
        let names =
            texts.iter().zip(&mentions).map(|((text, _), it)| Names::new(text, it, types.len()));
        let found = linker.group(&Vec::from_iter(names), types, &self.device).await?;
        for ((prose, document), entities) in raw.into_iter().zip(found) {
            document.entities = Some(prose.original_entities(entities));
            document.mend_sentences();
        }
        Ok(())
    }

    async fn find_facts(
        &self,
        readings: &mut [Reading<B>],
        options: Options,
        mut report: impl FnMut(Progress),
    ) -> Result<()> {
        let mut facts: Vec<_> = readings.iter().map(|_| Facts::default()).collect();
        let passages = (readings.iter().enumerate())
            .flat_map(|(index, reading)| (0..reading.passages.len()).map(move |at| [index, at]));
        let batches = by_length::<B, _>(passages.collect(), |&[index, at]| {
            let Passage { input, entities, .. } = &readings[index].passages[at];
            input.tokens.len().max(entities.len().pow(2) / PAIRS_PER_TOKEN)
        });
        for (done, batch) in batches.iter().enumerate() {
            let scored = Reading::scored(readings, batch, (&self.model, &self.config)).await?;
            for (&[index, at], scored) in batch.iter().zip(scored) {
                let Reading { document, passages, .. } = &readings[index];
                facts[index].add(&scored, (&passages[at], document), &self.config, options);
            }
            report(Progress { stage: Stage::Relations, done: done + 1, total: batches.len() });
        }
        for (Reading { document, .. }, facts) in readings.iter_mut().zip(facts) {
            (document.facts, document.done) = (facts.ranked(), false);
        }
        Ok(())
    }
}
