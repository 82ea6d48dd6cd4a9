//! `ncdre._native`, over which the Python package is written. Records cross as the JSON of
//! `docs/formats.md`, and `_native.pyi` has the types.

mod document;
mod error;
mod extractor;
mod graph;
mod process;
mod reader;
mod signals;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[pyo3::pymodule]
mod _native {
    #[pymodule_export]
    use crate::{
        document::Document,
        extractor::{Extractor, Pending},
        graph::{Graph, GraphBuilder},
        reader::Reader,
    };

    #[pymodule_export]
    const MAX_SCHEMA_BYTES: usize = ncdre_formats::schema_file::MAX_BYTES;
    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
