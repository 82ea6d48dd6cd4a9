//! The way from documents to a graph.

use ncdre_document::{Document, OffsetUnit};

use crate::aliases::Aliases;
use crate::edges::{self, Statement};
use crate::error::{Error, Result};
use crate::graph::{Graph, Summary};
use crate::member::Member;
use crate::merge::Merger;
use crate::nodes;
use crate::store::Log;

/// What a graph holds.
#[derive(Clone, Debug)]
pub struct Options {
    /// A person's decisions about which entities are one thing.
    pub aliases: Aliases,
    /// Whether named entities that have no fact are nodes too.
    pub all_entities: bool,
    /// Whether inverses, and facts that only restate another, are edges too.
    pub all_facts: bool,
    /// The unit of the sources' offsets. The default is code points, as in files and in Python.
    pub unit: OffsetUnit,
}

impl Default for Options {
    fn default() -> Self {
        let (aliases, unit) = (Aliases::default(), OffsetUnit::CodePoints);
        Self { aliases, all_entities: false, all_facts: false, unit }
    }
}

/// Takes documents one at a time, and keeps none of them in memory.
pub struct Builder {
    options: Options,
    merger: Merger,
    /// Every entity. Its place here is its number, by which all else refers to it.
    members: Log<Member>,
    statements: Log<Statement>,
    documents: usize,
}

impl Builder {
    /// Starts an empty graph.
    pub fn new(options: Options) -> Self {
        let merger = Merger::new(options.aliases.lines.len());
        Self { options, merger, members: Log::new(), statements: Log::new(), documents: 0 }
    }

    /// Adds a document's entities and facts. Its id should differ from those of the others.
    pub fn add(&mut self, document: &Document) -> Result<()> {
        document.check()?;
        let first = self.members.len();
        u32::try_from(first + document.entities().len()).map_err(|_| Error::TooLarge)?;
        let members = Member::all(document, &self.options.aliases);
        self.merger.add(document, &members)?;
        members.iter().try_for_each(|member| self.members.push(member))?;
        for statement in Statement::all(document, first as u32, self.options.unit) {
            self.statements.push(&statement)?;
        }
        self.documents += 1;
        Ok(())
    }

    /// Merges the entities into nodes, and then the facts into edges.
    pub fn finish(self) -> Result<Graph> {
        let Self { options, merger, members, statements, documents } = self;
        let unused = merger.unused_lines().map(|line| options.aliases.lines[line].name.clone());
        let (unused_aliases, entities) = (unused.collect(), members.len());
        let roots = merger.finish()?;
        let edges = edges::build(statements, &roots, options.all_facts)?;
        let nodes = nodes::build(members, &roots, &edges.is_linked, options.all_entities)?;
        let summary = Summary {
            documents,
            entities,
            nodes: nodes.groups.len(),
            values: edges.values.len(),
            edges: edges.groups.len(),
            unused_aliases,
        };
        Ok(Graph::new(nodes, edges, options.aliases, summary))
    }
}
