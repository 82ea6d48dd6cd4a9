//! The stages of extraction, from text to facts.

use std::collections::BTreeMap;
use std::slice;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

use burn::prelude::*;
use ncdre_document::{Document, Prose, type_index};
use ncdre_kernels::Kernels;
use ncdre_model::coreference::Names;
use ncdre_model::ncdre::Input;
use ncdre_model::nn::{batch_by_length, retry_smaller};
use ncdre_model::{
    Error, KnownAnswer, Model, ModelConfig, ModelFile, Pool, Precision, Result, Tokenizer,
};

use crate::facts::{Facts, Margin, Options};
use crate::jobs::PASSAGES_AT_ONCE;
use crate::named::{Selected, Selection};
use crate::odds::{Odds, own_margins};
use crate::passage::Passage;
use crate::reading::Reading;
use crate::scored::Scored;

/// This many pairs take about as much of a batch's memory as one token.
const PAIRS_PER_TOKEN: usize = 4;

static NEXT_ID: AtomicU64 = AtomicU64::new(0);

/// A model that is loaded on a device.
pub struct Pipeline<B: Backend> {
    /// Tells this pipeline's readings from those of any other.
    id: u64,
    name: String,
    pub(crate) config: ModelConfig,
    pub(crate) tokenizer: Tokenizer,
    pub(crate) model: Model<B>,
    parameters: usize,
    known_answer: KnownAnswer,
    precision: Precision,
    pub(crate) device: B::Device,
    selection: Arc<Mutex<Option<Arc<Selection>>>>,
    pub(crate) pool: Option<Box<dyn Pool>>,
}

/// How far the work on a document, or on a batch of them, has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Progress {
    /// The stage that is running.
    pub stage: Stage,
    /// How many of the stage's steps are done.
    pub done: usize,
    /// How many steps the stage has.
    pub total: usize,
}

/// A stage of extraction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    /// Finding mentions, and grouping them into entities.
    Entities,
    /// Scoring the relations of each pair.
    Relations,
}

/// One passage of one of several readings.
#[derive(Clone, Copy)]
pub(crate) struct PassageIndex {
    pub reading: usize,
    pub passage: usize,
}

impl<B: Kernels> Pipeline<B> {
    pub fn new(file: ModelFile, precision: Precision, device: &B::Device) -> Result<Self> {
        let ModelFile { name, config, tokenizer, weights, quantised, known_answer } = file;
        config.check()?;
        let tokenizer = Tokenizer::from_json(&tokenizer)?;
        if tokenizer.vocabulary_size() > config.encoder.vocabulary {
            return Err(Error::Config("the tokenizer has more pieces than the encoder"));
        }
        let sizes = quantised.values().map(|matrix| matrix.shape().iter().product::<usize>());
        let parameters = sizes.chain(weights.values().map(TensorData::num_elements)).sum();
        let model = Model::load(&config, weights, quantised, precision, device)?;
        let (id, device) = (NEXT_ID.fetch_add(1, Ordering::Relaxed), device.clone());
        let (selection, pool) = (Arc::default(), None);
        Ok(Self {
            id,
            name,
            config,
            tokenizer,
            model,
            parameters,
            known_answer,
            precision,
            device,
            selection,
            pool,
        })
    }

    /// As [`Self::new`], but fails unless the device agrees with the CPU, on a batch of several tiles
    /// and on the model's known answer.
    pub async fn checked(
        file: ModelFile,
        precision: Precision,
        device: &B::Device,
    ) -> Result<Self> {
        file.compare_with_cpu::<B>(precision, device).await?;
        let pipeline = Self::new(file, precision, device)?;
        pipeline.check_device().await.map(|()| pipeline)
    }

    /// Shares the schema of `other`, which has the same model on another device. Each then takes the
    /// other's readings.
    pub fn become_twin_of<C: Backend>(&mut self, other: &Pipeline<C>) {
        (self.id, self.selection) = (other.id, other.selection.clone());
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
        self.known_answer.check(&self.model, &self.config, self.precision).await
    }

    /// Runs every stage on one document, and caches the scores so that its pairs can be inspected.
    pub async fn extract(
        &self,
        document: Document,
        options: Options,
        mut report: impl FnMut(Progress),
    ) -> Result<Reading> {
        let mut reading = self.read(document, options, &mut report).await?;
        self.find_facts(slice::from_mut(&mut reading), options, &mut report).await?;
        Ok(reading)
    }

    /// Runs every stage on many documents, which a GPU takes in batches. One error fails them all.
    pub async fn extract_all(
        &self,
        documents: Vec<Document>,
        options: Options,
        report: impl FnMut(Progress),
    ) -> Result<Vec<Document>> {
        let readings = self.extract_readings(documents, options, report).await?;
        Ok(readings.into_iter().map(Reading::into_document).collect())
    }

