//! Label Studio's tasks as JSON, and the labelling config that shows them.

use std::collections::BTreeMap;
use std::iter;

use serde::Deserialize;
use serde_json::{Map, Value, json};

use crate::labels::Labels;
use crate::markup::escape;
use crate::standoff::{self, COREFERENCE, End, Link, Mention, Standoff};
use ncdre_document::{Document, OffsetUnit, Offsets, Relation, Status};

/// Starts the note on a region that holds its entity's id.
const ID_NOTE: &str = "id: ";

#[derive(Deserialize)]
pub struct Task {
    #[serde(default)]
    id: Value,
    data: Map<String, Value>,
    #[serde(default)]
    annotations: Vec<Labelling>,
    /// An export may give only their ids.
    #[serde(default)]
    predictions: Vec<Value>,
}

#[derive(Deserialize)]
struct Labelling {
    #[serde(default)]
    result: Vec<Item>,
    #[serde(default)]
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
    },
    #[serde(other)]
    Other,
}

#[derive(Deserialize)]
struct Region {
    start: usize,
    end: usize,
    text: Option<String>,
    labels: Vec<String>,
}

impl Task {
    /// From the ground truth, or else the last annotation, or else the last prediction.
    pub fn to_document(&self, number: usize) -> Result<Document, String> {
        let text = self
            .data
            .get("text")
            .and_then(Value::as_str)
            .ok_or("the task's \"data\" has no \"text\"")?;
        let id = match self.data.get("id").unwrap_or(&self.id) {
            Value::String(id) => id.clone(),
            Value::Null => number.to_string(),
            id => id.to_string(),
        };
        let submitted = self.annotations.iter().filter(|labelling| !labelling.was_cancelled);
        let submitted = submitted.max_by_key(|labelling| labelling.ground_truth);
        let predicted =
            self.predictions.iter().rfind(|value| value.is_object() && submitted.is_none());
        let predicted =
            predicted.map(Labelling::deserialize).transpose().map_err(|error| error.to_string())?;

        let mut standoff = Standoff {
            id,
            text: text.to_owned(),
            done: submitted.is_some(),
            ..Standoff::default()
        };
        for item in submitted.or(predicted.as_ref()).iter().flat_map(|labelling| &labelling.result)
        {
            item.add_to(&mut standoff)?;
        }
        let units = [OffsetUnit::CodePoints, OffsetUnit::Utf16];
        standoff::in_any_unit(&units, |unit| standoff.to_document(unit))
    }
}

impl Item {
    fn add_to(&self, standoff: &mut Standoff) -> Result<(), String> {
        match self {
            Self::Labels { id, value, meta } => {
                let note = meta["text"][0].as_str().and_then(|note| note.strip_prefix(ID_NOTE));
                // The editor spells a line break within a region as a backslash and an n.
                let unescaped = |text: &String| {
                    if text.contains("\\n") && !standoff.text.contains(text) {
                        text.replace("\\n", "\n")
                    } else {
                        text.clone()
                    }
                };
                let mention = Mention {
                    key: id.clone(),
                    ranges: iter::once(value.start..value.end).collect(),
                    stated: value.text.as_ref().map(unescaped),
                    kind: value
                        .labels
                        .first()
                        .ok_or(format!("the region {id:?} has no label"))?
                        .clone(),
                    ids: note.unwrap_or_default().to_owned(),
                };
                standoff.mentions.push(mention);
            }
            Self::Relation { from_id, to_id, direction, labels } => {
                let labels = labels.as_ref().filter(|labels| !labels.is_empty());
                let labels = labels
                    .ok_or(format!("the relation from {from_id:?} to {to_id:?} has no label"))?;
                let ways = match direction.as_deref() {
                    Some("left") => vec![[to_id, from_id]],
                    Some("bi") => vec![[from_id, to_id], [to_id, from_id]],
                    _ => vec![[from_id, to_id]],
                };
                let status = if standoff.done { Status::Confirmed } else { Status::Predicted };
                for (label, way) in
                    labels.iter().flat_map(|label| ways.iter().map(move |way| (label, way)))
                {
                    let link = Link::new(way.map(|key| End::Mention(key.clone())), relation(label));
                    standoff.links.push(Link { status, ..link });
                }
            }
            Self::Other => {}
        }
        Ok(())
    }
}

/// A document that is done becomes an annotation, and any other a prediction to correct.
pub fn write(document: &Document, labels: &Labels) -> Value {
    let offsets = Offsets::new(&document.text, OffsetUnit::CodePoints);
    let key = |entity: usize, mention: usize| format!("e{entity}m{mention}");
    // The editor keeps one arrow between two regions, which may have several labels.
    let mut arrows: BTreeMap<[String; 2], Vec<String>> = BTreeMap::new();
    let mut result = Vec::new();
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
                    vec![COREFERENCE[0].to_owned()],
                );
            }
        }
    }
    for fact in document.standing_facts() {
        let [head, tail] = document.closest_mentions(fact);
        let label = choice(&fact.relation.id, &labels.relations[&fact.relation.id]);
        arrows.entry([key(fact.head, head), key(fact.tail, tail)]).or_default().push(label);
    }
    result.extend(arrows.into_iter().map(|([from, to], labels)| {
        json!({"type": "relation", "from_id": from, "to_id": to, "direction": "right", "labels": labels})
    }));
    let mut task = json!({"data": {"id": document.id, "text": document.text}});
    match (document.done, &document.entities) {
        (true, _) => task["annotations"] = json!([{"result": result}]),
        (false, Some(_)) => {
            task["predictions"] = json!([{"model_version": "ncdre", "result": result}])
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
    if id == label { id.to_owned() } else { format!("{label} [{id}]") }
}

fn relation(choice: &str) -> Relation {
    match choice.strip_suffix(']').and_then(|rest| rest.rsplit_once(" [")) {
        Some((label, id)) => Relation { id: id.to_owned(), label: label.to_owned() },
        None => Relation::named(choice),
    }
}
