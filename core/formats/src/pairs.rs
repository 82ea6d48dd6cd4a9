//! The `.data` files that systems for CDR and GDA are scored on. A line has an id, sentences joined
//! by `|`, and then 17 fields for each pair of entities.

use std::collections::HashMap;

use crate::tokens;
use ncdre_document::{Document, Entity, Fact, Relation};

const PAIR_FIELDS: usize = 17;
/// Where each entity's fields start: id, mentions, type, starts, ends and sentences.
const ENTITY_FIELDS: [usize; 2] = [5, 11];

pub fn read(line: &str) -> Result<Document, String> {
    let fields: Vec<_> = line.trim_end().split('\t').collect();
    let [id, text, pairs @ ..] = &fields[..] else { return Err("it has no text".to_owned()) };
    let (pairs, []) = pairs.as_chunks::<PAIR_FIELDS>() else {
        return Err(format!("each pair needs {PAIR_FIELDS} fields"));
    };
    let sentences: Vec<Vec<_>> = text.split('|').map(|words| words.split(' ').collect()).collect();
    let (mut document, tokens) = tokens::join((*id).to_owned(), &sentences)?;
    let tokens = tokens.concat();

    let (mut entities, mut index_of) = (Vec::new(), HashMap::new());
    for pair in pairs {
        let mut entity = |at: usize| -> Result<usize, String> {
            let [id, kind, starts, ends] = [0, 2, 3, 4].map(|field| pair[at + field]);
            let locate = |(start, end): (&str, &str)| {
                let range = start.parse().ok().zip(end.parse().ok());
                (range.and_then(|(start, end)| {
                    tokens::cover(tokens.get(start..end)?, &document.text)
                }))
                .ok_or_else(|| format!("the text has no words at {start}..{end}"))
            };
            let index = *index_of.entry((id, kind)).or_insert(entities.len());
            if index == entities.len() {
                let spans = starts.split(':').zip(ends.split(':')).map(locate);
                let entity = Entity::new(kind, spans.collect::<Result<_, _>>()?, &document.text);
                entities.push(Entity { id: Some(id.to_owned()), ..entity });
            }
            Ok(index)
        };
        let (head, tail) = (entity(ENTITY_FIELDS[0])?, entity(ENTITY_FIELDS[1])?);
        match pair[0].strip_prefix("1:").and_then(|label| label.strip_suffix(":2")) {
            Some("NR") => {}
            Some(id) => document.facts.push(Fact::confirmed(head, tail, Relation::named(id))),
            None if pair[0] == "not_include" => document.ignored_pairs.push([head, tail]),
            None => return Err(format!("{:?} is not a label such as 1:CID:2", pair[0])),
        }
    }
    Ok(Document { entities: Some(entities), done: true, ..document })
}
