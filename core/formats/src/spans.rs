//! The JSON Lines of doccano, Prodigy and spaCy, which list spans beside a text.

use std::collections::HashSet;

use ncdre_document::{OffsetUnit, Status};
use serde::Deserialize;
use serde_json::value::RawValue;

use crate::fields::Chooser;
use crate::json::object::{Id, Object, parse};
use crate::notices::Notices;
use crate::record::Parsed;
use crate::standoff::{self, Completion, End, Link, Mention, Standoff};

/// Moves one tool's annotations from an object into a standoff.
type Annotations = fn(&mut Object, &mut Standoff) -> Result<(), String>;

#[derive(Deserialize)]
struct Labelled {
    id: Option<Id>,
    #[serde(alias = "start_offset")]
    start: usize,
    #[serde(alias = "end_offset")]
    end: usize,
    label: String,
    text: Option<String>,
}

#[derive(Deserialize)]
struct DoccanoRelation {
    from_id: Id,
    to_id: Id,
    #[serde(default, rename = "type")]
    kind: String,
}

#[derive(Deserialize)]
struct ProdigyRelation {
    head_span: Labelled,
    child_span: Labelled,
    #[serde(default)]
    label: String,
}

pub fn read(
    mut object: Object,
    chooser: &mut Chooser,
    default_id: String,
    take_annotations: Annotations,
) -> Result<Parsed, String> {
    let mut notices = Notices::default();
    let text = object.take_text(chooser, &mut notices)?;
    let id = object.take_id(chooser)?.unwrap_or(default_id);
    let completion =
        if object.has("relations") { Completion::Unstated } else { Completion::EntitiesOnly };
    let mut standoff = Standoff { id, text, completion, ..Standoff::default() };
    take_annotations(&mut object, &mut standoff)?;
    let units = [OffsetUnit::CodePoints, OffsetUnit::Utf16];
    let mut parsed = standoff::read_best(units.map(|unit| (&standoff, unit)))?;
    parsed.document.fields = object.into_fields();
    parsed.notices.merge(notices, "");
    Ok(parsed)
}

/// A project with relations exports its spans as objects, and any other as `[start, end, label]`.
pub fn doccano(object: &mut Object, standoff: &mut Standoff) -> Result<(), String> {
    let key = ["entities", "label", "labels"].into_iter().find(|key| object.has(key));
    let key = key.unwrap_or("entities");
    for json in object.take_list::<&RawValue>(key)? {
        let span = if json.get().starts_with('[') {
            parse(key, json.get()).map(|(start, end, label)| Labelled {
                id: None,
                start,
                end,
                label,
                text: None,
            })
        } else {
            parse(key, json.get())
        };
        let Some(mut span) = standoff.salvage.keep(span) else { continue };
        let key = span.id.take().map(|id| id.0).unwrap_or_default();
        standoff.mentions.push(Mention { key, ..span.mention() });
    }
    for DoccanoRelation { from_id, to_id, kind } in take_each(object, "relations", standoff)? {
        standoff.links.push(Link::new([from_id, to_id].map(|id| End::Mention(id.0)), &kind));
    }
    Ok(())
}

/// Only a task that a person accepted is gold. One with no answer holds suggestions.
pub fn prodigy(object: &mut Object, standoff: &mut Standoff) -> Result<(), String> {
    let answer = object.take::<String>("answer")?;
    let mut spans: Vec<Labelled> = take_each(object, "spans", standoff)?;
    let status = if answer.is_some() { Status::Confirmed } else { Status::Predicted };
    for ProdigyRelation { head_span, child_span, label } in
        take_each(object, "relations", standoff)?
    {
        let ends = [&head_span, &child_span].map(|span| End::Mention(span.mention().key));
        standoff.links.push(Link { status, ..Link::new(ends, &label) });
        spans.extend([head_span, child_span]);
    }
    let mut keys = HashSet::new();
    let mentions = spans.iter().map(Labelled::mention);
    standoff.mentions.extend(mentions.filter(|mention| keys.insert(mention.key.clone())));
    if answer.as_deref() != Some("accept") {
        standoff.completion = Completion::NotDone;
    }
    if let Some(answer) = answer.filter(|answer| answer != "accept") {
        let cause = format!("the task's answer is {answer:?}");
        let count = standoff.mentions.drain(..).count() + standoff.links.drain(..).count();
        (0..count).for_each(|_| standoff.salvage.leave_out(&cause));
    }
    Ok(())
}

/// The entities of `Doc.to_json` are a model's, so they are no one's labels.
pub fn spacy(object: &mut Object, standoff: &mut Standoff) -> Result<(), String> {
    let spans: Vec<Labelled> = take_each(object, "ents", standoff)?;
    standoff.mentions.extend(spans.iter().map(Labelled::mention));
    standoff.completion = Completion::NotDone;
    Ok(())
}

/// The items of a list that can be parsed.
fn take_each<'a, T: Deserialize<'a>>(
    object: &mut Object<'a>,
    key: &str,
    standoff: &mut Standoff,
) -> Result<Vec<T>, String> {
    let items = object.take_list::<&RawValue>(key)?.into_iter();
    Ok(items.filter_map(|json| standoff.salvage.keep(parse(key, json.get()))).collect())
}

impl Labelled {
    fn mention(&self) -> Mention {
        let Self { start, end, label, text, .. } = self;
        Mention {
            key: format!("{label} {start}..{end}"),
            ranges: std::iter::once(*start..*end).collect(),
            stated: text.clone(),
            kind: label.clone(),
            ids: String::new(),
        }
    }
}
