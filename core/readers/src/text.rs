//! What a parser finds in a file.

use ncdre_document::{Document, Field};
use ncdre_formats::{Notices, Parsed, Record};

/// A document's text and fields, and what was left out of it.
#[derive(Default)]
pub struct Text {
    pub text: String,
    pub fields: Vec<Field>,
    pub notices: Notices,
}

impl Text {
    /// Adds a paragraph, unless it is blank.
    pub fn add(&mut self, paragraph: &str) {
        let paragraph = paragraph.trim();
        if !paragraph.is_empty() {
            self.text.extend([if self.text.is_empty() { "" } else { "\n\n" }, paragraph]);
        }
    }

    /// Adds a field, also if it has no value, so that all the files of a kind have the same columns.
    pub fn add_field(&mut self, name: &str, value: Option<&str>) {
        self.fields.push(Field::from_text(name, value.unwrap_or_default()));
    }

    pub fn into_record(mut self, id: &str) -> Record {
        let lost = self.text.matches(char::REPLACEMENT_CHARACTER).count();
        self.notices.add("put \u{fffd} for # character(s) that could not be decoded", lost);
        let mut document = Document::new(id, self.text)?;
        document.fields = self.fields;
        Ok(Parsed::new(document, self.notices))
    }
}
