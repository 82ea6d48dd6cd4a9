//! Label Studio's tasks as JSON, and the labelling config that shows them.

use std::collections::{BTreeMap, BTreeSet};
use std::iter;

use ncdre_document::{Document, OffsetUnit, Offsets, Relation, Status};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::escape;
use crate::fields::{Chooser, free_name};
use crate::json::object::{Id, Object, cause};
use crate::labels::Labels;
use crate::markup::escape;
use crate::notices::Notices;
use crate::record::Record;
use crate::salvage::quote;
use crate::standoff::{self, COREFERENCE, Completion, End, Link, Mention, Standoff};

/// Starts the note on a region that holds its entity's id.
const ID_NOTE: &str = "id: ";
/// Marks our own tasks and predictions.
const SOURCE: &str = "ncdre";
/// How a task starts its text if that is only the address of a file.
const ADDRESSES: [&str; 7] =
    ["/data/", "/storage-data/", "http://", "https://", "s3://", "gs://", "azure-blob://"];

#[derive(Deserialize)]
struct Labelling {
    #[serde(default)]
    result: Vec<Value>,
    #[serde(default, alias = "skipped")]
    was_cancelled: bool,
    #[serde(default)]
    ground_truth: bool,
}

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "lowercase")]
enum Item {
    Labels {
        #[serde(default)]
        id: String,
        value: Region,
        #[serde(default)]
        meta: Value,
    },
    Relation {
        from_id: String,
        to_id: String,
        direction: Option<String>,
        labels: Option<Vec<String>>,
        /// Our own key, for the labels whose status is not that of their annotation or prediction.
        #[serde(default)]
        statuses: BTreeMap<String, Status>,
        /// Our own key, for the labels that are only suggestions.
        #[serde(default)]
        suggested: BTreeSet<String>,
    },
    #[serde(other)]
    Other,
}

#[derive(Deserialize)]
struct Region {
    start: usize,
    end: usize,
    text: Option<String>,
    #[serde(default)]
    labels: Vec<String>,
}

/// Reads a task's ground truth, or else its last annotation, or else its last prediction.
pub fn read(mut task: Object, chooser: &mut Chooser, default_id: String) -> Record {
    let mut notices = Notices::default();
    let mut data: Object = task.take("data")?.ok_or("the task has no \"data\"")?;
    let text = data.take_text(chooser, &mut notices)?;
    if ADDRESSES.iter().any(|start| text.starts_with(start)) && !text.contains(char::is_whitespace)
    {
        return Err(format!(
            "the task's text is only the path of an upload, {}: put that file's text in its place",
            quote(&text)
        )
        .into());
    }
    let task_id = task.take::<Id>("id")?.map(|id| id.0);
    let id = data.take_id(chooser)?.or(task_id).unwrap_or(default_id);

    // Before version 1.0, annotations were called completions.
    let mut annotations: Vec<Labelling> = task.take_list("completions")?;
    annotations.extend(task.take_list("annotations")?);
    let submitted = annotations.into_iter().filter(|labelling| !labelling.was_cancelled);
    let is_ours = task.take::<Value>("meta")?.is_some_and(|meta| meta["source"] == SOURCE);
    let (labelling, completion) = match submitted.max_by_key(|labelling| labelling.ground_truth) {
        // Our config offers relations, so a task of ours that has none is done too.
        Some(submitted) if is_ours => (Some(submitted), Completion::Done),
        Some(submitted) => (Some(submitted), Completion::Submitted),
        None => {
            // An export may give only the ids of predictions.
            let last = task.take_list::<Value>("predictions")?.into_iter().rfind(Value::is_object);
            let last = last.map(Labelling::deserialize).transpose();
            (last.map_err(|error| format!("a prediction: {}", cause(&error)))?, Completion::NotDone)
        }
    };
    let mut standoff = Standoff { id, text, completion, ..Standoff::default() };
    let mut has_other_results = false;
    for item in labelling.into_iter().flat_map(|labelling| labelling.result) {
        let kind = item["type"].as_str().map(quote).unwrap_or_default();
        match Item::deserialize(item) {
            Ok(Item::Other) => {
                standoff.salvage.leave_out(&format!("a result is of the type {kind}"));
                has_other_results = true;
            }
            Ok(item) => item.add_to(&mut standoff),
            Err(error) => standoff.salvage.leave_out(&format!("a result: {}", cause(&error))),
        }
    }
    // A task that was only classified, say, does not show that its text has no entities.
    if has_other_results && standoff.mentions.is_empty() && completion == Completion::Submitted {
        standoff.completion = Completion::NotDone;
    }
    let units = [OffsetUnit::CodePoints, OffsetUnit::Utf16];
    let mut parsed = standoff::read_best(units.map(|unit| (&standoff, unit)))?;
    parsed.document.fields = data.into_fields();
    parsed.notices.merge(notices, "");
    Ok(parsed)
}

