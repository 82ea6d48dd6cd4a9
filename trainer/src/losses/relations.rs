//! NC-DRE's loss: a classification loss on each entity pair, and two terms on its clue attention.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Result, ensure};
use burn::prelude::*;
use ncdre_document::{Document, Span, Status};
use ncdre_kernels::{Kernels, floats};
use ncdre_model::nn::Dropout;
use ncdre_model::{Model, ModelConfig, Tokenizer};
use ncdre_pipeline::Passage;
use serde::{Deserialize, Serialize};

use super::heatmap::{self, Target};
use super::names::{Names, PairNames, Rows};
use super::threshold::{Classes, Loss, Targets, soft_label_loss};
use crate::labels::{class_facts, is_true, unmarked_id};

/// A fixed divisor, about one document's sampled pairs, gives every pair the same weight.
const TYPICAL_PAIRS: f32 = 200.0;

#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Settings {
    /// About how many of a document's unrelated pairs are sampled at each step. `None` takes all.
    pub negative_pairs: Option<usize>,
    /// The dropout rate in the I-Decoder.
    pub dropout: f32,
    #[serde(default)]
    pub encoder_dropout: f32,
    #[serde(default)]
    pub loss: Loss,
    #[serde(default)]
    pub evidence_weight: f32,
    #[serde(default)]
    pub clue_weight: f32,
    /// The evidence and clue losses are averaged over at least this many pairs, so that a short
    /// text's few marks do not outweigh its facts.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub least_marked_pairs: Option<usize>,
    /// Added to the weight of a pair that has a rejected fact and no true one.
    #[serde(default)]
    pub rejection_weight: f32,
    /// The weight of the loss of the head for named relations, if the model has one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub name_weight: Option<f32>,
    /// Whether undecided facts are trained towards their predicted scores, as soft labels, and an
    /// unfinished document's other pairs are negatives. Otherwise both are left out.
    #[serde(skip_deserializing)]
    pub holds_undecided: bool,
}

pub struct Example {
    passage: Passage,
    /// The pairs that have a fact, true or rejected.
    labelled: BTreeMap<[usize; 2], Labels>,
    /// The other pairs that are known to be unrelated.
    unrelated: Vec<[usize; 2]>,
    /// The classes that the document was not labelled for.
    unjudged: Vec<usize>,
    /// Multiplies the loss of every pair.
    pub(super) weight: f32,
}

/// One pair's labels. Sentences and tokens are numbered within the passage.
#[derive(Default)]
struct Labels {
    classes: Classes,
    names: PairNames,
    evidence: BTreeSet<usize>,
    clue_tokens: BTreeSet<usize>,
}

pub fn examples(
    document: &Document,
    settings: Settings,
    config: &ModelConfig,
    tokenizer: &Tokenizer,
) -> Result<Vec<Example>> {
    for fact in class_facts(document) {
        config.relation_index(&fact.relation.id)?;
        let [head, tail] = [fact.head, fact.tail].map(|entity| &document.entities()[entity].kind);
        let kinds = [config.entity_type_index(head)?, config.entity_type_index(tail)?];
        let is_allowed = config.type_pairs.as_ref().is_none_or(|pairs| pairs.contains(&kinds));
        ensure!(
            is_allowed,
            "a fact goes from {head:?} to {tail:?}, which type_pairs does not allow"
        );
    }
    let passages = Passage::split(document, &tokenizer.words(document)?, config)?;
    let examples = passages
        .into_iter()
        .map(|passage| Example::new(passage, document, config, settings.holds_undecided));
    Ok(examples.filter(|it| it.labelled.len() + it.unrelated.len() > 0).collect())
}

impl Settings {
    /// The settings for fine-tuning. The clue loss is off, because the clue words in corrected
    /// output are the model's own, and training on them would teach nothing.
    pub fn for_finetuning() -> Self {
        Self {
            negative_pairs: Some(160),
            dropout: 0.1,
            encoder_dropout: 0.0,
            loss: Loss::AdaptiveThreshold,
            evidence_weight: 0.05,
            clue_weight: 0.0,
            least_marked_pairs: None,
            rejection_weight: 0.0,
            name_weight: None,
            holds_undecided: false,
        }
    }

    pub fn loss<B: Kernels>(
        self,
        batch: &[(&Example, u64)],
        names: &Names,
        model: &Model<B>,
        device: &B::Device,
    ) -> Tensor<B, 1> {
        let mut random = fastrand::Rng::with_seed(0);
        let mut sample = |&(example, seed): &(&Example, u64)| {
            random.seed(seed);
            example.sample_pairs(self, &mut random)
        };
        let (pairs, weights): (Vec<_>, Vec<_>) = batch.iter().map(&mut sample).unzip();
        let dropout = &mut Dropout::new([self.encoder_dropout, self.dropout], random.u64(..));
        let inputs: Vec<_> = batch.iter().map(|(example, _)| &example.passage.input).collect();
        let encoding = model.ncdre.encode(&inputs, &model.embeddings, dropout);
        let output =
            model.ncdre.classify(&encoding, &Vec::from_iter(pairs.iter().map(Vec::as_slice)));

        let (mut classes, mut evidence, mut clues) = (Vec::new(), Vec::new(), Vec::new());
        for ((example, _), pairs) in batch.iter().zip(&pairs) {
            let (first, labels) = (classes.len(), || example.labelled.values());
            let Example { passage, unjudged, .. } = example;
            let min_pairs = self.least_marked_pairs.unwrap_or(1);
            evidence.extend(Target::for_passage(
                passage,
                first,
                labels().map(|it| &it.evidence),
                min_pairs,
            ));
            clues.extend(Target::for_passage(
                passage,
                first,
                labels().map(|it| &it.clue_tokens),
                min_pairs,
            ));
            classes.extend(labels().map(|it| Targets { classes: Some(&it.classes), unjudged }));
            classes.resize(first + pairs.len(), Targets { classes: None, unjudged });
        }
        let weights = floats(weights.concat(), [classes.len(), 1], device);
        let mut per_pair = self.loss.per_pair(output.logits.clone(), &classes);
        if let Some((head, weight)) = model.ncdre.prototypes.as_ref().zip(self.name_weight) {
            let rows = batch.iter().zip(&pairs).map(|((example, _), pairs)| Rows {
                labelled: example.labelled.values().map(|labels| &labels.names).collect(),
                unrelated: pairs.len() - example.labelled.len(),
                unjudged: &example.unjudged,
            });
            let rows = Vec::from_iter(rows);
            let named = names.loss((head, model), output.features, &rows, &mut random);
            per_pair = per_pair + named * weight;
        }
        let mut loss = (per_pair * weights).sum() / TYPICAL_PAIRS;
        if self.holds_undecided {
            loss = loss + soft_label_loss(output.logits, &classes) / TYPICAL_PAIRS;
        }
        if self.evidence_weight > 0.0 && !evidence.is_empty() {
            loss =
                loss + heatmap::evidence_loss(output.attention, &evidence) * self.evidence_weight;
        }
        if self.clue_weight > 0.0 && !clues.is_empty() {
            loss = loss + heatmap::clue_loss(output.attention_scores, &clues) * self.clue_weight;
        }
        loss
    }
}

