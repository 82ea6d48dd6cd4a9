//! From documents to any format, one at a time.

use crate::labels::Labels;
use crate::{bioc, brat, csv, docred, graphml, json, label_studio, pubtator, report};
use ncdre_document::{Document, OffsetUnit, Relation};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    JsonLines,
    Docred,
    Pubtator,
    BiocXml,
    BiocJson,
    /// Each document is an `.ann` file of its own, beside its text.
    Brat,
    LabelStudio,
    Csv,
    Graphml,
    /// A report with each fact's heatmap. It shows the clues that the facts carry.
    Html,
}

/// A file is the opening, each document in turn, and the closing.
pub struct Writer {
    format: Format,
    /// Those of the documents so far. Add any others that an annotation tool should offer.
    pub labels: Labels,
    written: usize,
}

impl Format {
    /// What a saved file starts with. Without a byte-order mark, Excel garbles every accent.
    pub fn file_mark(self) -> &'static str {
        if self == Self::Csv { "\u{feff}" } else { "" }
    }
}

impl Writer {
    pub fn new(format: Format) -> Self {
        Self { format, labels: Labels::default(), written: 0 }
    }

    pub fn opening(&self) -> String {
        match self.format {
            Format::JsonLines | Format::Pubtator | Format::Brat => String::new(),
            Format::Docred | Format::LabelStudio => "[".to_owned(),
            Format::BiocXml => bioc::xml::OPENING.to_owned(),
            Format::BiocJson => bioc::JSON_OPENING.to_owned(),
            Format::Csv => csv::headings(),
            Format::Graphml => graphml::opening(),
            Format::Html => report::opening(),
        }
    }

    pub fn document(&mut self, document: &Document) -> String {
        self.labels.entity_types.extend(document.entities().iter().map(|it| it.kind.clone()));
        for Relation { id, label } in document.facts.iter().map(|fact| &fact.relation) {
            self.labels.relations.entry(id.clone()).or_insert_with(|| label.clone());
        }
        self.written += 1;
        let comma = if self.written > 1 { "," } else { "" };
        let item = |value: serde_json::Value| format!("{comma}\n{value}");
        match self.format {
            Format::JsonLines => json::write_document(document, OffsetUnit::CodePoints) + "\n",
            Format::Docred => item(docred::write(document)),
            Format::Pubtator => pubtator::write(document),
            Format::BiocXml => bioc::xml::write(&bioc::Article::new(document)),
            Format::BiocJson => item(serde_json::json!(bioc::Article::new(document))),
            Format::Brat => brat::write(document),
            Format::LabelStudio => item(label_studio::write(document, &self.labels)),
            Format::Csv => csv::write(document),
            Format::Graphml => graphml::write(document, self.written),
            Format::Html => report::write(document),
        }
    }

    pub fn closing(&self) -> &'static str {
        match self.format {
            Format::JsonLines | Format::Pubtator | Format::Brat | Format::Csv => "",
            Format::Docred | Format::LabelStudio => "\n]\n",
            Format::BiocXml => "</collection>\n",
            Format::BiocJson => "\n]}\n",
            Format::Graphml => "</graph>\n</graphml>\n",
            Format::Html => "</main></html>\n",
        }
    }

    /// The files, by name, that set up the format's annotation tool for the documents written.
    pub fn configuration(&self) -> Vec<(&'static str, String)> {
        match self.format {
            Format::Brat => brat::configuration(&self.labels).into(),
            Format::LabelStudio => vec![("config.xml", label_studio::configuration(&self.labels))],
            _ => Vec::new(),
        }
    }
}
