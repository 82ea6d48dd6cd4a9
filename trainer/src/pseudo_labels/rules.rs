//! Inverse and chain rules, such as "A is the father of B, so B is a child of A", mined from labels.

use std::collections::{BTreeMap, HashMap};

use anyhow::Result;
use ncdre_document::Document;
use ncdre_model::ModelConfig;

use super::beliefs::{Beliefs, certain};

/// A rule starts with so many wrong conclusions, so that a few right ones are not enough.
const DOUBT: f32 = 2.0;

/// A relation, and whether it is followed from its tail to its head.
type Link = (usize, bool);

/// A way of one or two links between two entities of these types.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct Premise {
    types: [String; 2],
    links: (Link, Option<Link>),
}

/// For each premise, the relations that follow from it and how often they do.
#[derive(Default)]
pub struct Rules(HashMap<Premise, Vec<(usize, f32)>>);

impl Rules {
    /// Those that are right in over `least` of their cases in `documents`.
    pub fn mine<'a>(
        documents: impl Iterator<Item = &'a Document>,
        config: &ModelConfig,
        least: f32,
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
        let sound = |(cases, right): (f32, BTreeMap<_, f32>)| {
            let shares =
                right.into_iter().map(|(relation, right)| (relation, right / (cases + DOUBT)));
            shares.filter(|&(_, share)| share > least).collect()
        };
        Ok(Self(counts.into_iter().map(|(premise, counts)| (premise, sound(counts))).collect()))
    }

    /// Raises each conclusion to the likelihood of its premise times the rule's share, once.
    pub(super) fn apply(&self, beliefs: &mut Beliefs, document: &Document) {
        for (([head, tail], premise), likelihood) in premises(beliefs, document) {
            for &(relation, share) in self.0.get(&premise).into_iter().flatten() {
                let belief = beliefs.entry([head, tail, relation]).or_default();
                *belief = belief.max(likelihood * share);
            }
        }
    }
}

/// Each that holds between two entities, with the likelihood of its likeliest way.
fn premises(beliefs: &Beliefs, document: &Document) -> BTreeMap<([usize; 2], Premise), f32> {
    let mut from = vec![Vec::new(); document.entities().len()];
    for (&[head, tail, relation], &belief) in beliefs.iter().filter(|(_, belief)| **belief > 0.5) {
        from[head].push((tail, (relation, false), belief));
        from[tail].push((head, (relation, true), belief));
    }
    let mut found = BTreeMap::new();
    for (start, links) in from.iter().enumerate() {
        for &(middle, first, belief) in links {
            let onward =
                from[middle].iter().map(|&(end, link, next)| (end, Some(link), belief * next));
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
