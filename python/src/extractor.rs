//! The engine, and the documents that wait for it.

use std::panic::resume_unwind;
use std::sync::{Arc, Mutex, PoisonError};

use ncdre_engine::{self as engine, Clues, Device, Model, OffsetUnit, Options, Settings};
use ncdre_formats::heatmap::Heatmap;
use ncdre_formats::{json, read_text, schema_file};
use pyo3::prelude::*;

use crate::document::Document;
use crate::process::ProcessLocal;
use crate::{error, signals};

/// The fields of `Settings` in `_extractor.py`.
#[derive(FromPyObject)]
struct GivenSettings {
    model: Option<Vec<u8>>,
    threads: Option<usize>,
    device: String,
    exact: bool,
    schema_file: Option<Vec<u8>>,
    definitions: String,
    relations: Vec<String>,
    threshold: f32,
    /// `None` stands for all words.
    clues: Option<usize>,
    skip_unknown_types: bool,
}

#[pyclass(frozen, module = "ncdre._native")]
pub struct Extractor {
    engine: ProcessLocal<Arc<engine::Extractor>>,
    options: Options,
}

/// A document that was submitted. Dropping this gives up the work on it.
#[pyclass(frozen, module = "ncdre._native")]
pub struct Pending {
    outcome: ProcessLocal<Mutex<engine::Pending>>,
    _wanted: Arc<()>,
}

#[pymethods]
impl Extractor {
    #[new]
    fn new(py: Python<'_>, given: GivenSettings) -> PyResult<Self> {
        let options = Options {
            threshold: given.threshold,
            clues: given.clues.map_or(Clues::All, Clues::Top),
            skip_unknown_types: given.skip_unknown_types,
            ..Options::default()
        };
        let engine = signals::run(py, || start(given))?;
        Ok(Self { engine: ProcessLocal::new(Arc::new(engine)), options })
    }

    #[getter]
    fn is_inherited(&self) -> bool {
        self.engine.is_inherited()
    }

    fn queue_length(&self) -> PyResult<usize> {
        Ok(self.engine.get()?.queue_length())
    }

    fn device(&self) -> PyResult<String> {
        Ok(self.engine.get()?.device().to_string())
    }

    fn info(&self) -> PyResult<String> {
        serde_json::to_string(&self.engine.get()?.info()).map_err(error::input)
    }

    fn submit(&self, document: &Document) -> PyResult<Pending> {
        let wanted = Arc::new(());
        let is_wanted = Arc::downgrade(&wanted);
        // The engine reports between batches, and takes an unwinding as this document's failure.
        let report = move |_| {
            if is_wanted.strong_count() == 0 {
                resume_unwind(Box::new("cancelled"));
            }
        };
        let pending = self.engine.get()?.submit(document.0.clone(), self.options, report);
        Ok(Pending { outcome: ProcessLocal::new(Mutex::new(pending)), _wanted: wanted })
    }

    /// Gives the document with its entities, the explanation's JSON, and its heatmap as SVG.
    fn explain(
        &self,
        py: Python<'_>,
        document: &Document,
        head: String,
        tail: String,
        relation: Option<String>,
    ) -> PyResult<(Document, String, String)> {
        let (engine, options) = (self.engine.get()?.clone(), self.options);
        let document = document.0.clone();
        signals::run(py, move || {
            let mut reading = engine.read(document, options).map_err(error::engine)?;
            let entity = |name| engine::find_entity(reading.document(), name).map_err(error::input);
            let (pair, relation) = ([entity(&head)?, entity(&tail)?], relation.as_deref());
            let found = engine.explain(&mut reading, pair, relation).map_err(error::engine)?;
            let document = reading.into_document();
            let json = json::write_explanation(&found, &document.text, OffsetUnit::CodePoints);
            let svg = Heatmap::new(&document, &found, relation).to_svg();
            Ok((Document(document), json, svg))
        })
    }
}

#[pymethods]
impl Pending {
    fn wait(&self, py: Python<'_>) -> PyResult<Document> {
        let pending = self.outcome.get()?;
        let outcome = signals::wait(py, |timeout| {
            pending.lock().unwrap_or_else(PoisonError::into_inner).wait_timeout(timeout)
        })?;
        outcome.map(|outcome| Document(outcome.document)).map_err(error::engine)
    }
}

fn start(given: GivenSettings) -> PyResult<engine::Extractor> {
    let device = match given.device.as_str() {
        "auto" => Device::Auto,
        "cpu" => Device::Cpu,
        "gpu" => Device::Gpu,
        other => Err(error::input(format!("device must be auto, cpu or gpu, not {other:?}")))?,
    };
    let model = given.model.map_or_else(Model::bundled, Model::from_bytes);
    let settings = Settings { device, exact: given.exact, threads: given.threads.unwrap_or(0) };
    let extractor = engine::Extractor::new(model, settings).map_err(error::engine)?;

    let own = extractor.info().schema;
    let mut definitions = match given.schema_file {
        Some(bytes) => {
            let text = read_text(&bytes[..], None, schema_file::MAX_BYTES).map_err(bad_schema)?;
            schema_file::read(&text, &own.entity_types).map_err(bad_schema)?
        }
        // As a value, it gives errors with no position, which would mean nothing to the caller.
        None => (serde_json::from_str(&given.definitions).and_then(serde_json::from_value))
            .map_err(bad_schema)?,
    };
    engine::add_relations(&mut definitions, &given.relations, &own);
    if !definitions.is_empty() {
        extractor.set_schema(Some(&definitions)).map_err(error::engine)?;
    }
    Ok(extractor)
}

fn bad_schema(cause: impl std::fmt::Display) -> PyErr {
    error::input(format!("the schema: {cause}"))
}
