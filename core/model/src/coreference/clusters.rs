//! Clusters mentions into entities, given the scores of their links.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use ncdre_document::{Entity, Span};

use super::names::{Link, Names};

/// A link, and the probability that it holds.
type ScoredLink = (Link, f32);

/// The entities, in the order of their first mentions. `logits` has one value for each link.
///
/// Each mention joins at most one longer name, so a shared surname never merges two people.
pub(super) fn entities(
    names: &Names,
    logits: &[f32],
    in_context: bool,
    entity_types: &[String],
) -> Vec<Entity> {
    let mut scored = vec![Vec::new(); names.names.len()];
    for (&link, logit) in names.links.iter().zip(logits) {
        scored[link.candidate.short].push((link, 1.0 / (1.0 + (-logit).exp())));
    }
    // For each name, the longest name of the entity that most of its mentions belong to.
    let mut roots: Vec<_> = (0..names.names.len()).collect();
    let mut longest_first = roots.clone();
    longest_first.sort_by_key(|&name| Reverse(names.length_key(name)));
    let mut clusters = vec![Vec::new(); names.names.len()];
    for name in longest_first {
        let mut choices = BTreeMap::new();
        if in_context {
            choices = by_mention(&scored[name], &roots);
            roots[name] = most_frequent(choices.values().copied()).unwrap_or(name);
        } else if let Some(root) = by_spelling(names, &scored[name], &roots) {
            roots[name] = root;
        }
        for &mention in names.mentions(name) {
            clusters[choices.get(&mention).copied().unwrap_or(roots[name])].push(mention);
        }
    }
    let mut entities: Vec<_> = (names.names.iter().zip(clusters))
        .filter(|(_, mentions)| !mentions.is_empty())
        .map(|(name, mentions)| Entity::new(&entity_types[name.kind], mentions, names.text))
        .collect();
    entities.sort_by_key(|entity| entity.mentions[0]);
    entities
}

/// The likeliest entity for each mention of one name. The result is empty unless the mentions' mean
/// probability of linking to any entity is above 0.5.
fn by_mention(scored: &[ScoredLink], roots: &[usize]) -> BTreeMap<Span, usize> {
    let (mut choices, mut expected_links) = (BTreeMap::new(), 0.0);
    for links in scored.chunk_by(|a, b| a.0.mention == b.0.mention) {
        let mut by_entity = BTreeMap::new();
        for &(link, probability) in links {
            let best: &mut f32 = by_entity.entry(roots[link.candidate.long]).or_default();
            *best = best.max(probability);
        }
        expected_links += by_entity.values().sum::<f32>().min(1.0);
        let best = by_entity.into_iter().max_by(|a, b| a.1.total_cmp(&b.1));
        choices.extend(best.map(|(root, _)| (links[0].0.mention, root)));
    }
    if 2.0 * expected_links > choices.len() as f32 { choices } else { BTreeMap::new() }
}

/// The likeliest entity for all mentions of a name, for a model that sees no context. It is `None`
/// if no link is likely, or for a surname that two entities share, which spelling cannot settle.
fn by_spelling(names: &Names, scored: &[ScoredLink], roots: &[usize]) -> Option<usize> {
    let likely = scored.iter().filter(|(_, probability)| *probability > 0.5);
    let best = likely.max_by(|a, b| a.1.total_cmp(&b.1))?.0.candidate;
    let short = &names.names[best.short].words;
    let has_surname = |long: usize| short.len() == 1 && names.names[long].words.ends_with(short);
    let is_rival = |(Link { candidate, .. }, _): &ScoredLink| {
        roots[candidate.long] != roots[best.long]
            && names.names[candidate.long].kind == names.names[best.long].kind
            && has_surname(candidate.long)
    };
    (!has_surname(best.long) || !scored.iter().any(is_rival)).then_some(roots[best.long])
}

fn most_frequent(roots: impl Iterator<Item = usize>) -> Option<usize> {
    let mut counts = BTreeMap::new();
    roots.for_each(|root| *counts.entry(root).or_insert(0) += 1);
    counts.into_iter().max_by_key(|&(root, count)| (count, Reverse(root))).map(|(root, _)| root)
}
