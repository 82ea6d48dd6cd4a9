//! Trains the head for named relations. Each relation is a class whose weights come from one of its
//! names, and its logit for a pair is their scaled cosine.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use anyhow::Result;
use burn::prelude::*;
use fastrand::Rng;
use ncdre_document::Document;
use ncdre_kernels::Kernels;
use ncdre_model::ncdre::PrototypeHead;
use ncdre_model::{Model, ModelConfig, Tokenizer};

use super::threshold::{Classes, Loss, Targets};
use crate::labels::{is_free, unmarked_id};

/// A batch is scored against its own relations, and random others up to this number.
const CLASSES_PER_BATCH: usize = 192;
const COSINE_SCALE: f32 = 16.0;
/// The cosine of the threshold class.
const THRESHOLD_COSINE: f32 = 0.5;
/// Two names that share this many first letters of a word may be synonyms.
const STEM_LETTERS: usize = 5;

/// Further names of relations, by id.
pub type Wordings = BTreeMap<String, Vec<String>>;

/// The relations of a stage: first the model's own, in its order, and then the free ones.
#[derive(Default)]
pub struct Names {
    classes: Vec<Class>,
    by_id: HashMap<String, usize>,
    /// How many of the classes are the model's own.
    own: usize,
}

struct Class {
    /// The word pieces of each of its names.
    wordings: Vec<Vec<usize>>,
    stems: BTreeSet<String>,
}

/// The ids of one pair's true and rejected relations, without the mark of a free one.
#[derive(Default)]
pub struct PairNames {
    pub positive: BTreeSet<String>,
    pub rejected: BTreeSet<String>,
}

/// The rows of one passage: its labelled pairs, and then its unrelated ones.
pub struct Rows<'a> {
    pub labelled: Vec<&'a PairNames>,
    pub unrelated: usize,
    /// The classifier's classes that the document was not labelled for.
    pub unjudged: &'a [usize],
}

impl Names {
    pub fn new<'a>(
        documents: impl Iterator<Item = &'a Document>,
        wordings: &Wordings,
        config: &ModelConfig,
        tokenizer: &Tokenizer,
    ) -> Result<Self> {
        let own = config.schema().relations.into_iter();
        let own = own.map(|it| (it.id, [vec![it.label, it.phrase], it.aliases].concat()));
        let facts = documents.flat_map(|document| &document.facts);
        let free = facts.map(|fact| &fact.relation).filter(|relation| is_free(relation));
        let free = free.map(|relation| (unmarked_id(relation), vec![relation.label.clone()]));

        let mut names = Self { own: config.relations.len(), ..Self::default() };
        for (id, known) in own.chain(free) {
            if names.by_id.contains_key(&id) {
                continue;
            }
            let words = known.iter().flat_map(|name| name.split(' '));
            let stems = words.filter_map(|word| word.get(..STEM_LETTERS)).map(str::to_owned);
            let all = known.iter().chain(wordings.get(&id).into_iter().flatten());
            let wordings = all.map(|name| tokenizer.pieces(name)).collect::<Result<_, _>>()?;
            names.by_id.insert(id, names.classes.len());
            names.classes.push(Class { wordings, stems: stems.collect() });
        }
        Ok(names)
    }

    /// The loss of each pair, `[pairs, 1]`, from the pairs' `[z_s, z_o, c_{s,o}]`.
    pub(super) fn loss<B: Kernels>(
        &self,
        (head, model): (&PrototypeHead<B>, &Model<B>),
        features: [Tensor<B, 2>; 3],
        passages: &[Rows],
        random: &mut Rng,
    ) -> Tensor<B, 2> {
        let columns = self.sample(passages, random);
        let wordings = columns.iter().map(|&class| &self.classes[class].wordings);
        let wordings: Vec<_> = wordings.map(|it| &it[random.usize(..it.len())][..]).collect();
        let device = features[0].device();
        let names = normalised(head.names(&wordings, &model.embeddings, &device));
        let cosines = B::project(normalised(head.pairs(features)), names, None);
        let threshold = Tensor::full([cosines.dims()[0], 1], THRESHOLD_COSINE, &device);
        let logits = Tensor::cat(vec![threshold, cosines], 1) * COSINE_SCALE;

        let labels: Vec<_> = passages.iter().map(|rows| self.labels(rows, &columns)).collect();
        let targets = passages.iter().zip(&labels).flat_map(|(rows, (labelled, unjudged))| {
            let classes = labelled.iter().map(Some).chain((0..rows.unrelated).map(|_| None));
            classes.map(|classes| Targets { classes, unjudged })
        });
        Loss::AdaptiveThreshold.per_pair(logits, &Vec::from_iter(targets))
    }

    /// The classes of a batch, ascending. Half of the random ones are the model's own.
    fn sample(&self, passages: &[Rows], random: &mut Rng) -> Vec<usize> {
        let pairs = passages.iter().flat_map(|rows| &rows.labelled);
        let ids = pairs.flat_map(|pair| pair.positive.iter().chain(&pair.rejected));
        let mut classes: BTreeSet<_> = ids.filter_map(|id| self.by_id.get(id).copied()).collect();
        while classes.len() < CLASSES_PER_BATCH.min(self.classes.len()) {
            let end = if random.bool() { self.own } else { self.classes.len() };
            classes.insert(random.usize(..end));
        }
        classes.into_iter().collect()
    }

    /// The columns of each labelled pair, and those that the passage was not labelled for.
    ///
    /// A document that judges only some relations says nothing of the free ones, except on a pair
    /// that has one. A likely synonym of a true relation is never a negative.
    fn labels(&self, rows: &Rows, columns: &[usize]) -> (Vec<Classes>, Vec<usize>) {
        let matching = |holds: &dyn Fn(usize) -> bool| {
            let numbered = (1..).zip(columns).filter(|&(_, &class)| holds(class));
            numbered.map(|(column, _)| column).collect::<BTreeSet<usize>>()
        };
        let is_unjudged = |class: usize| match class < self.own {
            true => rows.unjudged.contains(&(1 + class)),
            false => !rows.unjudged.is_empty(),
        };
        let of_pair = |pair: &&PairNames| {
            let [positive, rejected] = [&pair.positive, &pair.rejected]
                .map(|ids| Vec::from_iter(ids.iter().filter_map(|id| self.by_id.get(id).copied())));
            let has_free = positive.iter().any(|&class| class >= self.own);
            let is_synonym = |class: usize| {
                let shares_stem = |&other: &usize| {
                    class.max(other) >= self.own
                        && !self.classes[class].stems.is_disjoint(&self.classes[other].stems)
                };
                !positive.contains(&class) && positive.iter().any(shares_stem)
            };
            Classes {
                positive: matching(&|class| positive.contains(&class)),
                rejected: matching(&|it| rejected.contains(&it) || (has_free && it >= self.own)),
                undecided: matching(&is_synonym).into_iter().map(|column| (column, 0.5)).collect(),
            }
        };
        (rows.labelled.iter().map(of_pair).collect(), matching(&is_unjudged).into_iter().collect())
    }
}

/// Scales each row to length 1.
fn normalised<B: Backend>(rows: Tensor<B, 2>) -> Tensor<B, 2> {
    rows.clone() / ((rows.clone() * rows).sum_dim(1) + 1e-8).sqrt()
}
