//! A finished graph.

use crate::aliases::Aliases;
use crate::edges::Edges;
use crate::error::Result;
use crate::nodes::{self, Nodes};
use crate::records::{Edge, Node, node_id};
use crate::values::Value;

/// The nodes and edges that a [`Builder`](crate::Builder) made. They can be read any number of
/// times. Reading moves through the graph's temporary files, so it needs `&mut`.
pub struct Graph {
    nodes: Nodes,
    edges: Edges,
    aliases: Aliases,
    summary: Summary,
}

/// What went into a graph, and what came of it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Summary {
    /// The documents that were added.
    pub documents: usize,
    /// Their entities, dates and numbers included.
    pub entities: usize,
    /// The nodes that are not values.
    pub nodes: usize,
    /// The nodes that are one fact's date or number.
    pub values: usize,
    /// The edges.
    pub edges: usize,
    /// The name of each line of the alias file that took no entity.
    pub unused_aliases: Vec<String>,
}

impl Graph {
    pub(crate) fn new(nodes: Nodes, edges: Edges, aliases: Aliases, summary: Summary) -> Self {
        Self { nodes, edges, aliases, summary }
    }

    /// Its counts.
    pub fn summary(&self) -> &Summary {
        &self.summary
    }

    /// The nodes in the order in which the documents first name them, and then the values.
    pub fn nodes(&mut self) -> impl Iterator<Item = Result<Node>> {
        let aliases = &self.aliases;
        let groups = self.nodes.groups.iter().chain(self.edges.values.iter()).enumerate();
        groups.map(move |(index, members)| Ok(nodes::describe(node_id(index), members?, aliases)))
    }

    /// The edges. Those between the same two nodes come together.
    pub fn edges(&mut self) -> impl Iterator<Item = Result<Edge>> {
        self.edges_with_values().map(|found| found.map(|(edge, _)| edge))
    }

    /// Each edge, with its tail if that is a date or a number.
    pub(crate) fn edges_with_values(
        &mut self,
    ) -> impl Iterator<Item = Result<(Edge, Option<Value>)>> {
        let (indices, first_value) = (&self.nodes.indices, self.summary.nodes);
        self.edges.groups.iter().map(move |group| {
            let group = group?;
            let value = group.value().cloned();
            Ok((group.into_edge(indices, first_value)?, value))
        })
    }
}
