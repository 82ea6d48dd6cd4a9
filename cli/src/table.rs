//! A document's facts, for reading in a terminal.

use ncdre_document::{Document, Fact, Status};

use crate::terminal::{self, plain};

const HEADINGS: [&str; 5] = ["HEAD", "RELATION", "TAIL", "SCORE", "CLUES"];
const NO_FACTS: &str = "No facts: ";

/// Where a document's entities came from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Entities {
    Given,
    Found,
}

/// Whether `start` is that of a table of facts, with or without a heading for its document.
pub fn is_table(start: &str) -> bool {
    let first = start.lines().nth(usize::from(start.starts_with("# "))).unwrap_or_default();
    first.starts_with(NO_FACTS) || first.split_whitespace().eq(HEADINGS)
}

pub fn facts(document: &Document, origin: Entities, shows_all: bool) -> String {
    let facts = document.shown_facts(shows_all);
    let entities = document.entities();
    if facts.is_empty() {
        let cause = match entities {
            [] if document.text.trim().is_empty() => "the text is empty".to_owned(),
            [] if document.entities.is_none() => "the text has no annotations".to_owned(),
            [] if origin == Entities::Given => {
                "the input gave no entities; `extract --find-entities` finds them".to_owned()
            }
            [] => "the text names no entity".to_owned(),
            [only] => format!("the text names only one entity, {}", plain(&only.name)),
            _ => format!("there is none between the text's {} entities", entities.len()),
        };
        return format!("{NO_FACTS}{cause}.\n");
    }
    let row = |fact: &Fact| {
        let clues: Vec<_> = fact.clues.iter().map(|clue| clue.span.of(&document.text)).collect();
        [
            entities[fact.head].name.clone(),
            fact.relation.label.clone(),
            entities[fact.tail].name.clone(),
            match fact.score {
                Some(score) if fact.is_suggestion() => format!("{score:.2} suggested"),
                Some(score) if fact.status == Status::Predicted => format!("{score:.2}"),
                _ => fact.status.name().to_owned(),
            },
            clues.join(", "),
        ]
    };
    let headings = HEADINGS.map(String::from);
    terminal::table([headings].into_iter().chain(facts.into_iter().map(row)))
}
