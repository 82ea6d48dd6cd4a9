//! From documents to any format, one at a time.

use crate::catalogue::Format;
use crate::labels::Labels;
use crate::notices::Notices;
use crate::{
    bioc, brat, csv, docred, graphml, heatmap, json, label_studio, losses, pubtator, report,
};
use ncdre_document::{Document, OffsetUnit, Relation};

/// A file is the opening, each document in turn, and the closing.
pub struct Writer {
    format: Format,
    /// Those of the documents so far. Add any others that an annotation tool should offer.
    pub labels: Labels,
    /// Whether the HTML report also shows the facts that only restate another.
    pub shows_all_facts: bool,
    /// What the format had no place for, of the documents so far.
    pub notices: Notices,
    /// The names of the first document's fields, which are CSV's last columns.
    columns: Vec<String>,
    written: usize,
}

impl Writer {
    pub fn new(format: Format) -> Self {
        let (labels, notices, columns) = Default::default();
        Self { format, labels, shows_all_facts: false, notices, columns, written: 0 }
    }

    pub fn format(&self) -> Format {
        self.format
    }

    pub fn opening(&self) -> String {
        match self.format {
            // CSV's headings depend on the first document, and come with it.
            Format::JsonLines | Format::Pubtator | Format::Brat | Format::Csv => String::new(),
            Format::Docred | Format::LabelStudio => "[".to_owned(),
            Format::BiocXml => bioc::xml::OPENING.to_owned(),
            Format::BiocJson => bioc::JSON_OPENING.to_owned(),
            Format::Graphml => graphml::opening(),
            Format::Html => report::opening(),
        }
    }

    pub fn document(&mut self, document: &Document) -> String {
        self.labels.entity_types.extend(document.entities().iter().map(|it| it.kind.clone()));
        for Relation { id, label } in document.facts.iter().map(|fact| &fact.relation) {
            self.labels.relations.entry(id.clone()).or_insert_with(|| label.clone());
        }
        losses::count(document, self.format, &mut self.notices);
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
            Format::Csv if self.written == 1 => {
                self.columns = document.fields.iter().map(|field| field.name.clone()).collect();
                csv::headings(&self.columns)
                    + &csv::write(document, &self.columns, &mut self.notices)
            }
            Format::Csv => csv::write(document, &self.columns, &mut self.notices),
            Format::Graphml => graphml::write(document, self.written),
            Format::Html => report::write(document, self.shows_all_facts),
        }
    }

    pub fn closing(&self) -> String {
        let closing = match self.format {
            Format::Csv if self.written == 0 => return csv::headings(&[]),
            Format::JsonLines | Format::Pubtator | Format::Brat | Format::Csv => "",
            Format::Docred | Format::LabelStudio => "\n]\n",
            Format::BiocXml => "</collection>\n",
            Format::BiocJson => "\n]}\n",
            Format::Graphml => "</graph>\n</graphml>\n",
            Format::Html => "</main></html>\n",
        };
        closing.to_owned()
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

/// Whether `start` is that of a report or of a pair's explanation, which hold no documents.
pub fn is_report(start: &str) -> bool {
    let start = start.trim_start_matches('\u{feff}');
    let opens_as = |format| {
        let writer = Writer::new(format);
        let empty = writer.opening() + &writer.closing();
        let mut lines = start.lines();
        empty.lines().take(2).all(|ours| lines.next().is_some_and(|line| line.starts_with(ours)))
    };
    // A minified web page may start as a heatmap's does, but its figure does not follow.
    let figure =
        if start.starts_with(heatmap::HTML_START) { start.lines().nth(1) } else { Some(start) };
    figure.is_some_and(|figure| figure.starts_with(heatmap::SVG_START))
        || start.starts_with(json::EXPLANATION_START)
        || [Format::Csv, Format::Html, Format::Graphml].into_iter().any(opens_as)
}