    /// As [`Self::extract_all`], with each document's passages. No scores are cached.
    pub async fn extract_readings(
        &self,
        mut documents: Vec<Document>,
        options: Options,
        mut report: impl FnMut(Progress),
    ) -> Result<Vec<Reading>> {
        self.find_entities(&mut documents, &mut report).await?;
        let readings = documents.into_iter().map(|document| self.split(document, options));
        let mut readings: Vec<_> = readings.collect::<Result<_>>()?;
        readings.iter_mut().for_each(|reading| reading.capacity = 0);
        self.find_facts(&mut readings, options, &mut report).await?;
        Ok(readings)
    }

    /// Runs the stages before NC-DRE: mentions and entities, unless they are given, and passages.
    pub async fn read(
        &self,
        mut document: Document,
        options: Options,
        mut report: impl FnMut(Progress),
    ) -> Result<Reading> {
        self.find_entities(slice::from_mut(&mut document), &mut report).await?;
        self.split(document, options)
    }

    /// Tags the mentions of each document that has no entities yet, and groups them.
    pub async fn find_entities(
        &self,
        documents: &mut [Document],
        report: &mut dyn FnMut(Progress),
    ) -> Result<()> {
        documents.iter().try_for_each(Document::check)?;
        let raw: Vec<_> = documents.iter_mut().filter(|it| it.entities.is_none()).collect();
        if raw.is_empty() {
            return Ok(());
        } else if self.config.tagger_layers == 0 {
            return Err(Error::NoTagger);
        }
        let Model { embeddings, tagger, linker, .. } = &self.model;
        let types = &self.config.entity_types;
        let clean: Vec<_> = raw.iter().map(|document| Prose::of(document)).collect();
        let texts = clean.iter().zip(&raw).map(|(prose, document)| {
            Ok((prose.text(), self.tokenizer.words(&prose.apply(document))?))
        });
        let texts: Vec<_> = texts.collect::<Result<_>>()?;
        let report = |done, total| report(Progress { stage: Stage::Entities, done, total });
        let mentions = tagger.find(&texts, embeddings, self.pool.as_deref(), report).await?;
        let names = texts.into_iter().zip(&mentions);
        let names = names.map(|((text, words), it)| Names::new(text, words, it, &self.config));
        let found = linker.group(&Vec::from_iter(names), types, embeddings, &self.device).await?;
        for ((document, prose), entities) in raw.into_iter().zip(&clean).zip(found) {
            document.entities = Some(prose.original_entities(entities));
            document.mend_sentences();
        }
        Ok(())
    }

    /// Scores every pair of each reading, and replaces its document's facts with those found.
    pub async fn find_facts(
        &self,
        readings: &mut [Reading],
        options: Options,
        report: &mut dyn FnMut(Progress),
    ) -> Result<()> {
        readings.iter().try_for_each(|reading| self.check_owner(reading))?;
        let selection = self.selection();
        let mut facts: Vec<_> = readings.iter().map(|_| Facts::default()).collect();
        let passages =
            readings.iter().enumerate().flat_map(|(reading, Reading { passages, .. })| {
                (0..passages.len()).map(move |passage| PassageIndex { reading, passage })
            });
        let batches = batch_by_length::<B, _>(passages.collect(), &self.device, |at| {
            self.batch_cost(&readings[at.reading].passages[at.passage].input)
        });
        let with_vectors = selection.as_ref().is_some_and(|it| it.needs_vectors);
        let mut submitted = Vec::new().into_iter();
        for (done, batch) in batches.iter().enumerate() {
            if done.is_multiple_of(PASSAGES_AT_ONCE) {
                let next = &batches[done..batches.len().min(done + PASSAGES_AT_ONCE)];
                submitted = self.submit(readings, next, with_vectors).into_iter();
            }
            let scored = if let Some(job) = submitted.next().flatten() {
                let scored = Scored::unpack(&job.await?)?;
                vec![readings[batch[0].reading].cache(batch[0].passage, scored)]
            } else {
                retry_smaller(batch, async |part| self.score(readings, part, &selection).await)
                    .await?
            };
            for (at, scored) in batch.iter().zip(scored) {
                let Reading { document, passages, .. } = &readings[at.reading];
                let scored = (&passages[at.passage], &*scored);
                let odds = Odds::new(self, scored, selection.as_deref(), options.all_relations);
                facts[at.reading].add(&odds, document, options)?;
            }
            report(Progress { stage: Stage::Relations, done: done + 1, total: batches.len() });
        }
        for (Reading { document, .. }, facts) in readings.iter_mut().zip(facts) {
            (document.facts, document.done) = (facts.ranked(), false);
        }
        Ok(())
    }

