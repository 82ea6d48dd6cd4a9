//! A document, and what follows from its text and facts.

use ncdre_document::{OffsetUnit, foreign_language};
use ncdre_formats::{Format, FormatInfo, ReadOptions, Writer, json};
use pyo3::prelude::*;

use crate::error;

#[pyclass(frozen, module = "ncdre._native")]
pub struct Document(pub ncdre_document::Document);

#[pymethods]
impl Document {
    /// Reads a JSON Lines record.
    #[new]
    fn new(py: Python<'_>, record: &str) -> PyResult<Self> {
        let read = py.detach(|| json::read_document(record, OffsetUnit::CodePoints));
        read.map(Self).map_err(error::input)
    }

    /// Reads the JSON of spaCy's `Doc.to_json`.
    #[staticmethod]
    fn from_spacy(py: Python<'_>, record: &str) -> PyResult<Self> {
        let first = py.detach(|| {
            let options = ReadOptions { format: FormatInfo::named("spacy"), ..Default::default() };
            ncdre_formats::read("", record.as_bytes(), &options).next()
        });
        let parsed = first.ok_or_else(|| error::input("the record is empty"))?;
        parsed.map(|parsed| Self(parsed.document)).map_err(|fault| error::input(fault.cause))
    }

    #[getter]
    fn id(&self) -> &str {
        &self.0.id
    }

    #[getter]
    fn has_entities(&self) -> bool {
        self.0.entities.is_some()
    }

    fn language(&self) -> Option<&'static str> {
        foreign_language(&self.0.text)
    }

    fn raw(&self, py: Python<'_>) -> Self {
        Self(py.detach(|| self.0.raw()))
    }

    fn unlabelled(&self) -> Self {
        Self(self.0.unlabelled())
    }

    fn restatements(&self) -> Vec<Vec<usize>> {
        self.0.restatements()
    }

    fn evidence_texts(&self) -> Vec<String> {
        self.0.facts.iter().map(|fact| self.0.evidence_text(fact)).collect()
    }

    fn to_json(&self, py: Python<'_>) -> String {
        py.detach(|| json::write_document(&self.0, OffsetUnit::CodePoints))
    }

    fn to_html(&self, py: Python<'_>) -> String {
        py.detach(|| {
            let mut writer = Writer::new(Format::Html);
            writer.opening() + &writer.document(&self.0) + &writer.closing()
        })
    }
}
