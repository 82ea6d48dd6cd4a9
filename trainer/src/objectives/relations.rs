//! NC-DRE's loss: one on each pair's classes, and two terms that tie the heatmap to what people marked.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Result, ensure};
use burn::prelude::*;
use burn::tensor::activation::log_softmax;
use ncdre_document::{Document, Span, Status};
use ncdre_model::{BLOCKED, Dropout, Kernels, Model, ModelConfig, Passage, Tokenizer, floats};
use serde::{Deserialize, Serialize};

use super::threshold::{Classes, Loss, drift};
use crate::labels::is_true;

/// A fixed divisor, about one document's sampled pairs, gives every pair the same weight.
const TYPICAL_PAIRS: f32 = 200.0;

#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Settings {
    /// About how many of a document's unrelated pairs are sampled at each step. `None` takes all.
    pub negative_pairs: Option<usize>,
    /// In the I-Decoder.
    pub dropout: f32,
    #[serde(default)]
    pub encoder_dropout: f32,
    #[serde(default)]
    pub loss: Loss,
    #[serde(default)]
    pub evidence_weight: f32,
    #[serde(default)]
    pub clue_weight: f32,
    /// Whether what nobody decided is held at its predicted scores, instead of being left out.
    #[serde(skip_deserializing)]
    pub holds_undecided: bool,
}

pub struct Example {
    passage: Passage,
    /// The pairs that have a fact, true or rejected.
    labelled: BTreeMap<[usize; 2], Labels>,
    /// The others that are known to be unrelated.
    unrelated: Vec<[usize; 2]>,
}

/// What is known of one pair, by the passage's own indices.
#[derive(Default)]
struct Labels {
    classes: Classes,
    evidence: BTreeSet<usize>,
    clue_tokens: BTreeSet<usize>,
}