impl Item {
    fn add_to(self, standoff: &mut Standoff) {
        match self {
            Self::Labels { id, value, meta } => {
                let mut kinds = value.labels.into_iter();
                let Some(kind) = kinds.next() else {
                    return standoff.salvage.leave_out(&format!("the region {id:?} has no label"));
                };
                for other in kinds {
                    let cause = format!("the region {id:?} has a second label, {other:?}");
                    standoff.salvage.leave_out(&cause);
                }
                let note = meta["text"][0].as_str().and_then(|note| note.strip_prefix(ID_NOTE));
                // The editor spells a line break within a region as a backslash and an n.
                let unescaped = |text: String| {
                    if text.contains("\\n") && !standoff.text.contains(&text) {
                        text.replace("\\n", "\n")
                    } else {
                        text
                    }
                };
                let mention = Mention {
                    key: id,
                    ranges: iter::once(value.start..value.end).collect(),
                    stated: value.text.map(unescaped),
                    kind,
                    ids: note.unwrap_or_default().to_owned(),
                };
                standoff.mentions.push(mention);
            }
            Self::Relation { from_id, to_id, direction, labels, statuses, suggested } => {
                let labels = labels.filter(|labels| !labels.is_empty());
                let ways = match direction.as_deref() {
                    Some("left") => vec![[&to_id, &from_id]],
                    Some("bi") => vec![[&from_id, &to_id], [&to_id, &from_id]],
                    _ => vec![[&from_id, &to_id]],
                };
                let usual = usual_status(standoff.completion != Completion::NotDone);
                for label in labels.unwrap_or_else(|| vec![String::new()]) {
                    standoff.links.extend(ways.iter().map(|way| Link {
                        relation: relation(&label),
                        status: statuses.get(&label).copied().unwrap_or(usual),
                        suggested: suggested.contains(&label),
                        ..Link::new(way.map(|key| End::Mention(key.clone())), &label)
                    }));
                }
            }
            Self::Other => {}
        }
    }
}

fn usual_status(is_done: bool) -> Status {
    if is_done { Status::Confirmed } else { Status::Predicted }
}

struct ArrowLabel {
    name: String,
    status: Status,
    suggested: bool,
}

