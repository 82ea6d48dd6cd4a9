//! Reads a marked example as the model reads any text.

use std::collections::BTreeSet;
use std::slice;

use ncdre_document::{Document, Entity, Example, InvalidDefinition, Span};
use ncdre_kernels::Kernels;
use ncdre_model::{Error, Result};

use super::pair::Pair;
use crate::facts::Options;
use crate::passage::Passage;
use crate::pipeline::Pipeline;
use crate::scored::Scored;

/// At most this many of an example's other pairs serve as negatives.
const OTHER_PAIRS: usize = 8;
/// A marked phrase in which the tagger finds no name, such as "the firm", has this type.
const UNNAMED_TYPE: &str = "MISC";

/// All that the reading of an example depends on.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct ExampleKey {
    pub marked: String,
    /// The type indices that the head may have, and those for the tail.
    pub types: [Vec<usize>; 2],
}

pub(super) struct ReadExample {
    pub pair: Pair,
    /// The same two entities, from the tail to the head.
    pub reversed: Pair,
    /// Pairs of a marked entity with another one, whose type differs from the one that it replaces.
    pub others: Vec<Pair>,
}

impl<B: Kernels> Pipeline<B> {
    pub(super) async fn read_example(&self, key: &ExampleKey, name: &str) -> Result<ReadExample> {
        let invalid = |cause: String| {
            let (name, field) = (name.to_owned(), ("examples", 0));
            Error::from(InvalidDefinition { index: 0, name, field, cause })
        };
        if self.model.ncdre.prototypes.is_none() {
            return Err(Error::NoPrototypes(name.to_owned()));
        }
        let example = Example::parse(&key.marked).map_err(invalid)?;
        let reading = self.split(self.with_entities(example, key).await?, Options::default())?;
        let mut passages = reading.passages.iter();
        let (passage, [head, tail]) =
            passages.find_map(|it| Some((it, it.local_pair(0, 1)?))).ok_or_else(|| {
                invalid(format!("the marks of {:?} cannot be read together", key.marked))
            })?;

        let differing = |side: usize| {
            let entities = (0..passage.entities.len()).filter(|&it| it != head && it != tail);
            entities.filter(move |&other| passage.kind(other) != passage.kind(side))
        };
        let others = differing(tail).map(|it| [head, it]).take(OTHER_PAIRS / 2);
        let others = others.chain(differing(head).map(|it| [it, tail])).take(OTHER_PAIRS);
        let wanted = Vec::from_iter([[head, tail], [tail, head]].into_iter().chain(others));
        let mut others = self.read_pairs(passage, &wanted).await?;
        let (pair, reversed) = (others.remove(0), others.remove(0));
        Ok(ReadExample { pair, reversed, others })
    }

    /// Every pair of some built-in paragraphs. They show a classifier what its relation is not.
    pub(super) async fn read_background(&self) -> Result<Vec<Pair>> {
        let mut pairs = Vec::new();
        for text in include_str!("background.txt").lines() {
            let document = Document::new("background", text)?;
            let reading = match self.read(document, Options::default(), |_| ()).await {
                Err(Error::NoTagger) => break,
                reading => reading?,
            };
            for passage in &reading.passages {
                pairs.extend(self.read_pairs(passage, &passage.pairs(&self.config)).await?);
            }
        }
        Ok(pairs)
    }

    async fn read_pairs(&self, passage: &Passage, wanted: &[[usize; 2]]) -> Result<Vec<Pair>> {
        let both_ways = |[head, tail]: [usize; 2]| [[head, tail], [tail, head]];
        let pairs = BTreeSet::from_iter(wanted.iter().copied().flat_map(both_ways));
        let request = (&passage.input, Vec::from_iter(pairs));
        let scored = Scored::all(vec![request], &self.model, true).await?.remove(0);
        let words = self.model.embeddings.on_host(&passage.pieces());
        let read = |&pair: &[usize; 2]| {
            let clues = passage.clue_weights(scored.attention(pair, self.config.clue_form));
            let logits = both_ways(pair).map(|it| scored.logits(it).unwrap_or_default().to_vec());
            Pair::new(scored.vector(pair).collect(), &words, &clues, logits)
        };
        Ok(wanted.iter().map(read).collect())
    }

    /// The example with its head as entity 0, its tail as entity 1, and then the other entities
    /// that the model finds. A marked entity takes the type and mentions of one that it overlaps.
    async fn with_entities(&self, example: Example, key: &ExampleKey) -> Result<Document> {
        let mut document = Document::new("example", example.text)?;
        if self.config.tagger_layers > 0 {
            self.find_entities(slice::from_mut(&mut document), &mut |_| ()).await?;
        }
        let overlaps = |a: &Span, b: &Span| a.start < b.end && b.start < a.end;
        let is_marked =
            |span: &Span| example.mentions.iter().flatten().any(|it| overlaps(it, span));
        let (mut found, mut marked) = (document.entities.take().unwrap_or_default(), Vec::new());
        for (mentions, types) in example.mentions.iter().zip(&key.types) {
            let touches = |it: &Entity| {
                it.mentions.iter().any(|span| mentions.iter().any(|other| overlaps(span, other)))
            };
            let same = found.iter().position(touches).map(|at| found.remove(at));
            let kind = same.as_ref().and_then(|entity| self.known_type(&entity.kind));
            let kind = kind.filter(|kind| types.is_empty() || types.contains(kind));
            let kind = kind.or(types.first().copied()).or(self.known_type(UNNAMED_TYPE));
            let further = same.into_iter().flat_map(|it| it.mentions).filter(|it| !is_marked(it));
            let mentions = further.chain(mentions.iter().copied()).collect();
            let kind = &self.config.entity_types[kind.unwrap_or(0)];
            marked.push(Entity::new(kind, mentions, &document.text));
        }
        found.retain(|entity| !entity.mentions.iter().any(is_marked));
        document.entities = Some([marked, found].concat());
        document.mend_sentences();
        Ok(document)
    }
}
