//! Relations that have no direction, as BioRED's.

use std::collections::{BTreeSet, HashSet};
use std::mem::swap;

use anyhow::{Context, Result};
use ncdre_document::Document;
use ncdre_model::ModelConfig;

/// Declares the relations `ids` symmetric, or with the one id "all" every relation. The type pairs
/// then hold both ways.
pub fn declare(config: &mut ModelConfig, ids: &[String]) -> Result<()> {
    if ids == ["all"] {
        config.symmetric = config.relations.iter().map(|it| it.id.clone()).collect();
    } else {
        for id in ids {
            config.relation_index(id).context("it cannot be symmetric")?;
            config.symmetric.insert(id.clone());
        }
    }
    if let Some(pairs) = config.type_pairs.as_mut().filter(|_| !config.symmetric.is_empty()) {
        let reversed = BTreeSet::from_iter(pairs.iter().map(|&[head, tail]| [tail, head]));
        pairs.extend(reversed);
    }
    Ok(())
}

/// Gives each symmetric fact once, from the entity that is mentioned first, so that labels and
/// predictions can be compared.
pub fn orient(document: &mut Document, config: &ModelConfig) {
    let (mut facts, mut seen) = (std::mem::take(&mut document.facts), HashSet::new());
    facts.retain_mut(|fact| {
        if !config.symmetric.contains(&fact.relation.id) {
            return true;
        }
        let place = |entity: usize| (document.entities()[entity].mentions.first(), entity);
        if place(fact.head) > place(fact.tail) {
            swap(&mut fact.head, &mut fact.tail);
        }
        seen.insert((fact.head, fact.tail, fact.relation.id.clone()))
    });
    document.facts = facts;
}
