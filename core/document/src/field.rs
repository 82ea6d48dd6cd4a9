use serde_json::Value;
use serde_json::value::RawValue;

/// Something that the input says about a document and that ncdre does not use, such as its URL.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Field {
    /// Its key, or the heading of its column.
    pub name: String,
    json: String,
}

impl Field {
    /// A field that holds a string.
    pub fn from_text(name: impl Into<String>, text: &str) -> Self {
        Self { name: name.into(), json: Value::from(text).to_string() }
    }

    /// A field that holds any JSON. Its numbers stay as they were written.
    pub fn from_json(name: impl Into<String>, json: &RawValue) -> Self {
        let json = json.get().split(['\n', '\r']).map(str::trim_ascii).collect();
        Self { name: name.into(), json }
    }

    /// The value as JSON, on one line.
    pub fn json(&self) -> &str {
        &self.json
    }

    /// The value for a table's cell: a string without its quotes, and nothing for `null`.
    pub fn text(&self) -> String {
        let text = serde_json::from_str::<Option<String>>(&self.json);
        text.map_or_else(|_| self.json.clone(), Option::unwrap_or_default)
    }
}
