//! Mines inverse and chain rules from labels, such as "A is B's father, so B is A's child".

use std::collections::{BTreeMap, HashMap};

use anyhow::Result;
use ncdre_document::Document;
use ncdre_model::ModelConfig;

use super::beliefs::{Beliefs, certain};

/// A rule's confidence is `right / (cases + SMOOTHING)`, so that a few right cases are not enough.
const SMOOTHING: f32 = 2.0;

/// A relation, and whether it is followed from its tail to its head.
type Link = (usize, bool);

/// A path of one or two links between two entities of these types.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct Premise {
    types: [String; 2],
    links: (Link, Option<Link>),
}

/// For each premise, the relations that follow from it, each with its confidence.
#[derive(Default)]
pub struct Rules(HashMap<Premise, Vec<(usize, f32)>>);

impl Rules {
    /// Finds the rules whose confidence on `documents` is above `min_confidence`.
    pub fn mine<'a>(
        documents: impl Iterator<Item = &'a Document>,
        config: &ModelConfig,
        min_confidence: f32,
    ) -> Result<Self> {
        let mut counts = HashMap::<_, (f32, BTreeMap<usize, f32>)>::new();
        for document in documents {
            let facts = certain(document, config)?;
            for ([head, tail], premise) in premises(&facts, document).into_keys() {
                let (cases, right) = counts.entry(premise).or_default();
                *cases += 1.0;
                for (&[.., relation], _) in facts.range([head, tail, 0]..[head, tail + 1, 0]) {
                    *right.entry(relation).or_default() += 1.0;
                }
            }
        }
        let confident = |(cases, right): (f32, BTreeMap<_, f32>)| {
            let confidences =
                right.into_iter().map(|(relation, right)| (relation, right / (cases + SMOOTHING)));
            confidences.filter(|&(_, confidence)| confidence > min_confidence).collect()
        };
        Ok(Self(counts.into_iter().map(|(premise, counts)| (premise, confident(counts))).collect()))
    }

    /// Raises each conclusion's probability to at least that of its premise times the rule's
    /// confidence. There is one pass, so conclusions do not trigger further rules.
    pub(super) fn apply(&self, beliefs: &mut Beliefs, document: &Document) {
        for (([head, tail], premise), probability) in premises(beliefs, document) {
            for &(relation, confidence) in self.0.get(&premise).into_iter().flatten() {
                let belief = beliefs.entry([head, tail, relation]).or_default();
                *belief = belief.max(probability * confidence);
            }
        }
    }
}

/// Every premise that holds between two entities, with the probability of its likeliest path.
fn premises(beliefs: &Beliefs, document: &Document) -> BTreeMap<([usize; 2], Premise), f32> {
    let mut edges = vec![Vec::new(); document.entities().len()];
    for (&[head, tail, relation], &belief) in beliefs.iter().filter(|(_, belief)| **belief > 0.5) {
        edges[head].push((tail, (relation, false), belief));
        edges[tail].push((head, (relation, true), belief));
    }
    let mut found = BTreeMap::new();
    for (start, links) in edges.iter().enumerate() {
        for &(middle, first, belief) in links {
            let onward =
                edges[middle].iter().map(|&(end, link, next)| (end, Some(link), belief * next));
            for (end, second, belief) in onward.chain([(middle, None, belief)]) {
                if end != start {
                    let types = [start, end].map(|it| document.entities()[it].kind.clone());
                    let premise = Premise { types, links: (first, second) };
                    let best: &mut f32 = found.entry(([start, end], premise)).or_default();
                    *best = best.max(belief);
                }
            }
        }
    }
    found
}
