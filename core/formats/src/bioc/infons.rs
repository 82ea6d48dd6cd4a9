use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;

/// Keys with values, as JSON has them.
#[derive(Default, Serialize, Deserialize)]
#[serde(from = "BTreeMap<String, Value>")]
pub struct Infons(pub BTreeMap<String, String>);

impl From<BTreeMap<String, Value>> for Infons {
    fn from(values: BTreeMap<String, Value>) -> Self {
        Self(values.into_iter().filter_map(|(key, value)| Some((key, text_of(&value)?))).collect())
    }
}

impl Infons {
    /// The value of the first of `keys` that has one.
    pub fn get(&self, keys: &[&str]) -> Option<&str> {
        keys.iter().find_map(|&key| self.0.get(key)).map(String::as_str)
    }

    /// The type of an annotation or relation. INCEpTION puts its layer, a Java class, under `type`.
    pub fn kind(&self) -> Option<&str> {
        let is_class = |kind: &str| kind.contains('.') && !kind.contains(' ');
        let kind = self.get(&["type", "relation"]);
        let value = || self.get(&["value", "label", "values"]);
        kind.filter(|&kind| !is_class(kind) || self.0.contains_key("status"))
            .or_else(value)
            .or(kind)
    }
}

impl<const N: usize> From<[(&str, &str); N]> for Infons {
    fn from(entries: [(&str, &str); N]) -> Self {
        Self(entries.map(|(key, value)| (key.to_owned(), value.to_owned())).into())
    }
}

/// JSON's strings and numbers as text; PubTator 3 has objects with an `identifier`, too.
fn text_of(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.clone()),
        Value::Number(_) | Value::Bool(_) => Some(value.to_string()),
        Value::Object(fields) => text_of(fields.get("identifier")?),
        Value::Null | Value::Array(_) => None,
    }
}
