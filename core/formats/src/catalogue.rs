//! The table of formats, which the command's options and the page's lists are made from.

use serde::Serialize;
use ts_rs::TS;

use crate::media::Media;

/// One format that is read, written or both.
#[derive(Debug, Serialize, TS)]
pub struct FormatInfo {
    /// What options call it, such as `bioc-xml`.
    pub name: &'static str,
    /// What people call it, such as "BioC XML".
    pub title: &'static str,
    /// How its files' names end, without the first dot. A new file gets the first.
    pub extensions: &'static [&'static str],
    /// Whether documents are read from it.
    pub readable: bool,
    /// Whether documents are written in it.
    pub writable: bool,
    /// What it keeps of a document, in a sentence or two.
    pub keeps: &'static str,
    /// How to make a [`Writer`](crate::Writer) for it.
    #[serde(skip)]
    pub output: Option<Format>,
    #[serde(skip)]
    pub(crate) input: Option<Syntax>,
}

/// A format that is written. [`FORMATS`] has their names.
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

impl Format {
    /// What a saved file starts with. Without a byte-order mark, Excel garbles every accent.
    pub fn file_mark(self) -> &'static str {
        if self == Self::Csv { "\u{feff}" } else { "" }
    }
}

/// Which reader a file needs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Syntax {
    Text,
    /// With `None`, each document's keys tell its dialect.
    Json(Option<Dialect>),
    Pubtator,
    Pairs,
    BiocXml,
    Brat,
    /// With `None`, the rows tell the delimiter.
    Table(Option<u8>),
    Pubmed,
    Media(Media),
}

/// Whose JSON a document is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialect {
    Ncdre,
    Docred,
    Bioc,
    LabelStudio,
    Doccano,
    Prodigy,
    Spacy,
    PubAnnotation,
}

/// Every format. The first is the one that keeps everything.
pub static FORMATS: [FormatInfo; 23] = [
    format("jsonl", "JSON Lines", &["jsonl", "json", "ndjson"])
        .json(Dialect::Ncdre)
        .written(Format::JsonLines)
        .keeping("Keeps everything."),
    format("docred", "DocRED", &["docred.json"])
        .json(Dialect::Docred)
        .written(Format::Docred)
        .keeping("Keeps status and evidence. Drops rejections and the text’s spacing."),
    format("pubtator", "PubTator", &["pubtator"])
        .read(Syntax::Pubtator)
        .written(Format::Pubtator)
        .keeping("Keeps status. Drops rejections, evidence and line breaks."),
    format("bioc-xml", "BioC XML", &["bioc.xml", "xml"])
        .read(Syntax::BiocXml)
        .written(Format::BiocXml)
        .keeping("Keeps status and scores. Drops rejections and evidence."),
    format("bioc-json", "BioC JSON", &["bioc.json"])
        .json(Dialect::Bioc)
        .written(Format::BiocJson)
        .keeping("Keeps status and scores. Drops rejections and evidence."),
    format("brat", "brat", &["ann"])
        .read(Syntax::Brat)
        .written(Format::Brat)
        .keeping("Two files for each document. Keeps status. Drops rejections and evidence."),
    format("label-studio", "Label Studio", &["tasks.json"])
        .json(Dialect::LabelStudio)
        .written(Format::LabelStudio)
        .keeping("Tasks with their config. Keeps status. Drops rejections, scores and evidence."),
    format("csv", "CSV", &["csv"])
        .read(Syntax::Table(None))
        .written(Format::Csv)
        .keeping("Read with a document in each row, and written with a fact in each."),
    format("graphml", "GraphML", &["graphml"])
        .written(Format::Graphml)
        .keeping("A graph of the facts, for Gephi, yEd or NetworkX."),
    format("html", "HTML", &["html", "htm", "xhtml"])
        .read(Syntax::Media(Media::WebPage))
        .written(Format::Html)
        .keeping("A report of each fact with its heatmap, in one page that opens offline."),
    format("text", "Plain text", &["txt", "md"])
        .read(Syntax::Text)
        .keeping("One document, which may be Markdown."),
    format("pdf", "PDF", &["pdf"]).read(Syntax::Media(Media::Pdf)).keeping("Its text layer."),
    format("docx", "Word", &["docx"]).read(Syntax::Media(Media::Word)).keeping("Its text."),
    format("xlsx", "Excel", &["xlsx", "xlsm"])
        .read(Syntax::Media(Media::Workbook))
        .keeping("A document in each row."),
    format("email", "E-mail", &["eml", "mbox"])
        .read(Syntax::Media(Media::Mail))
        .keeping("A document for each message."),
    format("mhtml", "MHTML", &["mhtml", "mht"])
        .read(Syntax::Media(Media::WebArchive))
        .keeping("The article of a saved web page."),
    format("pubmed", "PubMed XML", &["nxml", "pxml"])
        .read(Syntax::Pubmed)
        .keeping("Titles and abstracts, or the whole articles of PubMed Central."),
    format("tsv", "TSV", &["tsv"])
        .read(Syntax::Table(Some(b'\t')))
        .keeping("A document in each row."),
    format("doccano", "doccano", &[]).json(Dialect::Doccano).keeping("Spans and relations."),
    format("prodigy", "Prodigy", &[]).json(Dialect::Prodigy).keeping("Spans and relations."),
    format("spacy", "spaCy", &[]).json(Dialect::Spacy).keeping("The entities of Doc.to_json."),
    format("pubannotation", "PubAnnotation", &[])
        .json(Dialect::PubAnnotation)
        .keeping("Denotations and relations."),
    format("data", "CDR and GDA", &["data"])
        .read(Syntax::Pairs)
        .keeping("Tokens, with a label for each pair of entities."),
];

const fn format(
    name: &'static str,
    title: &'static str,
    extensions: &'static [&'static str],
) -> FormatInfo {
    let (readable, writable, keeps) = (false, false, "");
    FormatInfo { name, title, extensions, readable, writable, keeps, output: None, input: None }
}

impl FormatInfo {
    /// The format with this name or extension, in any case.
    pub fn named(name: &str) -> Option<&'static Self> {
        let name = name.to_lowercase();
        FORMATS.iter().find(|it| it.name == name || it.extensions.contains(&name.as_str()))
    }

    /// As [`Self::named`], with a message if there is none.
    pub fn called(name: &str) -> Result<&'static Self, String> {
        Self::named(name).ok_or_else(|| format!("there is no format called {name:?}"))
    }

    /// The format that a file's extension stands for.
    pub fn of_file(name: &str) -> Option<&'static Self> {
        let extension = extension(name)?;
        FORMATS.iter().find(|it| it.extensions.contains(&extension.as_str()))
    }

    const fn read(self, syntax: Syntax) -> Self {
        Self { readable: true, input: Some(syntax), ..self }
    }

    const fn json(self, dialect: Dialect) -> Self {
        self.read(Syntax::Json(Some(dialect)))
    }

    const fn written(self, format: Format) -> Self {
        Self { writable: true, output: Some(format), ..self }
    }

    const fn keeping(self, keeps: &'static str) -> Self {
        Self { keeps, ..self }
    }
}

/// The extension of a file's name, in lower case and before any `.gz`.
pub fn extension(name: &str) -> Option<String> {
    let name = name.rsplit(['/', '\\']).next()?.to_lowercase();
    Some(name.trim_end_matches(".gz").rsplit_once('.')?.1.to_owned())
}