    /// Every margin above `min_margin`, each from the passage where it is highest.
    pub async fn margins(&self, reading: &mut Reading, min_margin: f32) -> Result<Vec<Margin>> {
        self.check_owner(reading)?;
        let mut highest = BTreeMap::new();
        for passage in 0..reading.passages.len() {
            let scored = self.score_one(reading, passage, &None).await?;
            for (pair, _) in scored.pairs() {
                let [head, tail] = pair.map(|entity| reading.passages[passage].entities[entity]);
                let margins = own_margins(&scored, &self.config, pair).map(|(margin, _)| margin);
                for (relation, margin) in margins.enumerate().filter(|it| it.1 > min_margin) {
                    let best = highest.entry([head, tail, relation]).or_insert(margin);
                    *best = margin.max(*best);
                }
            }
        }
        let named =
            |([head, tail, relation], margin): ([_; 3], _)| Margin { head, tail, relation, margin };
        Ok(highest.into_iter().map(named).collect())
    }

    /// Whether a fact of this relation is reported once, and stands for both directions.
    pub fn is_symmetric(&self, id: &str) -> bool {
        let is_it = |it: &Selected| it.symmetric && it.relation.id == id;
        self.config.symmetric.contains(id)
            || self.selection().is_some_and(|it| it.relations.iter().any(is_it))
    }

    /// How much of a batch a passage takes, in tokens.
    pub(crate) fn batch_cost(&self, input: &Input) -> usize {
        let tokens = input.tokens.len();
        // A sequence that the encoder cannot take whole is read as full, overlapping windows.
        let encoded = if tokens + 2 > self.config.encoder.positions { 2 * tokens } else { tokens };
        encoded.max(input.entity_count().pow(2) / PAIRS_PER_TOKEN)
    }

    pub(crate) fn check_owner(&self, reading: &Reading) -> Result<()> {
        if reading.owner == self.id { Ok(()) } else { Err(Error::ForeignReading) }
    }

    pub(crate) async fn score_one(
        &self,
        reading: &mut Reading,
        passage: usize,
        selection: &Option<Arc<Selection>>,
    ) -> Result<Arc<Scored>> {
        let wanted = [PassageIndex { reading: 0, passage }];
        Ok(self.score(slice::from_mut(reading), &wanted, selection).await?.remove(0))
    }

    /// The index of the model's entity type of this name, or else of the one that it stands for.
    pub(crate) fn known_type(&self, kind: &str) -> Option<usize> {
        type_index(kind, &self.config.entity_types)
    }

    /// The relations that are looked for, unless they are the model's own.
    pub(crate) fn selection(&self) -> Option<Arc<Selection>> {
        self.selection.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    pub(crate) fn replace_selection(&self, selection: Option<Arc<Selection>>) {
        *self.selection.lock().unwrap_or_else(PoisonError::into_inner) = selection;
    }

    /// Cuts the clean copy of a document into passages.
    pub(crate) fn split(&self, document: Document, options: Options) -> Result<Reading> {
        let prose = Prose::of(&document);
        let mut clean = prose.apply(&document);
        for entity in clean.entities.iter_mut().flatten() {
            match self.known_type(&entity.kind) {
                Some(index) => entity.kind.clone_from(&self.config.entity_types[index]),
                None if options.skip_unknown_types => entity.mentions.clear(),
                None => {}
            }
        }
        let passages = Passage::split(&clean, &self.tokenizer.words(&clean)?, &self.config)?;
        let passages = passages.into_iter().map(|passage| passage.into_original(&prose));
        Ok(Reading::new(document, passages.collect(), self.id))
    }

    /// The scores of each wanted passage. Those that are not cached are computed as one batch.
    async fn score(
        &self,
        readings: &mut [Reading],
        wanted: &[PassageIndex],
        selection: &Option<Arc<Selection>>,
    ) -> Result<Vec<Arc<Scored>>> {
        let with_vectors = selection.as_ref().is_some_and(|it| it.needs_vectors);
        let passage = |at: &PassageIndex| &readings[at.reading].passages[at.passage];
        let cached = |at: &PassageIndex| readings[at.reading].cached(at.passage, with_vectors);
        let cached: Vec<_> = wanted.iter().map(cached).collect();
        let missing = wanted.iter().zip(&cached).filter(|(_, cached)| cached.is_none());
        let requests = missing.map(|(at, _)| (&passage(at).input, passage(at).pairs(&self.config)));
        let new = Scored::all(requests.collect(), &self.model, with_vectors).await?;
        let mut new = new.into_iter();
        let complete = |(at, cached): (&PassageIndex, Option<Arc<Scored>>)| {
            cached.unwrap_or_else(|| {
                let scored = new.next().expect("each missing passage was scored");
                readings[at.reading].cache(at.passage, scored)
            })
        };
        Ok(wanted.iter().zip(cached).map(complete).collect())
    }
}
