use serde::Serialize;
use ts_rs::TS;

use crate::{Span, WeightedWord};

/// What the I-Decoder did with one passage: the paper's Figures 3 and 4.
#[derive(Clone, Debug, PartialEq)]
pub struct Inside {
    pub passage: Span,
    /// Every word of the passage, in order.
    pub words: Vec<WeightedWord>,
    pub nodes: Vec<Node>,
    /// One for each head of SM-MSA.
    pub graphs: Vec<SubGraph>,
    pub layers: usize,
    /// Row-major `[layers, heads, nodes, nodes]`. Each row sums to 1.
    pub sm_msa: Vec<f32>,
    /// Row-major `[layers, heads, nodes, words]`, likewise. Empty if the model has no C-MSA.
    pub c_msa: Vec<f32>,
}

/// Indices are the document's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Node {
    Mention { span: Span, entity: usize },
    Sentence { span: Span, index: usize },
    Document,
}

/// The edges of one kind.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, TS)]
pub struct SubGraph {
    pub name: &'static str,
    /// Undirected, by node index, the lower first.
    pub edges: Vec<[usize; 2]>,
}
