//! The log odds of each relation for the pairs of one passage: the model's own, and the selected.

use ncdre_document::Relation;
use ncdre_kernels::Kernels;
use ncdre_model::ncdre::margins;
use ncdre_model::{ModelConfig, sigmoid};

use crate::named::{Selected, Selection, dot};
use crate::passage::Passage;
use crate::pipeline::Pipeline;
use crate::scored::Scored;

pub(crate) struct Odds<'a> {
    pub passage: &'a Passage,
    pub scored: &'a Scored,
    pub config: &'a ModelConfig,
    /// Whether each of the model's own relations is scored as it is.
    keeps_own: Vec<bool>,
    selected: &'a [Selected],
    /// For each of `selected`, the term that each token adds if it has all of a pair's attention.
    word_terms: Vec<Vec<f32>>,
}

/// One relation's log odds for a pair.
#[derive(Clone, Copy)]
pub(crate) struct RelationOdds<'a> {
    /// The same in every passage: the model's own relations come first, and then the selected.
    pub index: usize,
    pub relation: &'a Relation,
    pub log_odds: f32,
    pub is_suggestion: bool,
    /// Whether the reversed pair has the same fact, so that only one of the two is reported.
    pub has_twin: bool,
}

impl RelationOdds<'_> {
    pub fn score(&self) -> f32 {
        sigmoid(self.log_odds)
    }
}

/// The margin of each of the model's own relations for `pair`, and whether the reversed pair has the
/// same. A symmetric relation's is the mean of both directions.
pub(crate) fn own_margins(
    scored: &Scored,
    config: &ModelConfig,
    pair: [usize; 2],
) -> impl Iterator<Item = (f32, bool)> {
    let reversed = (!config.symmetric.is_empty()).then(|| scored.logits([pair[1], pair[0]]));
    let mut reversed = reversed.flatten().map(margins);
    let forward = scored.logits(pair).into_iter().flat_map(margins);
    forward.zip(&config.relations).map(move |(margin, relation)| {
        match reversed.as_mut().and_then(Iterator::next) {
            Some(twin) if config.symmetric.contains(&relation.id) => ((margin + twin) / 2.0, true),
            _ => (margin, false),
        }
    })
}

impl<'a> Odds<'a> {
    /// With a `selection`, the model's other relations are scored only if `with_own` is set.
    pub fn new<B: Kernels>(
        pipeline: &'a Pipeline<B>,
        (passage, scored): (&'a Passage, &'a Scored),
        selection: Option<&'a Selection>,
        with_own: bool,
    ) -> Self {
        let (config, selected) = (&pipeline.config, selection.map_or(&[][..], |it| &it.relations));
        let is_kept = |own: &Relation| {
            selection.is_none() || (with_own && selected.iter().all(|it| it.relation.id != own.id))
        };
        let needs_words = selected.iter().any(|it| it.classifier.needs_vectors());
        let pieces = if needs_words { passage.pieces() } else { Vec::new() };
        let words = pipeline.model.embeddings.on_host(&pieces);
        let terms =
            |it: &Selected| words.iter().map(|row| dot(row, &it.classifier.words)).collect();
        let keeps_own = config.relations.iter().map(is_kept).collect();
        let word_terms = selected.iter().map(terms).collect();
        Self { passage, scored, config, keeps_own, selected, word_terms }
    }

    /// The relations that may hold for `pair`, or none if it was not scored.
    pub fn of(&self, pair: [usize; 2]) -> impl Iterator<Item = RelationOdds<'a>> {
        let own = self.config.relations.iter().zip(own_margins(self.scored, self.config, pair));
        let own = own.enumerate().filter(|&(index, _)| self.keeps_own[index]);
        let own = own.map(|(index, (relation, (margin, has_twin)))| RelationOdds {
            index,
            relation,
            log_odds: self.config.calibration.log_odds(margin),
            is_suggestion: false,
            has_twin,
        });
        own.chain(self.of_selected(pair))
    }

    fn of_selected(&self, pair: [usize; 2]) -> Vec<RelationOdds<'a>> {
        if self.selected.is_empty() {
            return Vec::new();
        }
        let reversed = [pair[1], pair[0]];
        let (vector, reversed_vector) = (self.vector(pair), std::cell::OnceCell::new());
        // The attention is the same for a pair and its reverse.
        let clues = match vector.is_empty() {
            true => Vec::new(),
            false => self.passage.clue_weights(self.scored.attention(pair, self.config.clue_form)),
        };
        let selected = self.selected.iter().zip(&self.word_terms).zip(self.keeps_own.len()..);
        let selected = selected.filter_map(|((selected, word_terms), index)| {
            let mut margin = self.directed(selected, pair, &vector)?;
            let twin = selected.symmetric.then(|| {
                let vector = reversed_vector.get_or_init(|| self.vector(reversed));
                self.directed(selected, reversed, vector)
            });
            twin.flatten().inspect(|twin| margin = (margin + twin) / 2.0);
            margin += dot(&clues, word_terms);
            Some(RelationOdds {
                index,
                relation: &selected.relation,
                log_odds: selected.classifier.log_odds(margin, self.config.calibration),
                is_suggestion: selected.classifier.suggests(),
                has_twin: twin.flatten().is_some(),
            })
        });
        selected.collect()
    }

    fn vector(&self, pair: [usize; 2]) -> Vec<f32> {
        self.scored.vector(pair).collect()
    }

    /// The margin without the clue words' term, or `None` if the pair's types rule the relation out.
    fn directed(&self, selected: &Selected, pair: [usize; 2], vector: &[f32]) -> Option<f32> {
        let fits = |(types, entity): (&Vec<usize>, usize)| {
            types.is_empty() || types.contains(&self.passage.kind(entity))
        };
        selected.types.iter().zip(pair).all(fits).then_some(())?;
        self.scored.logits(pair)?;
        let logits = [pair, [pair[1], pair[0]]].map(|pair| self.scored.logits(pair));
        selected.classifier.pair_term(vector, logits.map(Option::unwrap_or_default))
    }
}
