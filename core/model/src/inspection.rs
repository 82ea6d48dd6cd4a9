//! Questions about one pair of a text that has been read.

use std::slice;

use ncdre_document::{Explanation, Inside, Relation, RelationScore, Span};

use crate::layers::{joined, to_host};
use crate::ncdre::Graph;
use crate::scored::Scored;
use crate::{Error, Extractor, Kernels, Passage, Reading, Result};

/// Which passage answers for a pair, and what it says.
struct Answer {
    passage: usize,
    /// As the passage numbers its entities.
    pair: [usize; 2],
    explanation: Explanation,
}

impl<B: Kernels> Extractor<B> {
    /// Scores and heatmap for any two entities, from the passage that scores `relation` highest,
    /// or with no `relation`, any relation.
    pub async fn explain(
        &self,
        reading: &mut Reading<B>,
        [head, tail]: [usize; 2],
        relation: Option<&str>,
    ) -> Result<Explanation> {
        let answer = self.answer(reading, [head, tail], relation).await?;
        Ok(answer.map_or(Explanation { head, tail, ..Explanation::default() }, |it| it.explanation))
    }

    /// As [`Self::explain`], from the same passage with the words that overlap `hidden` masked.
    pub async fn what_if(
        &self,
        reading: &mut Reading<B>,
        [head, tail]: [usize; 2],
        relation: Option<&str>,
        hidden: &[Span],
    ) -> Result<Explanation> {
        let Some(answer) = self.answer(reading, [head, tail], relation).await? else {
            return Ok(Explanation { head, tail, ..Explanation::default() });
        };
        let passage = &reading.passages[answer.passage];
        let input = passage.masked(hidden, self.tokenizer.mask()?);
        let pairs = Some(answer.pair).filter(|&pair| passage.may_relate(pair, &self.config));
        let scored = Scored::all(vec![(&input, Vec::from_iter(pairs))], &self.model).await?;
        Ok(self.explanation(passage, &scored[0], answer.pair))
    }

    /// The I-Decoder's graph and attention, for the passage that [`Self::explain`] picks.
    pub async fn look_inside(
        &self,
        reading: &mut Reading<B>,
        pair: [usize; 2],
        relation: Option<&str>,
    ) -> Result<Option<Inside>> {
        let Some(answer) = self.answer(reading, pair, relation).await? else { return Ok(None) };
        let encoding = reading.encoding(answer.passage, &self.model);
        let passage = &reading.passages[answer.passage];
        let graph = Graph::new(&passage.input);
        let trace = self.model.ncdre.trace(&graph, &encoding);
        let mut on_host = [Vec::new(), Vec::new()];
        for (values, layers) in on_host.iter_mut().zip([trace.sm_msa, trace.c_msa]) {
            if !layers.is_empty() {
                *values = to_host(joined(layers)).await?;
            }
        }
        let [sm_msa, by_token] = on_host;
        let by_word =
            by_token.chunks(passage.input.tokens.len()).flat_map(|row| passage.heatmap(row));
        Ok(Some(Inside {
            passage: passage.span,
            words: answer.explanation.words,
            nodes: passage.nodes(),
            graphs: graph.sub_graphs(),
            layers: self.config.decoder_layers,
            sm_msa,
            c_msa: by_word.map(|word| word.weight).collect(),
        }))
    }

    async fn answer(
        &self,
        reading: &mut Reading<B>,
        [head, tail]: [usize; 2],
        relation: Option<&str>,
    ) -> Result<Option<Answer>> {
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
        let model = (&self.model, &self.config);
        let mut best: Option<(f32, _, _, _)> = None;
        for (passage, pair) in shared {
            let place = [[0, passage]];
            let scored = Reading::scored(slice::from_mut(reading), &place, model).await?.remove(0);
            let score = |class| Some(self.config.calibration.score(scored.logits(pair)?, class));
            let top = wanted.clone().filter_map(score).fold(0.0, f32::max);
            if best.as_ref().is_none_or(|(best, ..)| top > *best) {
                best = Some((top, passage, pair, scored));
            }
        }
        Ok(best.map(|(_, passage, pair, scored)| {
            let explanation = self.explanation(&reading.passages[passage], &scored, pair);
            Answer { passage, pair, explanation }
        }))
    }

    fn explanation(&self, passage: &Passage, scored: &Scored, pair: [usize; 2]) -> Explanation {
        let score = |(class, relation): (usize, &Relation)| {
            let score = self.config.calibration.score(scored.logits(pair)?, class);
            Some(RelationScore { relation: relation.clone(), score })
        };
        let mut scores: Vec<_> =
            self.config.relations.iter().enumerate().filter_map(score).collect();
        scores.sort_by(|a, b| b.score.total_cmp(&a.score));
        let [head, tail] = pair.map(|entity| passage.entities[entity]);
        let attention = scored.attention(pair, self.config.clue_form);
        Explanation {
            head,
            tail,
            passage: Some(passage.span),
            scores,
            evidence: passage.evidence(&attention),
            words: passage.heatmap(&attention),
        }
    }
}
