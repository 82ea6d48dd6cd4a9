//! Questions about one pair of a text that has been read.

use ncdre_document::{Explanation, Inside, RelationScore, Span};

use crate::layers::{joined, to_host};
use crate::ncdre::{Encoding, Graph, score};
use crate::{Dropout, Error, Extractor, Kernels, Passage, Reading, Result};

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
        let encoding = self.model.ncdre.encode(&input, &self.model.embeddings, &mut Dropout::off());
        self.explain_in(passage, &encoding, answer.pair).await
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
        let (mut best, mut highest) = (shared.first().copied(), 0.0);
        for &(index, pair) in shared.iter().filter(|_| shared.len() > 1) {
            let scored = self.score(&reading.encoding(index, &self.model), &[pair]).await?;
            let scores = wanted.clone().map(|relation| score(&scored[0].logits, relation));
            let top = scores.fold(0.0, f32::max);
            if top > highest {
                (best, highest) = (Some((index, pair)), top);
            }
        }
        let Some((passage, pair)) = best else { return Ok(None) };
        let encoding = reading.encoding(passage, &self.model);
        let explanation = self.explain_in(&reading.passages[passage], &encoding, pair).await?;
        Ok(Some(Answer { passage, pair, explanation }))
    }

    async fn explain_in(
        &self,
        passage: &Passage,
        encoding: &Encoding<B>,
        pair: [usize; 2],
    ) -> Result<Explanation> {
        let scored = self.score(encoding, &[pair]).await?.remove(0);
        let relations =
            self.config.relations.iter().filter(|_| passage.may_relate(pair, &self.config));
        let mut scores: Vec<_> = (relations.cloned().enumerate())
            .map(|(class, relation)| RelationScore {
                relation,
                score: score(&scored.logits, class),
            })
            .collect();
        scores.sort_by(|a, b| b.score.total_cmp(&a.score));
        let [head, tail] = pair.map(|entity| passage.entities[entity]);
        Ok(Explanation {
            head,
            tail,
            passage: Some(passage.span),
            scores,
            evidence: passage.evidence(&scored.attention),
            words: passage.heatmap(&scored.attention),
        })
    }
}
