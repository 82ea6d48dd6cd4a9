//! Template sentences in which names occur together but have no relation.

use fastrand::Rng;
use ncdre_document::{Document, Entity, Span};

use super::{Lexicon, edit};

/// Each line is a template, in which an entity type in braces stands for a name.
const TEMPLATES: &str = include_str!("asides.txt");

/// A document of one or two filled templates. Returns `None` if the lexicon has no name of a type
/// that a template needs.
pub fn aside(lexicon: &Lexicon, random: &mut Rng) -> Option<Document> {
    let first = sentence(lexicon, random)?;
    Some(if random.bool() { first } else { edit::joined(&first, &sentence(lexicon, random)?) })
}

fn sentence(lexicon: &Lexicon, random: &mut Rng) -> Option<Document> {
    let template = random.choice(Vec::from_iter(TEMPLATES.lines()))?;
    let (mut text, mut entities) = (String::new(), Vec::new());
    for (index, part) in template.split(['{', '}']).enumerate() {
        if index % 2 == 0 {
            text += part;
            continue;
        }
        let start = text.len();
        text += lexicon.random_name(part, random)?;
        entities.push(Entity::new(part, vec![Span::new(start, text.len())], &text));
    }
    let sentences = vec![Span::new(0, text.len())];
    let document = Document::new("aside", text).ok()?;
    Some(Document { sentences, entities: Some(entities), done: true, ..document })
}
