//! The whole way from text to facts.

use std::collections::BTreeMap;

use burn::prelude::*;
use ncdre_document::{Clue, Document, Entity, Fact, Prose, Status, WeightedWord};

use crate::Kernels;
use crate::layers::to_host;
use crate::linker::Names;
use crate::ncdre::{Encoding, best_score, score};
use crate::{
    Error, Model, ModelConfig, ModelFile, Passage, Precision, Reading, Result, Tokenizer,
    known_answer,
};

/// Keeps the bilinear's outer products far below WebGPU's default limit of 128 MiB a binding.
const PAIRS_AT_ONCE: usize = 256;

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

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Options {
    /// A fact is reported if its score is above this.
    pub threshold: f32,
    pub clues: Clues,
    /// Whether a given entity of a type that the model lacks is passed over, and not an error.
    pub skip_unknown_types: bool,
}

/// Which words each fact carries.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Clues {
    /// This many words outside mentions, heaviest first.
    Top(usize),
    /// Every word of the passage, in order.
    All,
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

/// One pair's numbers, on the host.
pub(crate) struct Scored {
    pub logits: Vec<f32>,
    pub attention: Vec<f32>,
}

impl Default for Options {
    fn default() -> Self {
        Self { threshold: 0.5, clues: Clues::Top(5), skip_unknown_types: false }
    }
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
        mut document: Document,
        options: Options,
        mut report: impl FnMut(Progress),
    ) -> Result<Reading<B>> {
        let given = document.entities.as_ref().filter(|_| options.skip_unknown_types).cloned();
        if let Some(entities) = document.entities.as_mut().filter(|_| options.skip_unknown_types) {
            let unknown =
                entities.iter_mut().filter(|it| !self.config.entity_types.contains(&it.kind));
            unknown.for_each(|entity| entity.mentions.clear());
        }
        let mut reading = self.read(document, &mut report).await?;
        reading.document.entities = given.or(reading.document.entities);
        reading.document.facts = self.find_facts(&mut reading, options, report).await?;
        reading.document.done = false;
        Ok(reading)
    }

    /// All that comes before NC-DRE: mentions and entities, unless given, and passages.
    pub async fn read(
        &self,
        mut document: Document,
        report: impl FnMut(Progress),
    ) -> Result<Reading<B>> {
        let prose = Prose::of(&document);
        if document.entities.is_none() {
            let found = self.find_entities(&prose.apply(&document), report).await?;
            document.entities = Some(prose.original_entities(found));
            document.mend_sentences();
        }
        let clean = prose.apply(&document);
        let passages = Passage::split(&clean, &self.tokenizer.words(&clean)?, &self.config)?;
        let passages = passages.into_iter().map(|passage| passage.into_original(&prose)).collect();
        Ok(Reading::new(document, passages))
    }

    async fn find_entities(
        &self,
        clean: &Document,
        mut report: impl FnMut(Progress),
    ) -> Result<Vec<Entity>> {
        if self.config.tagger_layers == 0 {
            return Err(Error::NoTagger);
        }
        let (Model { embeddings, tagger, linker, .. }, types) =
            (&self.model, &self.config.entity_types);
        let words = self.tokenizer.words(clean)?;
        let report = |done, total| report(Progress { stage: Stage::Entities, done, total });
        let mentions = tagger.find(&clean.text, &words, embeddings, report).await?;
        linker.group(&Names::new(&clean.text, &mentions, types.len()), types, &self.device).await
    }

    /// Each fact once, from the passage that scores it highest; the likeliest first.
    async fn find_facts(
        &self,
        reading: &mut Reading<B>,
        options: Options,
        mut report: impl FnMut(Progress),
    ) -> Result<Vec<Fact>> {
        let mut facts: BTreeMap<[usize; 3], Fact> = BTreeMap::new();
        let total = reading.passages.len();
        for index in 0..total {
            let encoding = reading.encoding(index, &self.model);
            let passage = &reading.passages[index];
            for pairs in passage.pairs(&self.config).chunks(PAIRS_AT_ONCE) {
                for (pair, scored) in pairs.iter().zip(self.score(&encoding, pairs).await?) {
                    if best_score(&scored.logits) <= options.threshold {
                        continue;
                    }
                    let [head, tail] = pair.map(|entity| passage.entities[entity]);
                    for (class, relation) in self.config.relations.iter().enumerate() {
                        let (key, score) = ([head, tail, class], score(&scored.logits, class));
                        let is_best =
                            || facts.get(&key).is_none_or(|known| known.score < Some(score));
                        if score > options.threshold && is_best() {
                            let heatmap = passage.heatmap(&scored.attention);
                            let fact = Fact {
                                head,
                                tail,
                                relation: relation.clone(),
                                status: Status::Predicted,
                                score: Some(score),
                                passage: Some(passage.span),
                                evidence: passage.evidence(&scored.attention),
                                clues: options.clues.pick(heatmap, &reading.document.text),
                            };
                            facts.insert(key, fact);
                        }
                    }
                }
            }
            report(Progress { stage: Stage::Relations, done: index + 1, total });
        }
        let mut facts: Vec<_> = facts.into_values().collect();
        facts.sort_by(|a, b| b.score.unwrap_or(0.0).total_cmp(&a.score.unwrap_or(0.0)));
        Ok(facts)
    }

    pub(crate) async fn score(
        &self,
        encoding: &Encoding<B>,
        pairs: &[[usize; 2]],
    ) -> Result<Vec<Scored>> {
        let output = self.model.ncdre.classify(encoding, pairs);
        let [_, classes] = output.logits.dims();
        let rows = to_host(Tensor::cat(vec![output.logits, output.attention], 1)).await?;
        let rows = rows.chunks(rows.len() / pairs.len()).map(|row| row.split_at(classes));
        Ok(rows
            .map(|(logits, attention)| Scored {
                logits: logits.into(),
                attention: attention.into(),
            })
            .collect())
    }
}

impl Clues {
    fn pick(self, heatmap: Vec<WeightedWord>, text: &str) -> Vec<Clue> {
        let words = match self {
            Self::Top(count) => WeightedWord::top_clues(&heatmap, text, count),
            Self::All => heatmap,
        };
        words.iter().map(|word| Clue { span: word.span, weight: word.weight }).collect()
    }
}