/// A document that is done becomes an annotation, and any other a prediction to correct.
pub fn write(document: &Document, labels: &Labels) -> Value {
    let offsets = Offsets::new(&document.text, OffsetUnit::CodePoints);
    let key = |entity: usize, mention: usize| format!("e{entity}m{mention}");
    // The editor keeps one arrow between two regions, which may have several labels.
    let mut arrows: BTreeMap<[String; 2], Vec<ArrowLabel>> = BTreeMap::new();
    let (mut result, usual) = (Vec::new(), usual_status(document.done));
    for ((index, entity), mut id) in
        document.entities().iter().enumerate().zip(standoff::needed_ids(document))
    {
        for (number, &span) in entity.mentions.iter().enumerate() {
            let (range, text) = (offsets.to_units(span), span.of(&document.text));
            let mut region = json!({"id": key(index, number), "type": "labels", "from_name": "label", "to_name": "text",
                "value": {"start": range.start, "end": range.end, "text": text, "labels": [entity.kind]}});
            if let Some(id) = id.take() {
                region["meta"] = json!({"text": [format!("{ID_NOTE}{id}")]});
            }
            result.push(region);
            if number > 0 {
                arrows.insert(
                    [key(index, number), key(index, number - 1)],
                    vec![ArrowLabel {
                        name: COREFERENCE[0].to_owned(),
                        status: usual,
                        suggested: false,
                    }],
                );
            }
        }
    }
    for fact in document.standing_facts() {
        let [head, tail] = document.closest_mentions(fact);
        let name = choice(&fact.relation.id, &labels.relations[&fact.relation.id]);
        arrows.entry([key(fact.head, head), key(fact.tail, tail)]).or_default().push(ArrowLabel {
            name,
            status: fact.status,
            suggested: fact.is_suggestion(),
        });
    }
    result.extend(arrows.into_iter().map(|([from, to], labels)| {
        let names: Vec<_> = labels.iter().map(|label| &label.name).collect();
        let mut arrow = json!({"type": "relation", "from_id": from, "to_id": to, "direction": "right", "labels": names});
        for ArrowLabel { name, status, .. } in labels.iter().filter(|it| it.status != usual) {
            arrow["statuses"][name] = json!(status);
        }
        let suggested = Vec::from_iter(labels.iter().filter(|it| it.suggested).map(|it| &it.name));
        if !suggested.is_empty() {
            arrow["suggested"] = json!(suggested);
        }
        arrow
    }));
    let mut task =
        json!({"data": {"id": document.id, "text": document.text}, "meta": {"source": SOURCE}});
    for field in &document.fields {
        let name = free_name(&field.name, |name| task["data"].get(name).is_some());
        task["data"][name] =
            serde_json::from_str(field.json()).unwrap_or_else(|_| field.text().into());
    }
    match (document.done, &document.entities) {
        (true, _) => task["annotations"] = json!([{"result": result}]),
        (false, Some(_)) => {
            task["predictions"] = json!([{"model_version": SOURCE, "result": result}])
        }
        (false, None) => {}
    }
    task
}

pub fn configuration(labels: &Labels) -> String {
    let element = |tag: &str, value: &str| format!("    <{tag} value=\"{}\"/>\n", escape(value));
    let mut choices: Vec<_> =
        labels.relations.iter().map(|(id, label)| choice(id, label)).collect();
    choices.sort();
    choices.insert(0, COREFERENCE[0].to_owned());
    let relations: String = choices.iter().map(|choice| element("Relation", choice)).collect();
    let kinds: String = labels.entity_types.iter().map(|kind| element("Label", kind)).collect();
    format!(
        "<View>\n  <Relations choice=\"multiple\">\n{relations}  </Relations>\n  \
         <Labels name=\"label\" toName=\"text\">\n{kinds}  </Labels>\n  \
         <Text name=\"text\" value=\"$text\"/>\n</View>\n"
    )
}

/// A relation has one string, which people must be able to read: "place of birth [P19]".
fn choice(id: &str, label: &str) -> String {
    let is_plain = !standoff::is_coreference(id) && relation(id).id == id;
    if id == label && is_plain {
        id.to_owned()
    } else {
        format!("{label} [{}]", escape::escape(id, |c| c != '['))
    }
}

fn relation(choice: &str) -> Relation {
    match choice.strip_suffix(']').and_then(|rest| rest.rsplit_once(" [")) {
        Some((label, id)) => Relation { id: escape::unescape(id), label: label.to_owned() },
        None => Relation::named(choice),
    }
}
