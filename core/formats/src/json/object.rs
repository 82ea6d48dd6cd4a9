//! A JSON object whose values are parsed one by one, with errors that name the field.

use std::fmt;
use std::sync::LazyLock;

use ncdre_document::Field;
use regex::Regex;
use serde::de::{Deserialize, Deserializer, Error, MapAccess, Visitor};
use serde_json::value::RawValue;

use crate::fields::{self, Candidate, Chooser};
use crate::notices::Notices;
use crate::record::ReadError;

pub const NOT_AN_OBJECT: &str = r#"a document must be a JSON object, such as {"text": "…"}"#;
const MAX_KEYS: usize = 1000;

/// serde's words for types, and JSON's.
static TYPE_NAMES: LazyLock<[(Regex, &str); 7]> = LazyLock::new(|| {
    [
        (r"expected [ui](size|\d+)$", "expected a whole number, 0 or more"),
        (r"expected f(32|64)$", "expected a number"),
        (r"expected (struct \w+( with \d+ elements?)?|a map)$", "expected an object"),
        (r"expected a sequence$", "expected a list"),
        (r"^invalid type: map", "found an object"),
        (r"^invalid type: sequence", "found a list"),
        (r"^invalid (type|value):", "found"),
    ]
    .map(|(it, name)| (Regex::new(it).expect("the pattern is fixed, and valid"), name))
});

/// The keys that have not been taken yet, in the file's order.
pub struct Object<'a>(Vec<(String, &'a RawValue)>);

impl<'a> Object<'a> {
    pub fn parse(json: &'a str) -> Result<Self, String> {
        if !json.trim_start().starts_with('{') {
            return Err(NOT_AN_OBJECT.to_owned());
        }
        serde_json::from_str(json).map_err(|error| cause(&error))
    }

    /// A key's value as it was written, unless that is `null`.
    pub fn get(&self, key: &str) -> Option<&'a str> {
        let found = self.0.iter().find(|(name, _)| name == key);
        found.map(|(_, value)| value.get()).filter(|&json| json != "null")
    }

    pub fn has(&self, key: &str) -> bool {
        self.get(key).is_some()
    }

    /// Removes a key, and parses its value.
    pub fn take<T: Deserialize<'a>>(&mut self, key: &str) -> Result<Option<T>, String> {
        let json = self.get(key);
        self.0.retain(|(name, _)| name != key);
        json.map(|json| parse(key, json)).transpose()
    }

    pub fn take_list<T: Deserialize<'a>>(&mut self, key: &str) -> Result<Vec<T>, String> {
        Ok(self.take(key)?.unwrap_or_default())
    }

    pub fn take_id(&mut self, chooser: &Chooser) -> Result<Option<String>, String> {
        let names: Vec<_> = self.0.iter().map(|(name, _)| name.as_str()).collect();
        let Some(key) = chooser.id(&names)?.map(|at| names[at].to_owned()) else { return Ok(None) };
        Ok(self.take::<Id>(&key)?.map(|id| id.0))
    }

    pub fn take_text(
        &mut self,
        chooser: &mut Chooser,
        notices: &mut Notices,
    ) -> Result<String, ReadError> {
        // A text of the wrong type is an error, and no reason to look for another.
        let wanted = chooser.options.text_field.as_deref().unwrap_or("text");
        let candidates: Vec<_> = (self.0.iter())
            .filter(|(name, value)| name == wanted || value.get().starts_with('"'))
            .map(|(name, value)| Candidate { name, holds_prose: fields::is_prose(value.get()) })
            .collect();
        let key = candidates[chooser.text(&candidates, notices)?].name.to_owned();
        self.take(&key)?.ok_or_else(|| format!("the field {key:?} is null").into())
    }

    /// All that has not been taken.
    pub fn into_fields(self) -> Vec<Field> {
        self.0.into_iter().map(|(name, value)| Field::from_json(name, value)).collect()
    }
}

impl<'de> Deserialize<'de> for Object<'de> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Entries;
        impl<'de> Visitor<'de> for Entries {
            type Value = Object<'de>;

            fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
                out.write_str("an object")
            }

            fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
                let mut entries = Vec::new();
                while let Some(entry) = map.next_entry()? {
                    if entries.len() == MAX_KEYS {
                        let cause = format!("a document is over the limit of {MAX_KEYS} fields");
                        return Err(Error::custom(cause));
                    }
                    entries.push(entry);
                }
                Ok(Object(entries))
            }
        }
        deserializer.deserialize_map(Entries)
    }
}

/// A string, or a number as it was written.
pub struct Id(pub String);

impl<'de> Deserialize<'de> for Id {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let json = <&RawValue>::deserialize(deserializer)?.get();
        match json.as_bytes()[0] {
            b'"' => serde_json::from_str(json).map(Self).map_err(Error::custom),
            b'-' | b'0'..=b'9' => Ok(Self(json.to_owned())),
            _ => Err(Error::custom("it must be a string or a number")),
        }
    }
}

/// Parses the value of the field `key`, which is empty for a whole document.
pub fn parse<'a, T: Deserialize<'a>>(key: &str, json: &'a str) -> Result<T, String> {
    // Keeping track of the path is slow, so it is done only once there is an error to place.
    serde_json::from_str(json).map_err(|error| {
        let tracked =
            serde_path_to_error::deserialize::<_, T>(&mut serde_json::Deserializer::from_str(json));
        let within = tracked.err().map(|error| error.path().to_string()).unwrap_or_default();
        let path = format!("{key}.{within}").replace(".[", "[");
        match path.trim_matches('.') {
            "" => cause(&error),
            path => format!("the field {path:?}: {}", cause(&error)),
        }
    })
}

/// The error in JSON's own terms, and without its position, which does not count from the file's start.
pub fn cause(error: &serde_json::Error) -> String {
    let position = format!(" at line {} column {}", error.line(), error.column());
    let cause = error.to_string().trim_end_matches(&position).to_owned();
    TYPE_NAMES.iter().fold(cause, |cause, (pattern, name)| pattern.replace(&cause, *name).into())
}
