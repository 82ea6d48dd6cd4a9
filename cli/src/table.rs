//! A document's facts, for reading in a terminal.

use ncdre_document::{Document, Fact};

use crate::terminal::{self, plain};

pub fn facts(document: &Document) -> String {
    let facts: Vec<_> = document.standing_facts().collect();
    let entities = document.entities();
    if facts.is_empty() {
        let cause = match entities {
            [] if document.text.trim().is_empty() => "the text is empty".to_owned(),
            [] if document.entities.is_none() => "the text has no annotations".to_owned(),
            [] => "the text names no entity".to_owned(),
            [only] => format!("the text names only one entity, {}", plain(&only.name)),
            _ => format!("there is none between the text's {} entities", entities.len()),
        };
        return format!("No facts: {cause}.\n");
    }
    let row = |fact: &Fact| {
        let clues: Vec<_> = fact.clues.iter().map(|clue| clue.span.of(&document.text)).collect();
        [
            entities[fact.head].name.clone(),
            fact.relation.label.clone(),
            entities[fact.tail].name.clone(),
            fact.score.map_or_else(String::new, |score| format!("{score:.2}")),
            clues.join(", "),
        ]
    };
    let headings = ["HEAD", "RELATION", "TAIL", "SCORE", "CLUES"].map(String::from);
    terminal::table([headings].into_iter().chain(facts.into_iter().map(row)))
}