pub fn examples(
    document: &Document,
    settings: Settings,
    config: &ModelConfig,
    tokenizer: &Tokenizer,
) -> Result<Vec<Example>> {
    for fact in document.facts.iter().filter(|fact| is_true(fact, document)) {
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
    /// As in the bundled model's last stage, but for its clue words, which the model's own output
    /// has too: learning those back would teach nothing.
    pub fn usual() -> Self {
        Self {
            negative_pairs: Some(160),
            dropout: 0.1,
            encoder_dropout: 0.0,
            loss: Loss::AdaptiveThreshold,
            evidence_weight: 0.05,
            clue_weight: 0.0,
            holds_undecided: false,
        }
    }

    pub fn check(self) -> Result<()> {
        let is_share = |rate| (0.0..1.0).contains(&rate);
        ensure!(
            is_share(self.dropout) && is_share(self.encoder_dropout),
            "dropout must be from 0 to below 1"
        );
        ensure!(self.negative_pairs != Some(0), "negative_pairs must be above 0");
        Ok(())
    }

    pub fn losses<B: Kernels>(
        self,
        batch: &[(&Example, u64)],
        model: &Model<B>,
        device: &B::Device,
    ) -> Vec<Tensor<B, 1>> {
        let mut random = fastrand::Rng::with_seed(0);
        let mut sample = |&(example, seed): &(&Example, u64)| {
            random.seed(seed);
            example.sample_pairs(self.negative_pairs, &mut random)
        };
        let samples: Vec<_> = batch.iter().map(&mut sample).collect();
        let dropout = &mut Dropout::new([self.encoder_dropout, self.dropout], random.u64(..));
        let inputs: Vec<_> = batch.iter().map(|(example, _)| &example.passage.input).collect();
        let encodings = model.ncdre.encode_all(&inputs, &model.embeddings, dropout);

        let mut losses = Vec::new();
        for (((example, _), (pairs, weights)), encoding) in batch.iter().zip(samples).zip(encodings)
        {
            let output = model.ncdre.classify(&encoding, &pairs);
            let classes = || example.labelled.values().map(|it| &it.classes);
            let by_pair = self.loss.of(output.logits.clone(), classes());
            let mut loss =
                (by_pair * floats(weights, [pairs.len(), 1], device)).sum() / TYPICAL_PAIRS;
            if self.holds_undecided {
                loss = loss + drift(output.logits, classes()) / TYPICAL_PAIRS;
            }
            if self.evidence_weight > 0.0
                && let Some(evidence) = example.evidence_loss(output.attention)
            {
                loss = loss + evidence * self.evidence_weight;
            }
            if self.clue_weight > 0.0
                && let Some(clues) = example.clue_loss(output.attention_scores)
            {
                loss = loss + clues * self.clue_weight;
            }
            losses.push(loss);
        }
        losses
    }
}

impl Example {
    /// A done document tells of every pair, and any other only of those that a person decided.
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
        for fact in &document.facts {
            let Some(pair) = local(fact.head, fact.tail) else { continue };
            let labels = labelled.entry(pair).or_default();
            decided.extend((covers_all || fact.status != Status::Predicted).then_some(pair));
            let Ok(relation) = config.relation_index(&fact.relation.id) else { continue };
            if !is_true(fact, document) {
                let is_open = fact.status == Status::Predicted
                    && !labels.classes.positive.contains(&(1 + relation));
                labels
                    .classes
                    .undecided
                    .extend(is_open.then_some((1 + relation, fact.score.unwrap_or(0.5))));
                continue;
            }
            labels.classes.positive.insert(1 + relation);
            labels.classes.undecided.remove(&(1 + relation));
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
        Self { passage, labelled, unrelated }
    }

    pub fn tokens(&self) -> usize {
        self.passage.input.tokens.len()
    }

    /// All labelled pairs first, then a share `p` of the rest, each with weight `1/√p`: halfway to
    /// the unbiased `1/p`, which favours recall.
    fn sample_pairs(
        &self,
        about: Option<usize>,
        random: &mut fastrand::Rng,
    ) -> (Vec<[usize; 2]>, Vec<f32>) {
        let all = self.labelled.len() + self.unrelated.len();
        let share = about.map_or(1.0, |about| (about as f32 / all as f32).min(1.0));
        let sampled = self.unrelated.iter().filter(|_| random.f32() < share);
        let sampled = sampled.map(|&pair| (pair, share.sqrt().recip()));
        let mut pairs: Vec<_> =
            self.labelled.keys().map(|&pair| (pair, 1.0)).chain(sampled).collect();
        if pairs.is_empty() {
            pairs.push((self.unrelated[0], 1.0));
        }
        pairs.into_iter().unzip()
    }

    /// DREEAM's loss: a pair's attention, summed by sentence, against its evidence.
    fn evidence_loss<B: Backend>(&self, attention: Tensor<B, 2>) -> Option<Tensor<B, 1>> {
        let sentences = &self.passage.input.sentences;
        let mut membership = vec![0.0; sentences.len() * self.tokens()];
        for (row, tokens) in membership.chunks_mut(self.tokens()).zip(sentences) {
            row[tokens.clone()].fill(1.0);
        }
        let membership = floats(membership, [sentences.len(), self.tokens()], &attention.device());
        self.divergence(
            attention,
            |labels| &labels.evidence,
            |rows| (rows.matmul(membership.transpose()) + 1e-12).log(),
        )
    }

    /// A pair's attention, renormalised over the tokens outside mentions, against its clue words.
    fn clue_loss<B: Backend>(&self, scores: Tensor<B, 2>) -> Option<Tensor<B, 1>> {
        let mut mask = vec![0.0; self.tokens()];
        for word in self.passage.words.iter().filter(|word| word.in_mention) {
            mask[word.tokens.clone()].fill(BLOCKED);
        }
        let mask = floats(mask, [1, self.tokens()], &scores.device());
        self.divergence(scores, |labels| &labels.clue_tokens, |rows| log_softmax(rows + mask, 1))
    }

    /// KL from an even spread over a pair's `targets` to the model's, averaged over the pairs
    /// that have any. `log_shares` turns the labelled pairs' rows of `by_pair` into the model's.
    fn divergence<B: Backend>(
        &self,
        by_pair: Tensor<B, 2>,
        targets: fn(&Labels) -> &BTreeSet<usize>,
        log_shares: impl FnOnce(Tensor<B, 2>) -> Tensor<B, 2>,
    ) -> Option<Tensor<B, 1>> {
        let targets: Vec<_> = self.labelled.values().map(targets).collect();
        let marked = targets.iter().filter(|targets| !targets.is_empty()).count();
        if marked == 0 {
            return None;
        }
        let log_shares = log_shares(by_pair.narrow(0, 0, targets.len()));
        let [rows, columns] = log_shares.dims();
        let (mut shares, mut entropy) = (vec![0.0; rows * columns], 0.0);
        for (row, targets) in shares.chunks_mut(columns).zip(targets) {
            targets.iter().for_each(|&column| row[column] = 1.0 / targets.len() as f32);
            entropy += (targets.len().max(1) as f32).ln();
        }
        let shares = floats(shares, [rows, columns], &log_shares.device());
        Some((-(log_shares * shares).sum() - entropy) / marked as f32)
    }
}
