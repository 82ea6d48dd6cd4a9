//! Merges the entities and facts of many documents into one knowledge graph.
//!
//! ```
//! use ncdre_document::{Document, Fact, Relation, Span};
//! use ncdre_graph::{Builder, Format, Options};
//!
//! let mut builder = Builder::new(Options::default());
//! for (id, text) in [("a", "Ada Berg is American."), ("b", "Ada Berg of the U.S.")] {
//!     let entities = [("PER", vec![Span::new(0, 8)]), ("LOC", vec![Span::new(12, 20)])];
//!     let mut document = Document::new(id, text)?.with_entities(entities)?;
//!     document.facts.push(Fact::confirmed(0, 1, Relation::named("P27")));
//!     builder.add(&document)?;
//! }
//! let mut graph = builder.finish()?;
//!
//! let names = graph.nodes().map(|node| node.map(|node| node.name));
//! assert_eq!(names.collect::<Result<Vec<_>, _>>()?, ["Ada Berg", "United States"]);
//! let edges = graph.edges().collect::<Result<Vec<_>, _>>()?;
//! assert_eq!((edges.len(), edges[0].sources.len()), (1, 2));
//! graph.write(Format::Turtle, &mut std::io::stdout())?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! The same documents in the same order always give the same graph. What does not fit in a fixed
//! amount of memory is sorted in temporary files. `docs/graph.md` has the rules for merging.

#![warn(missing_docs)]

mod aliases;
mod builder;
mod edges;
mod error;
mod graph;
mod member;
mod merge;
mod names;
mod nodes;
mod records;
mod store;
mod values;
mod write;

pub use aliases::{Alias, AliasEntity, Aliases};
pub use builder::{Builder, Options};
pub use error::{Error, Result};
pub use graph::{Graph, Summary};
pub use records::{Edge, EntityRef, Node, Source, declarations};
pub use write::Format;
