//! The JSON of doccano, Prodigy, spaCy and PubAnnotation, which lists spans beside a text.

use std::collections::{HashMap, HashSet};

use ncdre_document::{OffsetUnit, Status};
use serde::Deserialize;
use serde_json::value::RawValue;

use crate::bioc::ID_KEYS;
use crate::fields::Chooser;
use crate::json::object::{Id, Object, parse};
use crate::notices::Notices;
use crate::record::Record;
use crate::standoff::{self, Completion, End, Link, Mention, Standoff, notes};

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

#[derive(Deserialize)]
struct Denotation<'a> {
    id: Option<Id>,
    /// One fragment, or a list of them.
    #[serde(borrow)]
    span: &'a RawValue,
    obj: String,
}

#[derive(Deserialize)]
struct Fragment {
    begin: usize,
    end: usize,
}

/// PubAnnotation's relation, attribute or modification.
#[derive(Deserialize)]
struct Triple {
    id: Option<Id>,
    subj: Option<Id>,
    pred: String,
    obj: serde_json::Value,
}

pub fn read(
    mut object: Object,
    chooser: &mut Chooser,
    default_id: String,
    take_annotations: Annotations,
) -> Record {
    let mut notices = Notices::default();
    let text = object.take_text(chooser, &mut notices)?;
    let mut id = object.take_id(chooser)?;
    if id.is_none() && object.has("denotations") {
        id = object.take::<Id>("sourceid")?.map(|id| id.0);
    }
    let id = id.unwrap_or(default_id);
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

/// An attribute may give a mention its id. An attribute or a modification may deny a relation.
pub fn pub_annotation(object: &mut Object, standoff: &mut Standoff) -> Result<(), String> {
    let (mut ids, mut denied) = (HashMap::new(), HashSet::new());
    for key in ["attributes", "modifications"] {
        for Triple { subj, pred, obj, .. } in take_each(object, key, standoff)? {
            // A modification has no subject: its object is what it is about.
            let (about, value) = match subj {
                Some(subj) => (subj.0, text_of(obj)),
                None => (text_of(obj), String::new()),
            };
            if ID_KEYS.contains(&pred.as_str()) {
                ids.insert(about, value);
            } else if notes::denies(&pred, &value) {
                denied.insert(about);
            }
        }
    }
    for Denotation { id, span, obj } in take_each(object, "denotations", standoff)? {
        let fragments = if span.get().starts_with('[') {
            parse::<Vec<Fragment>>("span", span.get())
        } else {
            parse("span", span.get()).map(|only| vec![only])
        };
        let Some(fragments) = standoff.salvage.keep(fragments) else { continue };
        let key = id.map(|id| id.0).unwrap_or_default();
        standoff.mentions.push(Mention {
            ranges: fragments.iter().map(|it| it.begin..it.end).collect(),
            ids: ids.remove(&key).unwrap_or_default(),
            stated: None,
            kind: obj,
            key,
        });
    }
    for Triple { id, subj, pred, obj } in take_each(object, "relations", standoff)? {
        let ends = [subj.map(|id| id.0).unwrap_or_default(), text_of(obj)].map(End::Mention);
        let is_denied = id.is_some_and(|id| denied.contains(&id.0));
        let status = if is_denied { Status::Rejected } else { Status::Confirmed };
        standoff.links.push(Link { status, ..Link::new(ends, &pred) });
    }
    Ok(())
}

fn text_of(value: serde_json::Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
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
