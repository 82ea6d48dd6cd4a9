//! The knowledge graph of many documents.

use std::fs::File;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

use ncdre_graph::{Aliases, Builder, Format, Options, Summary};
use pyo3::prelude::*;

use crate::document::Document;
use crate::process::ProcessLocal;
use crate::{error, signals};

/// It is empty once it has been finished.
#[pyclass(module = "ncdre._native")]
pub struct GraphBuilder(Mutex<Option<Builder>>);

#[pyclass(frozen, module = "ncdre._native")]
pub struct Graph {
    graph: ProcessLocal<Arc<Mutex<ncdre_graph::Graph>>>,
    #[pyo3(get)]
    nodes: usize,
    #[pyo3(get)]
    edges: usize,
    #[pyo3(get)]
    unused_aliases: Vec<String>,
}

#[pymethods]
impl GraphBuilder {
    /// `aliases` is the contents of an alias file.
    #[new]
    fn new(aliases: &str, all_entities: bool, all_facts: bool) -> PyResult<Self> {
        let aliases = Aliases::parse(aliases)
            .map_err(|cause| error::input(format!("the aliases: {cause}")))?;
        let options = Options { aliases, all_entities, all_facts, ..Options::default() };
        Ok(Self(Mutex::new(Some(Builder::new(options)))))
    }

    fn add(&mut self, py: Python<'_>, document: &Document) -> PyResult<()> {
        let builder = self.builder().as_mut().ok_or_else(finished)?;
        py.detach(|| builder.add(&document.0)).map_err(error::graph)
    }

    fn finish(&mut self, py: Python<'_>) -> PyResult<Graph> {
        let builder = self.builder().take().ok_or_else(finished)?;
        let graph = signals::run(py, || builder.finish().map_err(error::graph))?;
        let Summary { nodes, values, edges, unused_aliases, .. } = graph.summary().clone();
        let graph = ProcessLocal::new(Arc::new(Mutex::new(graph)));
        Ok(Graph { graph, nodes: nodes + values, edges, unused_aliases })
    }
}

impl GraphBuilder {
    fn builder(&mut self) -> &mut Option<Builder> {
        self.0.get_mut().unwrap_or_else(PoisonError::into_inner)
    }
}

#[pymethods]
impl Graph {
    /// Writes the files of `format` into `folder`, and gives their paths.
    fn write(&self, py: Python<'_>, format: &str, folder: PathBuf) -> PyResult<Vec<PathBuf>> {
        let formats = Format::named(format).ok_or_else(|| {
            error::input(format!("format must be jsonl, graphml, neo4j or turtle, not {format:?}"))
        })?;
        let graph = self.graph.get()?.clone();
        signals::run(py, move || {
            let mut graph = graph.lock().unwrap_or_else(PoisonError::into_inner);
            let write = |&format: &Format| {
                let path = folder.join(format.file_name());
                graph.write(format, &mut File::create(&path)?).map_err(error::graph)?;
                Ok(path)
            };
            formats.iter().map(write).collect()
        })
    }
}

fn finished() -> PyErr {
    error::input("the graph has been finished")
}
