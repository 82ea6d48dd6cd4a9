//! The schema file: the relations to look for, in TOML. See `docs/relations.md`.

use ncdre_document::{Definition, InvalidDefinition};
use serde::{Deserialize, Serialize};
use toml::de::{DeTable, DeValue};

/// The longest schema file that is read.
pub const MAX_BYTES: usize = 4_000_000;

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    #[serde(default)]
    relation: Vec<Definition>,
}

/// Why a schema file is refused.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("line {line}: {cause}")]
pub struct SchemaError {
    pub line: usize,
    pub cause: String,
}

/// Reads the definitions, and checks them for a model with these entity types.
pub fn read(text: &str, entity_types: &[String]) -> Result<Vec<Definition>, SchemaError> {
    let error = |offset: Option<usize>, cause| {
        let before = text.bytes().take(offset.unwrap_or(0));
        SchemaError { line: 1 + before.filter(|&byte| byte == b'\n').count(), cause }
    };
    if text.len() > MAX_BYTES {
        return Err(error(None, format!("the schema is over the limit of {MAX_BYTES} bytes")));
    }
    let File { relation } = toml::from_str(text).map_err(|fault: toml::de::Error| {
        let cause = fault.message().replace("a sequence", "a list in square brackets");
        error(fault.span().map(|span| span.start), cause.replace("struct Definition", "a table"))
    })?;
    if relation.is_empty() {
        return Err(error(None, "the schema has no [[relation]]".to_owned()));
    }
    Definition::check_all(&relation, entity_types)
        .map_err(|fault| error(offset_of(&fault, text), fault.to_string()))?;
    Ok(relation)
}

/// The definitions as [`read`] takes them.
pub fn write(definitions: &[Definition]) -> String {
    toml::to_string_pretty(&File { relation: definitions.to_vec() }).expect("it holds only text")
}

/// Where the value that is at fault starts.
fn offset_of(fault: &InvalidDefinition, text: &str) -> Option<usize> {
    let (file, (field, at)) = (DeTable::parse(text).ok()?, fault.field);
    let relation = file.get_ref().get("relation")?.get_ref().get(fault.index)?;
    let value = relation.get_ref().get(field)?;
    let item = if let DeValue::Array(items) = value.get_ref() { items.get(at)? } else { value };
    Some(item.span().start)
}
