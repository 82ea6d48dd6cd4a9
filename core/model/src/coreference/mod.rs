//! Groups mentions into entities. Equal names are joined outright; a small learned scorer joins
//! short names and acronyms to full ones.

mod features;
mod names;

use std::cmp::Reverse;

use burn::prelude::*;
use burn::tensor::activation::relu;

pub use names::{Candidate, Names};

use ncdre_document::Entity;
use ncdre_kernels::{Kernels, floats, to_host};

use crate::config::ModelConfig;
use crate::error::Result;
use crate::nn::Projection;
use crate::relabel::{LabelMap, Reindexing};

const HIDDEN_WIDTH: usize = 64;
const CANDIDATES_AT_ONCE: usize = 4096;

#[derive(Module, Debug)]
pub struct Coreference<B: Backend> {
    hidden: Projection<B>,
    output: Projection<B>,
}

/// How a parameter of the scorer follows a change of labels, if it has columns for entity types.
pub(crate) fn reindexing(parameter: &str, labels: &LabelMap) -> Option<Reindexing> {
    (parameter == "hidden.weight")
        .then(|| Reindexing { axis: 1, sources: features::sources(labels) })
}

impl<B: Kernels> Coreference<B> {
    pub(crate) fn new(config: &ModelConfig, device: &B::Device) -> Self {
        Self {
            hidden: Projection::new(
                features::count(config.entity_types.len()),
                HIDDEN_WIDTH,
                device,
            ),
            output: Projection::new(HIDDEN_WIDTH, 1, device),
        }
    }

    /// `[candidates, 1]`: the log odds that each candidate's two names are one entity.
    pub fn forward(&self, candidates: &[(&Names, Candidate)], device: &B::Device) -> Tensor<B, 2> {
        let features: Vec<_> =
            candidates.iter().flat_map(|&(names, pair)| features::of(names, pair)).collect();
        let shape = [candidates.len(), features.len() / candidates.len()];
        self.output.forward(relu(self.hidden.forward(floats(features, shape, device))))
    }

    /// The entities of each text, in the order of their first mentions.
    pub async fn group(
        &self,
        texts: &[Names<'_>],
        entity_types: &[String],
        device: &B::Device,
    ) -> Result<Vec<Vec<Entity>>> {
        let candidates: Vec<_> = texts.iter().flat_map(Names::each_candidate).collect();
        let mut odds = Vec::new();
        for candidates in candidates.chunks(CANDIDATES_AT_ONCE) {
            odds.extend(to_host(self.forward(candidates, device)).await?);
        }
        let mut odds = odds.into_iter();
        let group = |names: &Names| {
            entities(
                names,
                &Vec::from_iter(odds.by_ref().take(names.candidates.len())),
                entity_types,
            )
        };
        Ok(texts.iter().map(group).collect())
    }
}

fn entities(names: &Names, odds: &[f32], entity_types: &[String]) -> Vec<Entity> {
    let mut groups = vec![Vec::new(); names.names.len()];
    for (name, root) in names.names.iter().zip(roots(names, odds)) {
        groups[root].extend(&name.mentions);
    }
    let mut entities: Vec<_> = (names.names.iter().zip(groups))
        .filter(|(_, mentions)| !mentions.is_empty())
        .map(|(name, mentions)| Entity::new(&entity_types[name.kind], mentions, names.text))
        .collect();
    entities.sort_by_key(|entity| entity.mentions[0]);
    entities
}

/// For each name, the fullest name of its entity. A name joins only its likeliest longer name, so
/// a shared short name never merges two full ones.
fn roots(names: &Names, odds: &[f32]) -> Vec<usize> {
    let mut longer = vec![Vec::new(); names.names.len()];
    for (candidate, &odds) in names.candidates.iter().zip(odds) {
        longer[candidate.short].push((candidate.long, odds));
    }
    let mut roots: Vec<_> = (0..names.names.len()).collect();
    let mut longest_first = roots.clone();
    longest_first.sort_by_key(|&name| Reverse(names.fullness(name)));
    for short in longest_first {
        let likely = longer[short].iter().filter(|(_, odds)| *odds > 0.0);
        let Some(&(best, _)) = likely.max_by(|a, b| a.1.total_cmp(&b.1)) else { continue };
        let is_surname_of = |long: usize| {
            let (short, long) = (&names.names[short], &names.names[long]);
            short.words.len() == 1 && long.words.ends_with(&short.words)
        };
        let is_rival = |long: usize| {
            roots[long] != roots[best]
                && names.names[long].kind == names.names[best].kind
                && is_surname_of(long)
        };
        let ambiguous =
            is_surname_of(best) && longer[short].iter().any(|&(long, _)| is_rival(long));
        if !ambiguous {
            roots[short] = roots[best];
        }
    }
    roots
}
