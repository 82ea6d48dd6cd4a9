//! Inspects one pair of a reading: its scores, its heatmap and the I-Decoder's attention.

use ncdre_document::{Explanation, Inside, Relation, RelationScore, Span, Unscored};
use ncdre_kernels::{Kernels, to_host};
use ncdre_model::ncdre::{Graph, margins};
use ncdre_model::nn::{Dropout, concatenate};
use ncdre_model::{Error, Result};

use crate::passage::Passage;
use crate::pipeline::Pipeline;
use crate::reading::Reading;
use crate::scored::Scored;

/// The passage that scores a pair highest, and the pair's explanation there.
struct BestPassage {
    passage: usize,
    /// The pair, in the passage's entity indices.
    pair: [usize; 2],
    explanation: Explanation,
}

impl<B: Kernels> Pipeline<B> {
    /// The scores and the heatmap of any two entities. They come from the passage that scores
    /// `relation` highest, or with `None` from the one with the highest score for any relation.
    pub async fn explain(
        &self,
        reading: &mut Reading,
        [head, tail]: [usize; 2],
        relation: Option<&str>,
    ) -> Result<Explanation> {
        let found = self.best_passage(reading, [head, tail], relation).await?;
        Ok(found.map_or_else(|| self.no_answer(reading, [head, tail]), |it| it.explanation))
    }

    /// As [`Self::explain`], from the same passage with the words that overlap `hidden` masked.
    pub async fn what_if(
        &self,
        reading: &mut Reading,
        [head, tail]: [usize; 2],
        relation: Option<&str>,
        hidden: &[Span],
    ) -> Result<Explanation> {
        let Some(found) = self.best_passage(reading, [head, tail], relation).await? else {
            return Ok(self.no_answer(reading, [head, tail]));
        };
        let passage = &reading.passages[found.passage];
        let input = passage.masked(hidden, self.tokenizer.mask()?);
        let pairs = Some(found.pair).filter(|&pair| passage.may_relate(pair, &self.config));
        let scored = Scored::all(vec![(&input, Vec::from_iter(pairs))], &self.model).await?;
        Ok(self.explanation(passage, &scored[0], found.pair))
    }

    /// The I-Decoder's graph and attention, for the passage that [`Self::explain`] picks.
    pub async fn look_inside(
        &self,
        reading: &mut Reading,
        pair: [usize; 2],
        relation: Option<&str>,
    ) -> Result<Option<Inside>> {
        let Some(found) = self.best_passage(reading, pair, relation).await? else {
            return Ok(None);
        };
        let inside = match reading.inside.take() {
            Some((passage, inside)) if passage == found.passage => inside,
            _ => self.trace(&reading.passages[found.passage]).await?,
        };
        reading.inside = Some((found.passage, inside.clone()));
        Ok(Some(Inside { words: found.explanation.words, ..inside }))
    }

    /// Encodes a passage again, and reads the I-Decoder's attention. The result has no words yet.
    async fn trace(&self, passage: &Passage) -> Result<Inside> {
        let encoding =
            self.model.ncdre.encode(&[&passage.input], &self.model.embeddings, &mut Dropout::off());
        let graph = Graph::new(&passage.input);
        let trace = self.model.ncdre.trace(&graph, &encoding);
        let mut on_host = [Vec::new(), Vec::new()];
        for (values, layers) in on_host.iter_mut().zip([trace.sm_msa, trace.c_msa]) {
            if !layers.is_empty() {
                *values = to_host(concatenate(layers)).await?;
            }
        }
        let [sm_msa, by_token] = on_host;
        let by_word =
            by_token.chunks(passage.input.tokens.len()).flat_map(|row| passage.heatmap(row));
        Ok(Inside {
            passage: passage.span,
            words: Vec::new(),
            nodes: passage.nodes(),
            graphs: graph.sub_graphs(),
            layers: self.config.decoder_layers,
            sm_msa,
            c_msa: by_word.map(|word| word.weight).collect(),
        })
    }

    async fn best_passage(
        &self,
        reading: &mut Reading,
        [head, tail]: [usize; 2],
        relation: Option<&str>,
    ) -> Result<Option<BestPassage>> {
        self.check_owner(reading)?;
        if head == tail || head.max(tail) >= reading.document.entities().len() {
            return Err(Error::NoSuchPair);
        }
        let wanted = match relation.map(|id| self.config.relation_index(id)).transpose()? {
            Some(relation) => relation..relation + 1,
            None => 0..self.config.relations.len(),
        };
        let shared = reading.passages.iter().enumerate();
        let shared: Vec<_> =
            shared.filter_map(|(index, it)| Some((index, it.local_pair(head, tail)?))).collect();
        let mut best: Option<(f32, _, _, _)> = None;
        for (passage, pair) in shared {
            let scored = self.score_one(reading, passage).await?;
            let margins = scored.logits(pair).into_iter().flat_map(margins);
            let top = margins.take(wanted.end).skip(wanted.start).fold(f32::MIN, f32::max);
            if best.as_ref().is_none_or(|(best, ..)| top > *best) {
                best = Some((top, passage, pair, scored));
            }
        }
        Ok(best.map(|(_, passage, pair, scored)| {
            let explanation = self.explanation(&reading.passages[passage], &scored, pair);
            BestPassage { passage, pair, explanation }
        }))
    }

    /// The explanation of a pair that no passage holds.
    fn no_answer(&self, reading: &Reading, [head, tail]: [usize; 2]) -> Explanation {
        let kind = |entity: usize| self.known_type(&reading.document.entities()[entity].kind);
        let may_relate = kind(head).zip(kind(tail)).is_some_and(|(head, tail)| {
            self.config.type_pairs.as_ref().is_none_or(|pairs| pairs.contains(&[head, tail]))
        });
        let reason = if may_relate { Unscored::TooFarApart } else { Unscored::TypesNotRelated };
        Explanation { head, tail, unscored: Some(reason), ..Explanation::default() }
    }

    fn explanation(&self, passage: &Passage, scored: &Scored, pair: [usize; 2]) -> Explanation {
        let score = |(relation, margin): (&Relation, f32)| RelationScore {
            relation: relation.clone(),
            score: self.config.calibration.score(margin),
        };
        let margins = scored.logits(pair).into_iter().flat_map(margins);
        let mut scores: Vec<_> = self.config.relations.iter().zip(margins).map(score).collect();
        scores.sort_by(|a, b| b.score.total_cmp(&a.score));
        let [head, tail] = pair.map(|entity| passage.entities[entity]);
        let attention = scored.attention(pair, self.config.clue_form);
        Explanation {
            head,
            tail,
            passage: Some(passage.span),
            unscored: scores.is_empty().then_some(Unscored::TypesNotRelated),
            scores,
            evidence: passage.evidence(pair, &attention),
            words: passage.heatmap(&attention),
        }
    }
}
