//! The `.data` files that systems for CDR and GDA are scored on. A line has an id, sentences joined
//! by `|`, and then 17 fields for each pair of entities.

use std::collections::HashMap;

use crate::record::Parsed;
use crate::salvage::Salvage;
use crate::tokens;
use ncdre_document::{Document, Entity, Fact, Relation};

const PAIR_FIELDS: usize = 17;
/// Where each entity's fields start: id, mentions, type, starts, ends and sentences.
const ENTITY_FIELDS: [usize; 2] = [5, 11];

pub fn read(line: &str) -> Result<Parsed, String> {
    let fields: Vec<_> = line.trim_end().split('\t').collect();
    let [id, text, pairs @ ..] = &fields[..] else { return Err("it has no text".to_owned()) };
    let (pairs, []) = pairs.as_chunks::<PAIR_FIELDS>() else {
        return Err(format!("each pair needs {PAIR_FIELDS} fields"));
    };
    let sentences: Vec<Vec<_>> = text.split('|').map(|words| words.split(' ').collect()).collect();
    let (mut document, tokens) = tokens::join((*id).to_owned(), &sentences)?;
    let tokens = tokens.concat();

    let (mut entities, mut facts, mut index_of) = (Vec::new(), Vec::new(), HashMap::new());
    let mut salvage = Salvage::default();
    for pair in pairs {
        let [head, tail] = ENTITY_FIELDS.map(|at| {
            let [id, kind, starts, ends] = [0, 2, 3, 4].map(|field| pair[at + field]);
            let locate = |(start, end): (&str, &str)| {
                let range = start.parse().ok().zip(end.parse().ok());
                let span = range.and_then(|(start, end)| {
                    tokens::cover(tokens.get(start..end)?, &document.text)
                });
                let span = span.ok_or_else(|| format!("the text has no words at {start}..{end}"));
                salvage.mention(span, true, &document.text)
            };
            let index = *index_of.entry((id, kind)).or_insert(entities.len());
            if index == entities.len() {
                let spans = starts.split(':').zip(ends.split(':')).filter_map(locate);
                let entity = Entity::new(kind, spans.collect(), &document.text);
                let entity = Entity { id: Some(id.to_owned()), ..entity };
                entities.push(Some(entity).filter(|entity| !entity.mentions.is_empty()));
            }
            index
        });
        match pair[0].strip_prefix("1:").and_then(|label| label.strip_suffix(":2")) {
            Some("NR") => {}
            Some(id) => facts.push(Fact::confirmed(head, tail, Relation::named(id))),
            None => {
                document.ignored_pairs.push([head, tail]);
                if pair[0] != "not_include" {
                    salvage.leave_out(&format!("{:?} is not a label such as 1:CID:2", pair[0]));
                }
            }
        }
    }
    salvage.attach(&mut document, Some(entities), facts);
    Ok(Parsed::new(Document { done: true, ..document }, salvage.finish()?))
}
