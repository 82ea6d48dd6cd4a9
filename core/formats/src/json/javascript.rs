//! Reading a file as JavaScript asks for it, which both of the page's wasm modules offer.

use encoding_rs::Encoding;
use ncdre_document::OffsetUnit;
use serde::Deserialize;

use super::write::{to_line, write_document, write_read_error};
use crate::catalogue::FormatInfo;
use crate::notices::Notices;
use crate::options::ReadOptions;
use crate::record::{Parsed, Records};

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
struct GivenOptions {
    format: Option<String>,
    text_field: Option<String>,
    id_field: Option<String>,
    qualify_ids: bool,
}

/// `options` is JSON: `{format, textField, idField, qualifyIds}`.
pub fn read_options(encoding: Option<&str>, options: Option<&str>) -> Result<ReadOptions, String> {
    let given = options.map(serde_json::from_str).transpose().map_err(|error| error.to_string())?;
    let GivenOptions { format, text_field, id_field, qualify_ids } = given.unwrap_or_default();
    let format = format.as_deref().map(FormatInfo::called).transpose()?;
    let find = |label: &str| {
        Encoding::for_label(label.as_bytes())
            .ok_or_else(|| format!("there is no encoding called {label:?}"))
    };
    let encoding = encoding.map(find).transpose()?;
    Ok(ReadOptions { encoding, format, text_field, id_field, qualify_ids, is_live: false })
}

/// Gives each record of a file as `{document}`, with offsets in UTF-16 units, or as an `ErrorRecord`.
pub struct RecordLines {
    records: Records<'static>,
    notices: Notices,
}

impl RecordLines {
    pub fn new(records: Records<'static>) -> Self {
        Self { records, notices: Notices::default() }
    }

    /// A JSON list of `Notice`, about the documents so far.
    pub fn notices(&self) -> String {
        to_line(&self.notices.list())
    }
}

impl Iterator for RecordLines {
    type Item = String;

    fn next(&mut self) -> Option<String> {
        Some(match self.records.next()? {
            Ok(Parsed { place, document, notices, .. }) => {
                self.notices.merge(notices, &place.to_string());
                format!(r#"{{"document":{}}}"#, write_document(&document, OffsetUnit::Utf16))
            }
            Err(error) => write_read_error(&error),
        })
    }
}
