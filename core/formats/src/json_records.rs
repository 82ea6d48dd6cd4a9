//! Finds the documents in JSON: a line each, in an array, or in a BioC collection. Each one's keys
//! tell its format.

use std::collections::HashMap;
use std::io::BufRead;
use std::iter;
use std::sync::LazyLock;

use regex::bytes::Regex;
use serde::de::{Deserialize, DeserializeOwned, IgnoredAny};
use serde_json::value::RawValue;

use crate::input::Input;
use crate::record::{Place, ReadError, Record, Records};
use crate::{bioc, docred, json, label_studio};
use ncdre_document::{Document, OffsetUnit};

type Keys = HashMap<String, IgnoredAny>;

const NOT_AN_OBJECT: &str = r#"a document must be a JSON object, such as {"text": "…"}"#;

/// Up to the list of documents. A quote within a string would have a backslash before it.
static COLLECTION: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"(?s-u)^\s*\{(.*?[\s,])??"(documents|PubTator3)"\s*:"#)
        .expect("the pattern is fixed, and valid")
});

/// From the end of one collection's list to the start of the next one's.
static NEXT_LIST: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"(?s-u)^.*?\}\s*\{(.*?[\s,])??"(documents|PubTator3)"\s*:"#)
        .expect("the pattern is fixed, and valid")
});

/// Whether `line` is one whole document.
pub fn is_document(line: &[u8]) -> bool {
    serde_json::from_slice::<Keys>(line).is_ok() && collection_start(line).is_none()
}

/// Where a BioC collection's list starts. A document of our own may have a key of that name too.
fn collection_start(head: &[u8]) -> Option<usize> {
    let has = |key: &str| String::from_utf8_lossy(head).contains(key);
    let found = COLLECTION.find(head).filter(|_| has("\"passages\"") || !has("\"text\""));
    found.map(|found| found.end())
}

pub fn lines(input: Input) -> impl Iterator<Item = Record> {
    input.map_lines(document)
}

pub fn read(mut input: Input) -> Result<Records, ReadError> {
    let head = input.head()?;
    if let Some(start) = collection_start(head) {
        input.consume(start);
        return Ok(Box::new(values(input, true)));
    }
    // In indented JSON, the line after a document's first does not start another.
    let mut starts = head.trim_ascii().split(|&byte| byte == b'\n').map(<[u8]>::trim_ascii_end);
    let is_array = starts.next().is_some_and(|first| first.starts_with(b"["));
    let is_indented = starts
        .find(|line| !line.is_empty())
        .is_some_and(|second| second.trim_ascii_start().starts_with(b"\""));
    Ok(if is_array || is_indented {
        Box::new(values(input, false))
    } else {
        Box::new(lines(input))
    })
}

/// The objects in `input`, within arrays or not. With `in_collection`, it starts at a BioC
/// collection's list, and goes on to the list of any collection that follows.
fn values(mut input: Input, in_collection: bool) -> impl Iterator<Item = Record> {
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
                        let record = |text: Result<&RawValue, String>| {
                            number += 1;
                            let document = text.and_then(|text| document(text.get(), number));
                            Place { document: Some(number), ..place }.record(document)
                        };
                        return Some(texts.into_iter().map(record).collect());
                    }
                    Err(error) => format!("{}; the rest of the file is not read", cause(&error)),
                },
                Ok(Some(byte @ (b'[' | b']' | b',' | b' ' | b'\t' | b'\r' | b'\n'))) => {
                    depth = (depth + usize::from(byte == b'['))
                        .saturating_sub(usize::from(byte == b']'));
                    input.consume(1);
                    if !(in_collection && byte == b']') {
                        continue;
                    }
                    match input.head().map(|rest| NEXT_LIST.find(rest).map(|it| it.end())) {
                        Ok(Some(start)) => {
                            input.consume(start);
                            continue;
                        }
                        Ok(None) => return None,
                        Err(error) => error.cause,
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

/// One with no id gets `number`.
fn document(text: &str, number: usize) -> Result<Document, String> {
    fn parse<T: DeserializeOwned>(text: &str) -> Result<T, String> {
        serde_json::from_str(text).map_err(|error| cause(&error))
    }
    if !text.trim_start().starts_with('{') {
        return Err(NOT_AN_OBJECT.to_owned());
    }
    let keys: Keys = parse(text)?;
    let has = |key| keys.contains_key(key);
    if has("sents") {
        parse::<docred::Record>(text)?.to_document(number)
    } else if has("passages") && !has("text") {
        parse::<bioc::Article>(text)?.to_document()
    } else if has("annotation_id") && has("annotator") {
        Err("this is Label Studio's JSON-MIN, which has no relations: export as JSON".to_owned())
    } else if has("data") && !has("text") {
        parse::<label_studio::Task>(text)?.to_document(number)
    } else {
        parse::<json::DocumentJson>(text)?.into_document(number, OffsetUnit::CodePoints)
    }
}

/// Without the position, which counts from the document's start and not the file's.
fn cause(error: &serde_json::Error) -> String {
    let position = format!(" at line {} column {}", error.line(), error.column());
    error.to_string().trim_end_matches(&position).to_owned()
}
