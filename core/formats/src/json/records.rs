//! Finds the documents in JSON: a line each, in an array, or in a BioC collection. Each one's keys
//! tell its dialect.

use std::io::{BufRead, Read};
use std::iter;

use serde::de::{Deserialize, IgnoredAny};
use serde_json::value::RawValue;

use super::object::{NOT_AN_OBJECT, Object, cause, parse};
use super::{read, sniff};
use crate::catalogue::Dialect;
use crate::fields::Chooser;
use crate::input::Input;
use crate::record::{Place, ReadError, Record, Records};
use crate::{bioc, docred, label_studio, spans};

/// The most values in one document of another tool's. Each takes far more memory than text.
const MAX_VALUES: usize = 5_000_000;

/// Turns the objects of one file into documents.
struct Reader {
    dialect: Option<Dialect>,
    chooser: Chooser,
}

pub fn read(
    mut input: Input<'_>,
    dialect: Option<Dialect>,
    chooser: Chooser,
) -> Result<Records<'_>, ReadError> {
    let mut reader = Reader { dialect, chooser };
    let first = input.first_line()?;
    if sniff::is_line(first) || !(first.starts_with(b"{") || first.starts_with(b"[")) {
        return Ok(Box::new(input.map_lines(move |line, number| reader.document(line, number))));
    }
    let in_collection = first.starts_with(b"{") && enter_collection(&mut input)?;
    Ok(Box::new(values(input, in_collection, reader)))
}

/// Moves to the list of the BioC collection that comes next, if one does.
fn enter_collection(input: &mut Input) -> Result<bool, ReadError> {
    let start = sniff::collection_start(input.head()?);
    input.consume(start.unwrap_or(0));
    Ok(start.is_some())
}

/// Moves past the keys that follow a collection's list, and into any next collection.
fn leave_collection(input: &mut Input) -> Result<bool, String> {
    let rest = br#"{"":0"#.chain(&mut *input);
    IgnoredAny::deserialize(&mut serde_json::Deserializer::from_reader(rest))
        .map_err(|error| cause(&error))?;
    enter_collection(input).map_err(|error| error.cause)
}

/// The objects in `input`, within arrays or not.
fn values(
    mut input: Input,
    mut in_collection: bool,
    mut reader: Reader,
) -> impl Iterator<Item = Record> {
    let (mut depth, mut number, mut ended) = (0_usize, 0, false);
    iter::from_fn(move || {
        while !ended {
            let place = input.start_record();
            let failure = match input.fill_buf().map(|bytes| bytes.first().copied()) {
                Ok(None) if depth == 0 => return None,
                Ok(None) => "the file ends before its list of documents does".to_owned(),
                Ok(Some(b'{')) => match object(&mut input) {
                    Ok(object) => {
                        let texts = match &object {
                            Some(object) => members(object).into_iter().map(Ok).collect(),
                            None => vec![Err(input.undecodable())],
                        };
                        let record = |text: Result<&RawValue, ReadError>| {
                            number += 1;
                            let parsed = text.and_then(|text| reader.document(text.get(), number));
                            Place { document: Some(number), ..place }.record(parsed)
                        };
                        return Some(texts.into_iter().map(record).collect());
                    }
                    Err(error) if error.is_io() => cause(&error),
                    Err(error) => format!("{}; the rest of the file is not read", cause(&error)),
                },
                Ok(Some(byte @ (b'[' | b']' | b',' | b' ' | b'\t' | b'\r' | b'\n'))) => {
                    depth = (depth + usize::from(byte == b'['))
                        .saturating_sub(usize::from(byte == b']'));
                    input.consume(1);
                    if !(in_collection && byte == b']' && depth == 0) {
                        continue;
                    }
                    match leave_collection(&mut input) {
                        Ok(has_entered) => {
                            in_collection = has_entered;
                            continue;
                        }
                        Err(cause) => cause,
                    }
                }
                Ok(Some(_)) => NOT_AN_OBJECT.to_owned(),
                Err(error) => error.to_string(),
            };
            ended = true;
            return Some(vec![Err(input.place().error(failure))]);
        }
        None
    })
    .flatten()
}