impl Example {
    /// Every pair is used if the document is done or `holds_undecided` is set. Otherwise only the
    /// pairs with a confirmed or rejected fact are.
    fn new(
        passage: Passage,
        document: &Document,
        config: &ModelConfig,
        holds_undecided: bool,
    ) -> Self {
        let covers_all = document.done || holds_undecided;
        let spans: Vec<Span> = passage.words.iter().map(|word| word.span).collect();
        let local = |head, tail| {
            passage.local_pair(head, tail).filter(|&it| passage.may_relate(it, config))
        };
        let (mut labelled, mut decided) = (BTreeMap::<_, Labels>::new(), BTreeSet::new());
        let directed = document.facts.iter().flat_map(|fact| {
            let directions = 1 + usize::from(config.symmetric.contains(&fact.relation.id));
            [(fact, fact.head, fact.tail), (fact, fact.tail, fact.head)]
                .into_iter()
                .take(directions)
        });
        for (fact, head, tail) in directed {
            let Some(pair) = local(head, tail) else { continue };
            let labels = labelled.entry(pair).or_default();
            decided.extend((covers_all || fact.status != Status::Predicted).then_some(pair));
            let class = config.relation_index(&fact.relation.id).ok().map(|index| 1 + index);
            let Labels { classes, names, .. } = labels;
            if fact.status == Status::Rejected {
                classes.rejected.extend(class);
                names.rejected.insert(unmarked_id(&fact.relation));
                continue;
            } else if !is_true(fact, document) {
                let open = class.filter(|class| !classes.positive.contains(class));
                classes.undecided.extend(open.map(|class| (class, fact.score.unwrap_or(0.5))));
                continue;
            }
            classes.positive.extend(class);
            classes.undecided.retain(|&undecided, _| Some(undecided) != class);
            names.positive.insert(unmarked_id(&fact.relation));
            let evidence = fact.evidence.iter();
            labels
                .evidence
                .extend(evidence.filter_map(|at| passage.sentences.binary_search(at).ok()));
            let words =
                fact.clues.iter().flat_map(|clue| &passage.words[clue.span.overlapping(&spans)]);
            let words = words.filter(|word| !word.in_mention);
            labels.clue_tokens.extend(words.flat_map(|word| word.tokens.clone()));
        }
        labelled.retain(|pair, _| decided.contains(pair));
        decided.extend(document.ignored_pairs.iter().filter_map(|&[head, tail]| local(head, tail)));
        let mut unrelated = if covers_all { passage.pairs(config) } else { Vec::new() };
        unrelated.retain(|pair| !decided.contains(pair));
        let relations = (1..).zip(&config.relations);
        let unjudged = relations.filter(|(_, it)| !document.judges(&it.id)).map(|(class, _)| class);
        Self { passage, labelled, unrelated, unjudged: unjudged.collect(), weight: 1.0 }
    }

    pub fn tokens(&self) -> usize {
        self.passage.input.tokens.len()
    }

    /// Returns the pairs to train on and their weights: all labelled pairs, and then each unrelated
    /// pair with probability `p` and weight `1/√p`. That is less than the unbiased weight `1/p`, so
    /// it favours recall.
    fn sample_pairs(
        &self,
        settings: Settings,
        random: &mut fastrand::Rng,
    ) -> (Vec<[usize; 2]>, Vec<f32>) {
        let all = self.labelled.len() + self.unrelated.len();
        let keep_rate =
            settings.negative_pairs.map_or(1.0, |about| (about as f32 / all as f32).min(1.0));
        let sampled = self.unrelated.iter().filter(|_| random.f32() < keep_rate);
        let sampled = sampled.map(|&pair| (pair, keep_rate.sqrt().recip()));
        let labelled = self.labelled.iter().map(|(&pair, labels)| {
            let is_rejected =
                !labels.classes.rejected.is_empty() && labels.classes.positive.is_empty();
            (pair, if is_rejected { 1.0 + settings.rejection_weight } else { 1.0 })
        });
        let mut pairs: Vec<_> = labelled.chain(sampled).collect();
        if pairs.is_empty() {
            pairs.push((self.unrelated[0], 1.0));
        }
        pairs.into_iter().map(|(pair, weight)| (pair, weight * self.weight)).unzip()
    }
}
