//! Entities and relations as a person names them.

use ncdre_document::{Definition, Document, Schema};

const LISTED_ENTITIES: usize = 40;

/// The index of the entity that `name` means: its name, one of its mentions, or `#` and its index.
/// The error lists the entities that could be meant.
pub fn find_entity(document: &Document, name: &str) -> Result<usize, String> {
    let entities = document.entities();
    let simple = |name: &str| name.to_lowercase().split_whitespace().collect::<Vec<_>>().join(" ");
    let wanted = simple(name);
    let is_named = |&index: &usize| {
        let mentions = entities[index].mentions.iter().map(|span| span.of(&document.text));
        wanted == format!("#{index}")
            || mentions.chain([&entities[index].name[..]]).any(|name| simple(name) == wanted)
    };
    let list = |indices: Vec<usize>| {
        let more = if indices.len() > LISTED_ENTITIES { ", …" } else { "" };
        let names = indices.iter().map(|&index| format!("#{index} {}", entities[index].name));
        names.take(LISTED_ENTITIES).collect::<Vec<_>>().join(", ") + more
    };
    let matches: Vec<_> = (0..entities.len()).filter(is_named).collect();
    match matches[..] {
        [index] => Ok(index),
        [] if entities.is_empty() => Err("the text names no entity".to_owned()),
        [] => Err(format!(
            "no entity is called {name:?}; the text has {}",
            list((0..entities.len()).collect())
        )),
        _ => Err(format!("{name:?} could be any of {}: give one's # and index", list(matches))),
    }
}

/// Defines each of `names` that `definitions` lacks. One that the model's `own` schema knows is
/// defined by its id.
pub fn add_relations(definitions: &mut Vec<Definition>, names: &[String], own: &Schema) {
    for name in names {
        // A reversed relation keeps the name, since its facts are not those of the model's id.
        let known = own.meaning(name).filter(|meaning| !meaning.reversed);
        let name = known.map_or(name.trim(), |meaning| &own.relations[meaning.relation].id);
        if definitions.iter().all(|definition| definition.name != name) {
            definitions.push(Definition::named(name));
        }
    }
}
