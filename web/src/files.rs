//! Reading and writing files, which needs no model.

use std::collections::HashSet;
use std::io::Cursor;

use ncdre_document::{MAX_TEXT_BYTES, OffsetUnit, Relation};
use ncdre_formats::json::{RecordLines, read_options};
use ncdre_formats::{
    self as formats, Encoding, FORMATS, Format, FormatInfo, Labels, Record, Writer, brat, json,
};
use serde::{Deserialize, Serialize};
use wasm_bindgen::prelude::*;

use crate::error::Failure;

/// A JSON list of `FormatInfo`: every format that is read or written.
#[wasm_bindgen]
pub fn formats() -> Result<String, Failure> {
    Ok(serde_json::to_string(&FORMATS)?)
}

/// The documents of a file, gzipped or not.
#[wasm_bindgen]
pub struct DocumentReader(RecordLines);

#[wasm_bindgen]
impl DocumentReader {
    /// Reads any format but brat and `MediaReader`'s. `encoding` is for a file that is not UTF-8
    /// and has no byte-order mark. `options` is JSON: `{format, textField, idField, qualifyIds}`.
    #[wasm_bindgen(constructor)]
    pub fn new(
        name: &str,
        bytes: Vec<u8>,
        encoding: Option<String>,
        options: Option<String>,
    ) -> Result<Self, Failure> {
        let options =
            read_options(encoding.as_deref(), options.as_deref()).map_err(Failure::input)?;
        Ok(Self(RecordLines::new(formats::read(name, Cursor::new(bytes), &options))))
    }

    /// Reads the one document of a `.txt` and an `.ann` file. If it has no relation, it is done only
    /// if `othersHaveRelations`, which `bratHasRelations` tells.
    pub fn brat(
        id: &str,
        text: &[u8],
        annotations: &[u8],
        encoding: Option<String>,
        #[wasm_bindgen(js_name = othersHaveRelations)] others_have_relations: bool,
    ) -> Result<Self, Failure> {
        let encoding = read_options(encoding.as_deref(), None).map_err(Failure::input)?.encoding;
        let record = brat_record(id, [text, annotations], encoding, others_have_relations);
        Ok(Self(RecordLines::new(Box::new(std::iter::once(record)))))
    }

    /// `{document}`, an `ErrorRecord`, or at the end nothing.
    #[wasm_bindgen(js_name = next)]
    pub fn next_record(&mut self) -> Option<String> {
        self.0.next()
    }

    /// A JSON list of `Notice`: what was left out of the documents so far, or assumed about them.
    pub fn notices(&self) -> String {
        self.0.notices()
    }
}

/// Whether an `.ann` file marks any relation.
#[wasm_bindgen(js_name = bratHasRelations)]
pub fn brat_has_relations(annotations: &str) -> bool {
    brat::has_relations(annotations)
}

fn brat_record(
    id: &str,
    [text, annotations]: [&[u8]; 2],
    encoding: Option<&'static Encoding>,
    others_have_relations: bool,
) -> Record {
    let text = formats::read_text(text, encoding, MAX_TEXT_BYTES)?;
    let annotations = formats::read_text(annotations, encoding, brat::MAX_ANNOTATION_BYTES)?;
    brat::read(id, &text, &annotations, others_have_relations)
}

/// Gathers documents into the files of one format.
#[wasm_bindgen]
pub struct DocumentWriter {
    format: Format,
    writer: Writer,
    stem: String,
    files: Vec<File>,
    /// The names of brat's documents, in lower case, since many file systems ignore it.
    taken: HashSet<String>,
}

#[derive(Serialize)]
pub struct File {
    pub name: String,
    pub contents: String,
}

#[derive(Deserialize)]
struct OfferedLabels {
    entity_types: Vec<String>,
    relations: Vec<Relation>,
}

#[wasm_bindgen]
impl DocumentWriter {
    /// `labels` is `{entity_types, relations: [{id, label}]}`: what an annotation tool should offer.
    #[wasm_bindgen(constructor)]
    pub fn new(format: &str, stem: String, labels: &str) -> Result<Self, Failure> {
        let FormatInfo { title, extensions, output, .. } =
            FormatInfo::called(format).map_err(Failure::input)?;
        let format = output.ok_or_else(|| Failure::input(format!("{title} cannot be written")))?;
        let offered: OfferedLabels = serde_json::from_str(labels)?;
        let mut writer = Writer::new(format);
        writer.labels = Labels {
            entity_types: offered.entity_types.into_iter().collect(),
            relations: offered.relations.into_iter().map(|it| (it.id, it.label)).collect(),
        };
        let file = File {
            name: format!("{stem}.{}", extensions[0]),
            contents: format!("{}{}", format.file_mark(), writer.opening()),
        };
        let files = if format == Format::Brat { Vec::new() } else { vec![file] };
        Ok(Self { format, writer, stem, files, taken: HashSet::new() })
    }

    /// Makes the HTML report also show the facts that only restate another.
    #[wasm_bindgen(js_name = showAllFacts)]
    pub fn show_all_facts(&mut self) {
        self.writer.shows_all_facts = true;
    }

    /// A JSON list of `Notice`: what the format had no place for, of the documents so far.
    pub fn notices(&self) -> Result<String, Failure> {
        Ok(serde_json::to_string(&self.writer.notices.list())?)
    }

    pub fn add(&mut self, document: &str) -> Result<(), Failure> {
        let document = json::read_document(document, OffsetUnit::Utf16);
        let document = document.map_err(Failure::input)?;
        let contents = self.writer.document(&document);
        if self.format != Format::Brat {
            self.files[0].contents += &contents;
            return Ok(());
        }
        let number = self.taken.len() + 1;
        let mut stem = brat::file_stem(&document.id, number);
        while !self.taken.insert(stem.to_lowercase()) {
            stem += &format!("-{number}");
        }
        self.files.push(File { name: format!("{stem}.txt"), contents: document.text });
        self.files.push(File { name: format!("{stem}.ann"), contents });
        Ok(())
    }

    /// `[{name, contents}]`. The writer is of no use afterwards.
    pub fn finish(mut self) -> Result<String, Failure> {
        let mut prefix = String::new();
        if self.format != Format::Brat {
            self.files[0].contents += &self.writer.closing();
            prefix = self.stem + ".";
        }
        let configuration = self.writer.configuration().into_iter();
        self.files.extend(
            configuration
                .map(|(name, contents)| File { name: format!("{prefix}{name}"), contents }),
        );
        Ok(serde_json::to_string(&self.files)?)
    }
}
