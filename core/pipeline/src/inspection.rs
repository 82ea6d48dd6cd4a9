//! Inspects one pair of a reading: its scores, its heatmap and the I-Decoder's attention.

use ncdre_document::{Explanation, Inside, RelationScore, Span, Unscored};
use ncdre_kernels::{Kernels, to_host};
use ncdre_model::ncdre::Graph;
use ncdre_model::nn::{Dropout, concatenate};
use ncdre_model::{Error, Result};

use crate::odds::{Odds, RelationOdds};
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
        // A selected relation may be read from the reversed pair.
        let mut pairs = passage.pairs(&self.config);
        pairs.retain(|pair| pair.iter().all(|entity| found.pair.contains(entity)));
        let selection = self.selection();
        let with_vectors = selection.as_ref().is_some_and(|it| it.needs_vectors);
        let scored = Scored::all(vec![(&input, pairs)], &self.model, with_vectors).await?;
        let odds = Odds::new(self, (passage, &scored[0]), selection.as_deref(), true);
        Ok(explanation(&odds, found.pair))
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
        let selection = self.selection();
        let mut selected = selection.iter().flat_map(|it| &it.relations);
        if let Some(id) = relation.filter(|&id| selected.all(|it| it.relation.id != id)) {
            self.config.relation_index(id)?;
        }
        let shared = reading.passages.iter().enumerate();
        let shared: Vec<_> =
            shared.filter_map(|(index, it)| Some((index, it.local_pair(head, tail)?))).collect();
        let mut best: Option<(f32, BestPassage)> = None;
        for (passage, pair) in shared {
            let scored = self.score_one(reading, passage, &selection).await?;
            let odds =
                Odds::new(self, (&reading.passages[passage], &scored), selection.as_deref(), true);
            let wanted = odds.of(pair);
            let wanted = wanted.filter(|it| relation.is_none_or(|id| it.relation.id == id));
            let top = wanted.map(|it| it.log_odds).fold(f32::MIN, f32::max);
            if best.as_ref().is_none_or(|(best, _)| top > *best) {
                let explanation = explanation(&odds, pair);
                best = Some((top, BestPassage { passage, pair, explanation }));
            }
        }
        Ok(best.map(|(_, found)| found))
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
}

fn explanation(odds: &Odds, pair: [usize; 2]) -> Explanation {
    let score = |it: RelationOdds| RelationScore {
        relation: it.relation.clone(),
        score: it.score(),
        suggested: it.is_suggestion,
    };
    let mut scores: Vec<_> = odds.of(pair).map(score).collect();
    scores.sort_by(|a, b| b.score.total_cmp(&a.score));
    let Odds { passage, scored, config, .. } = odds;
    let [head, tail] = pair.map(|entity| passage.entities[entity]);
    let attention = scored.attention(pair, config.clue_form);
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
