//! Finds the facts that English text states about its entities, and the words that each rests on.
//!
//! ```
//! let document = ncdre_engine::Extractor::bundled()?.extract("Ada Berg was born in Oslo.")?;
//! let fact = &document.facts[0];
//! assert_eq!(document.entities()[fact.head].name, "Ada Berg");
//! assert_eq!(fact.relation.label, "place of birth");
//! assert_eq!(document.entities()[fact.tail].name, "Oslo");
//! # Ok::<(), ncdre_engine::Error>(())
//! ```
//!
//! [`Extractor`] is the place to start. It has its own threads, and needs no async runtime.
//! [`AsyncExtractor`] is for a browser, which cannot wait for its GPU. [`formats`] reads and writes
//! documents.
//!
//! | Feature | On by default | What it does |
//! |---|---|---|
//! | `bundled` | Yes | Puts the bundled model, 45 MiB, into the program. |
//! | `wgpu` | Yes | Lets a large job move to a GPU. |

#![warn(missing_docs)]

mod asynchronous;
pub mod auto;
mod cores;
mod device;
pub mod device_test;
mod devices;
mod extractor;
mod model;
mod names;
mod queue;

pub use asynchronous::AsyncExtractor;
pub use device::{Device, DeviceInfo, GpuSearch};
pub use extractor::{Extractor, Settings};
pub use model::{Model, ModelInfo};
pub use names::{add_relations, find_entity};
pub use ncdre_document::{
    Clue, Definition, Document, Entity, Explanation, Fact, Field, Inside, Node, OffsetUnit,
    Offsets, Relation, RelationScore, RelationType, Schema, Span, Status, SubGraph, Unscored,
    WeightedWord,
};
#[doc(inline)]
pub use ncdre_formats as formats;
#[doc(inline)]
pub use ncdre_graph as graph;
pub use ncdre_model::{Error, FORMAT_VERSION, Job, PendingJob, Pool, Result};
pub use ncdre_pipeline::{Clues, Options, Progress, Reading, Stage};
pub use queue::{Outcome, Pending};
