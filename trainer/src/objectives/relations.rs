//! NC-DRE's loss: eq. 6, and two terms that tie the heatmap to what people marked.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use burn::prelude::*;
use burn::tensor::activation::{log_sigmoid, log_softmax};
use ncdre_document::{Document, Span};
use ncdre_model::ncdre::THRESHOLD_CLASS;
use ncdre_model::{BLOCKED, Dropout, Kernels, Model, ModelConfig, Passage, Tokenizer, floats};
use serde::{Deserialize, Serialize};

/// A fixed divisor, about one document's sampled pairs, gives every pair the same weight.
const TYPICAL_PAIRS: f32 = 200.0;

#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Settings {
    /// About how many of a document's unrelated pairs are sampled at each step.
    negative_pairs: usize,
    dropout: f32,
    #[serde(default)]
    evidence_weight: f32,
    #[serde(default)]
    clue_weight: f32,
}

pub struct Example {
    passage: Passage,
    related: BTreeMap<[usize; 2], Labels>,
    settings: Settings,
}

/// What is known of one related pair, by the passage's own indices.
#[derive(Default)]
struct Labels {
    classes: BTreeSet<usize>,
    evidence: BTreeSet<usize>,
    clue_tokens: BTreeSet<usize>,
}

pub fn examples(
    document: &Document,
    settings: Settings,
    config: &ModelConfig,
    tokenizer: &Tokenizer,
) -> Result<Vec<Example>> {
    let label = |passage: Passage| {
        let spans: Vec<Span> = passage.words.iter().map(|word| word.span).collect();
        let mut related: BTreeMap<_, Labels> = BTreeMap::new();
        for fact in document.facts.iter().filter(|fact| fact.head != fact.tail) {
            let class = 1 + config.relation_index(&fact.relation.id)?;
            let Some(pair) = passage.local_pair(fact.head, fact.tail) else { continue };
            let labels = related.entry(pair).or_default();
            labels.classes.insert(class);
            let evidence = fact.evidence.iter();
            labels
                .evidence
                .extend(evidence.filter_map(|at| passage.sentences.binary_search(at).ok()));
            let words =
                fact.clues.iter().flat_map(|clue| &passage.words[clue.span.overlapping(&spans)]);
            let words = words.filter(|word| !word.in_mention);
            labels.clue_tokens.extend(words.flat_map(|word| word.tokens.clone()));
        }
        Ok(Example { passage, related, settings })
    };
    Passage::split(document, &tokenizer.words(document)?, config)?.into_iter().map(label).collect()
}

impl Example {
    pub fn tokens(&self) -> usize {
        self.passage.input.tokens.len()
    }

    pub fn loss<B: Kernels>(
        &self,
        model: &Model<B>,
        seed: u64,
        device: &B::Device,
    ) -> Tensor<B, 1> {
        let mut random = fastrand::Rng::with_seed(seed);
        let (pairs, weights) = self.sample_pairs(&mut random);
        let dropout = &mut Dropout::new(self.settings.dropout, random.u64(..));
        let encoding = model.ncdre.encode(&self.passage.input, &model.embeddings, dropout);
        let output = model.ncdre.classify(&encoding, &pairs);

        let weights = floats(weights, [pairs.len(), 1], device);
        let mut loss = (self.threshold_loss(output.logits) * weights).sum() / TYPICAL_PAIRS;
        if let Some(evidence) = self.evidence_loss(output.attention) {
            loss = loss + evidence * self.settings.evidence_weight;
        }
        if let Some(clues) = self.clue_loss(output.attention_scores) {
            loss = loss + clues * self.settings.clue_weight;
        }
        loss
    }

    /// All related pairs first, then a share `p` of the rest, each with weight `1/√p`: halfway to
    /// the unbiased `1/p`, which favours recall.
    fn sample_pairs(&self, random: &mut fastrand::Rng) -> (Vec<[usize; 2]>, Vec<f32>) {
        let all = self.passage.pairs();
        let share = (self.settings.negative_pairs as f32 / all.len() as f32).min(1.0);
        let unrelated = all.iter().filter(|pair| !self.related.contains_key(*pair));
        let sampled =
            unrelated.filter(|_| random.f32() < share).map(|&pair| (pair, share.sqrt().recip()));
        let mut pairs: Vec<_> =
            self.related.keys().map(|&pair| (pair, 1.0)).chain(sampled).collect();
        if pairs.is_empty() {
            pairs.push((all[0], 1.0));
        }
        pairs.into_iter().unzip()
    }

    /// Eq. 6 for each pair: `[pairs, 1]`.
    fn threshold_loss<B: Backend>(&self, logits: Tensor<B, 2>) -> Tensor<B, 2> {
        let [pairs, classes] = logits.dims();
        let mut positive = vec![0.0; pairs * classes];
        for (row, labels) in positive.chunks_mut(classes).zip(self.related.values()) {
            labels.classes.iter().for_each(|&class| row[class] = 1.0);
        }
        let positive = floats(positive, [pairs, classes], &logits.device());
        let threshold = logits.clone().narrow(1, THRESHOLD_CLASS, 1);
        let l1 = -(log_sigmoid(logits.clone() - threshold) * positive.clone()).sum_dim(1);
        let l2 = -log_softmax(logits + positive * BLOCKED, 1).narrow(1, THRESHOLD_CLASS, 1);
        l1 + l2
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
    /// that have any. `log_shares` turns the related pairs' rows of `by_pair` into the model's.
    fn divergence<B: Backend>(
        &self,
        by_pair: Tensor<B, 2>,
        targets: fn(&Labels) -> &BTreeSet<usize>,
        log_shares: impl FnOnce(Tensor<B, 2>) -> Tensor<B, 2>,
    ) -> Option<Tensor<B, 1>> {
        let targets: Vec<_> = self.related.values().map(targets).collect();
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
