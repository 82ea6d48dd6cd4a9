//! Reads our own JSON.

use std::collections::BTreeSet;

use ncdre_document::{Clue, Document, Entity, Fact, OffsetUnit, Relation, Span, Status};
use serde::Deserialize;

use super::object::{Id, Object, parse};
use super::spans::Spans;
use crate::fields::Chooser;
use crate::notices::Notices;
use crate::record::{Parsed, Record};
use crate::salvage::{Salvage, quote};
use crate::spelling::same_words;

#[derive(Deserialize)]
struct GivenSpan {
    start: usize,
    end: usize,
    text: Option<String>,
    weight: Option<f32>,
}

#[derive(Deserialize)]
struct GivenEntity {
    name: Option<String>,
    id: Option<Id>,
    #[serde(rename = "type")]
    kind: String,
    mentions: Vec<GivenSpan>,
}

#[derive(Deserialize)]
struct GivenFact {
    head: usize,
    tail: usize,
    relation: String,
    label: Option<String>,
    score: Option<f32>,
    #[serde(default)]
    status: Status,
    #[serde(default)]
    suggested: bool,
    passage: Option<GivenSpan>,
    #[serde(default)]
    evidence: Vec<usize>,
    #[serde(default)]
    clues: Vec<GivenSpan>,
}

/// Reads one line as [`write_document`](super::write_document) gives it. Unlike in a file, any bad
/// annotation is an error, so that no entity's index changes.
pub fn read_document(line: &str, unit: OffsetUnit) -> Result<Document, String> {
    let mut object = Object::parse(line)?;
    let id = object.take::<Id>("id")?.map_or_else(|| "1".to_owned(), |id| id.0);
    let text = object.take("text")?.ok_or("the field \"text\" is missing")?;
    let (document, salvage) = annotated(object, id, text, unit)?;
    salvage.finish_strictly().map(|()| document)
}

/// Reads a JSON list of `{start, end}` in `text`.
pub fn read_spans(json: &str, text: &str, unit: OffsetUnit) -> Result<Vec<Span>, String> {
    let spans = Spans::new(text, unit);
    parse::<Vec<GivenSpan>>("", json)?.iter().map(|span| spans.filled(span)).collect()
}

pub fn from_file(mut object: Object, chooser: &mut Chooser, default_id: String) -> Record {
    let mut notices = Notices::default();
    let text = object.take_text(chooser, &mut notices)?;
    let id = object.take_id(chooser)?.unwrap_or(default_id);
    let lists_relations = object.has("relations");
    let (document, salvage) = annotated(object, id, text, OffsetUnit::CodePoints)?;
    notices.merge(salvage.finish()?, "");
    Ok(Parsed { lists_relations, ..Parsed::new(document, notices) })
}

fn annotated(
    mut object: Object,
    id: String,
    text: String,
    unit: OffsetUnit,
) -> Result<(Document, Salvage), String> {
    let (spans, mut salvage) = (Spans::new(&text, unit), Salvage::default());
    let sentences: Vec<GivenSpan> = object.take_list("sentences")?;
    let sentences: Vec<_> =
        sentences.iter().map(|it| spans.filled(it)).collect::<Result<_, _>>()?;
    if sentences.windows(2).any(|pair| pair[0].end > pair[1].start) {
        return Err("the sentences overlap or are out of order".to_owned());
    }
    let mut document =
        Document::with_sentences(id, text.clone(), sentences).map_err(|error| error.to_string())?;
    let entities = object.take::<Vec<GivenEntity>>("entities")?;
    let entities =
        entities.map(|all| all.into_iter().map(|it| it.read(&spans, &mut salvage)).collect());
    let facts = object.take_list::<GivenFact>("relations")?.into_iter();
    let facts = facts.filter_map(|fact| salvage.keep(fact.read(&spans))).collect();
    document.done = object.take("done")?.unwrap_or(false);
    document.judged = object.take("judged")?;
    document.ignored_pairs = object.take_list("ignored_pairs")?;
    document.fields = object.into_fields();
    salvage.attach(&mut document, entities, facts);
    Ok((document, salvage))
}

impl GivenEntity {
    fn read(self, spans: &Spans, salvage: &mut Salvage) -> Option<Entity> {
        if self.mentions.is_empty() {
            salvage.leave_out("an entity has no mention");
        }
        let mention =
            |span: &GivenSpan| salvage.mention(spans.read(span), span.text.is_some(), spans.text);
        let mentions = self.mentions.iter().filter_map(mention).collect();
        let entity = Entity::new(self.kind, mentions, spans.text);
        let (name, id) = (self.name.unwrap_or(entity.name), self.id.map(|id| id.0));
        (!entity.mentions.is_empty()).then_some(Entity { name, id, ..entity })
    }
}

impl GivenFact {
    fn read(self, spans: &Spans) -> Result<Fact, String> {
        let clue = |clue: &GivenSpan| {
            spans.filled(clue).map(|span| Clue { span, weight: clue.weight.unwrap_or(1.0) })
        };
        let label = self.label.unwrap_or_else(|| self.relation.clone());
        Ok(Fact {
            head: self.head,
            tail: self.tail,
            relation: Relation { id: self.relation, label },
            status: self.status,
            suggested: self.suggested,
            score: self.score,
            passage: self.passage.map(|span| spans.filled(&span)).transpose()?,
            evidence: BTreeSet::from_iter(self.evidence).into_iter().collect(),
            clues: self.clues.iter().map(clue).collect::<Result<_, _>>()?,
        })
    }
}

impl Spans<'_> {
    fn read(&self, given: &GivenSpan) -> Result<Span, String> {
        let range = given.start..given.end;
        let span = (self.offsets.to_span(range.clone()))
            .ok_or_else(|| format!("the span {range:?} is not within the text"))?;
        match &given.text {
            Some(stated) if !same_words(stated, span.of(self.text)) => Err(format!(
                "the span {range:?} holds {}, not {}; in a file, offsets count code points",
                quote(span.of(self.text)),
                quote(stated)
            )),
            _ => Ok(span),
        }
    }

    /// As [`Self::read`], for a span that may not be blank.
    fn filled(&self, given: &GivenSpan) -> Result<Span, String> {
        let span = self.read(given)?;
        let blank = || format!("the span {:?} holds no text", given.start..given.end);
        span.trimmed(self.text).map(|_| span).ok_or_else(blank)
    }
}