/// The documents of a BioC collection within an array, or else the one that `object` is.
fn members(object: &RawValue) -> Vec<&RawValue> {
    #[derive(serde::Deserialize)]
    struct Collection<'a> {
        #[serde(borrow)]
        documents: Vec<&'a RawValue>,
        text: Option<IgnoredAny>,
    }
    match serde_json::from_str(object.get()) {
        Ok(Collection { documents, text: None }) => documents,
        _ => vec![object],
    }
}

/// The next JSON object, or `None` if it is not UTF-8. serde_json reads no further than its end.
fn object(input: &mut Input) -> serde_json::Result<Option<Box<RawValue>>> {
    match Box::deserialize(&mut serde_json::Deserializer::from_reader(input)) {
        Err(error) if cause(&error) == "invalid unicode code point" => Ok(None),
        object => object.map(Some),
    }
}

impl Reader {
    /// One with no id is named after `number`.
    fn document(&mut self, json: &str, number: usize) -> Record {
        let (object, chooser) = (Object::parse(json)?, &mut self.chooser);
        let dialect = self.dialect.map_or_else(|| dialect_of(&object, chooser), Ok)?;
        let commas = || json.bytes().filter(|&byte| byte == b',').count();
        if dialect != Dialect::Ncdre && commas() > MAX_VALUES {
            return Err(format!("a document is over the limit of {MAX_VALUES} values").into());
        }
        let default_id = chooser.default_id(number);
        match dialect {
            Dialect::Ncdre => read::from_file(object, chooser, default_id),
            Dialect::Docred => Ok(parse::<docred::Record>("", json)?.read(default_id)?),
            Dialect::Bioc => Ok(parse::<bioc::Article>("", json)?.read()?),
            Dialect::LabelStudio => label_studio::read(object, chooser, default_id),
            Dialect::Doccano => spans::read(object, chooser, default_id, spans::doccano),
            Dialect::Prodigy => spans::read(object, chooser, default_id, spans::prodigy),
            Dialect::PubAnnotation => {
                spans::read(object, chooser, default_id, spans::pub_annotation)
            }
            Dialect::Spacy => spans::read(object, chooser, default_id, spans::spacy),
        }
    }
}

fn dialect_of(object: &Object, chooser: &Chooser) -> Result<Dialect, String> {
    let has_text = object.has(chooser.options.text_field.as_deref().unwrap_or("text"));
    let first_item = |key| Some(object.get(key)?.strip_prefix('[')?.trim_start());
    let lists = |key, start: char| first_item(key).is_some_and(|item| item.starts_with(start));
    let holds = |key, start| lists(key, start) || lists(key, ']');
    let lists_triples = |key| {
        let inner = first_item(key).and_then(|item| item.strip_prefix('['));
        inner.is_some_and(|inner| inner.trim_start().starts_with(|c: char| c.is_ascii_digit()))
    };
    let lists_with = |key, inner: [&str; 2]| {
        let first = |item| Object::deserialize(&mut serde_json::Deserializer::from_str(item)).ok();
        first_item(key).and_then(first).is_some_and(|first| inner.iter().all(|key| first.has(key)))
    };
    Ok(if object.has("vertexSet") || (holds("sents", '[') && !has_text) {
        Dialect::Docred
    } else if holds("passages", '{') && !has_text {
        Dialect::Bioc
    } else if object.has("annotation_id") && object.has("annotator") {
        return Err(
            "this is Label Studio's JSON-MIN, which has no relations: export as JSON".into()
        );
    } else if object.get("data").is_some_and(|data| data.starts_with('{')) && !has_text {
        Dialect::LabelStudio
    } else if lists_with("denotations", ["span", "obj"]) {
        Dialect::PubAnnotation
    } else if lists_with("entities", ["start_offset", "label"]) || lists_triples("entities") {
        Dialect::Doccano
    } else if object.has("entities") {
        Dialect::Ncdre
    } else if lists_triples("label") || lists_triples("labels") {
        Dialect::Doccano
    } else if lists_with("spans", ["start", "label"])
        || (object.has("answer") && lists("spans", ']'))
    {
        Dialect::Prodigy
    } else if lists_with("ents", ["start", "label"]) {
        Dialect::Spacy
    } else {
        Dialect::Ncdre
    })
}
