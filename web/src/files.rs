//! Reading and writing files, which needs no model.

use std::collections::HashSet;
use std::io::Cursor;

use ncdre_document::{MAX_TEXT_BYTES, OffsetUnit, Relation};
use ncdre_formats::{self as formats, Encoding, Format, Labels, Record, Writer, brat, json};
use serde::{Deserialize, Serialize};
use wasm_bindgen::prelude::*;

/// Each format's name, and how its file's name ends.
const FORMATS: [(&str, Format, &str); 10] = [
    ("jsonl", Format::JsonLines, "jsonl"),
    ("docred", Format::Docred, "docred.json"),
    ("pubtator", Format::Pubtator, "pubtator"),
    ("bioc-xml", Format::BiocXml, "bioc.xml"),
    ("bioc-json", Format::BiocJson, "bioc.json"),
    ("brat", Format::Brat, "ann"),
    ("label-studio", Format::LabelStudio, "tasks.json"),
    ("csv", Format::Csv, "csv"),
    ("graphml", Format::Graphml, "graphml"),
    ("html", Format::Html, "html"),
];

/// The documents of a file in any format but brat, gzipped or not.
#[wasm_bindgen]
pub struct DocumentReader(Box<dyn Iterator<Item = Record>>);

#[wasm_bindgen]
impl DocumentReader {
    /// `encoding` is for a file with no byte-order mark. The default is UTF-8.
    #[wasm_bindgen(constructor)]
    pub fn new(name: &str, bytes: Vec<u8>, encoding: Option<String>) -> Result<Self, JsError> {
        Ok(Self(formats::read(name, Cursor::new(bytes), named_encoding(encoding)?)))
    }

    /// `{document}`, `{error}`, or at the end nothing.
    #[wasm_bindgen(js_name = next)]
    pub fn next_record(&mut self) -> Option<String> {
        Some(match self.0.next()? {
            Ok((_, document)) => {
                format!(r#"{{"document":{}}}"#, json::write_document(&document, OffsetUnit::Utf16))
            }
            Err(error) => serde_json::json!({"error": error.to_string()}).to_string(),
        })
    }
}

/// One document, from its `.txt` and `.ann` files.
#[wasm_bindgen(js_name = readBrat)]
pub fn read_brat(
    id: &str,
    text: &[u8],
    annotations: &[u8],
    encoding: Option<String>,
) -> Result<String, JsError> {
    let encoding = named_encoding(encoding)?;
    let text = formats::read_text(text, encoding, MAX_TEXT_BYTES)?;
    let annotations = formats::read_text(annotations, encoding, brat::MAX_ANNOTATION_BYTES)?;
    Ok(json::write_document(&brat::read(id, &text, &annotations)?, OffsetUnit::Utf16))
}

fn named_encoding(label: Option<String>) -> Result<Option<&'static Encoding>, JsError> {
    let find = |label: String| {
        Encoding::for_label(label.as_bytes())
            .ok_or_else(|| JsError::new(&format!("there is no encoding called {label:?}")))
    };
    label.map(find).transpose()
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
struct File {
    name: String,
    contents: String,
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
    pub fn new(format: &str, stem: String, labels: &str) -> Result<Self, JsError> {
        let &(_, format, ending) = (FORMATS.iter().find(|known| known.0 == format))
            .ok_or_else(|| JsError::new(&format!("there is no format called {format:?}")))?;
        let offered: OfferedLabels = serde_json::from_str(labels)?;
        let mut writer = Writer::new(format);
        writer.labels = Labels {
            entity_types: offered.entity_types.into_iter().collect(),
            relations: offered.relations.into_iter().map(|it| (it.id, it.label)).collect(),
        };
        let file = File {
            name: format!("{stem}.{ending}"),
            contents: format!("{}{}", format.file_mark(), writer.opening()),
        };
        let files = if format == Format::Brat { Vec::new() } else { vec![file] };
        Ok(Self { format, writer, stem, files, taken: HashSet::new() })
    }

    pub fn add(&mut self, document: &str) -> Result<(), JsError> {
        let document = json::read_document(document, OffsetUnit::Utf16);
        let document = document.map_err(|cause| JsError::new(&cause))?;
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
    pub fn finish(mut self) -> Result<String, JsError> {
        let mut prefix = String::new();
        if self.format != Format::Brat {
            self.files[0].contents += self.writer.closing();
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
