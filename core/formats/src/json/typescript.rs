//! The TypeScript types of our JSON.

use ncdre_document::{Definition, Relation, RelationType, Status, SubGraph, Unscored};
use ts_rs::{Config, TS};

use super::write::{
    Clue, DocumentJson, Entity, ErrorRecord, ExplanationJson, Extraction, Fact, GraphNode, Layout,
    LayoutWord, NoScore, Quote, Score, SpanJson, Word,
};
use crate::{FormatInfo, Notice, Remedy};

/// The exported TypeScript type of `T`, with its comments.
pub fn declaration<T: TS>() -> String {
    let declaration = T::decl(&Config::default());
    let lines = declaration.lines().map(|line| format!("{}\n", line.trim_end()));
    format!("\n{}export {}", T::docs().unwrap_or_default(), String::from_iter(lines))
}

/// The TypeScript types of all the JSON that this crate writes.
pub fn declarations() -> String {
    [
        declaration::<SpanJson>(),
        declaration::<Quote>(),
        declaration::<Clue>(),
        declaration::<Word>(),
        declaration::<Entity>(),
        declaration::<Status>(),
        declaration::<Fact>(),
        declaration::<DocumentJson>(),
        declaration::<Extraction>(),
        declaration::<Score>(),
        declaration::<Unscored>(),
        declaration::<NoScore>(),
        declaration::<ExplanationJson>(),
        declaration::<LayoutWord>(),
        declaration::<GraphNode>(),
        declaration::<SubGraph>(),
        declaration::<Layout>(),
        declaration::<Relation>(),
        declaration::<RelationType>(),
        declaration::<Definition>(),
        declaration::<Remedy>(),
        declaration::<ErrorRecord>(),
        declaration::<Notice>(),
        declaration::<FormatInfo>(),
    ]
    .concat()
}
