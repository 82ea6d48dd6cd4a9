//! The ids that tell which entity a mention names.

use std::collections::{HashMap, HashSet};

use ncdre_document::{Document, Entity};

use crate::spelling::without_spaces;

/// Starts the id that we write for an entity with none of its own.
pub const OWN_ID: &str = "ncdre:";

/// Whether this is tmVar's id for a gene variant, which is a bag of attributes between semicolons.
pub fn is_variant(id: &str) -> bool {
    const KEYS: [&str; 5] = ["tmVar:", "RS#:", "HGVS:", "VariantGroup:", "CorrespondingGene:"];
    id.split(';').any(|attribute| KEYS.iter().any(|key| attribute.trim().starts_with(key)))
}

/// "D1|D2" and "D1,D2" name two entities, while the variant "c|SUB|G|12|A" is one, and "-1" none.
/// What a relation names `whole` is one entity too.
pub fn split_ids<'a>(ids: &'a str, whole: &HashSet<&str>) -> Vec<&'a str> {
    if is_variant(ids) {
        return vec![ids.trim()];
    }
    let ids = ids.split(',').flat_map(|id| {
        let parts: Vec<_> = id.split(['|', ';']).collect();
        if !whole.contains(id) && parts.iter().all(|part| part.contains(char::is_numeric)) {
            parts
        } else {
            vec![id]
        }
    });
    ids.map(str::trim).filter(|id| !["", "-", "-1"].contains(id)).collect()
}

/// An id for each entity that reads back as that entity alone: its own, if that will.
pub fn distinct_ids(document: &Document) -> Vec<String> {
    let mut taken = HashSet::new();
    let id = |(index, entity): (usize, &Entity)| {
        let is_plain = |id: &String| {
            split_ids(id, &HashSet::new()) == [id]
                && !id.starts_with(OWN_ID)
                && !id.contains(|c: char| c.is_whitespace() || c.is_control())
        };
        let own = entity.id.clone().filter(|id| is_plain(id) && taken.insert(id.clone()));
        own.unwrap_or_else(|| format!("{OWN_ID}{index}"))
    };
    document.entities().iter().enumerate().map(id).collect()
}

/// For formats that link mentions: the ids that entities have, and those that keep a lone mention
/// apart from another entity's of the same spelling.
pub fn needed_ids(document: &Document) -> Vec<Option<String>> {
    let mut uses: HashMap<String, usize> = HashMap::new();
    for (span, _) in document.mentions() {
        *uses.entry(without_spaces(span.of(&document.text))).or_default() += 1;
    }
    let needs_id = |entity: &Entity| match entity.mentions[..] {
        [only] if uses[&without_spaces(only.of(&document.text))] > 1 => true,
        _ => entity.id.is_some(),
    };
    let ids = distinct_ids(document).into_iter().zip(document.entities());
    ids.map(|(id, entity)| needs_id(entity).then_some(id)).collect()
}
