//! Questions about one pair of a text that has been read.

use ncdre_document::{Explanation, Inside, RelationScore, Span};

use crate::facts::Scored;
use crate::layers::{joined, to_host};
use crate::ncdre::Graph;
use crate::reading::Encoded;
use crate::{Error, Extractor, Kernels, Passage, Reading, Result};

const PASSAGES_AT_ONCE: usize = 16;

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
        let encoding = Encoded::all(&[&input], &self.model).next().expect("one for each");
        Ok(self.explanation(passage, &self.score(vec![(&encoding, vec![answer.pair])]).await?[0]))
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
        let trace = self.model.ncdre.trace(&graph, &encoding.batch, encoding.index);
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
        let mut best: Option<(f32, usize, Scored)> = None;
        // A few at a time, so that a long text's encodings are not all in memory.
        for shared in shared.chunks(PASSAGES_AT_ONCE) {
            let encodings: Vec<_> =
                shared.iter().map(|it| reading.encoding(it.0, &self.model)).collect();
            let questions =
                encodings.iter().zip(shared).map(|(encoding, it)| (encoding, vec![it.1]));
            for (&(passage, _), scored) in shared.iter().zip(self.score(questions.collect()).await?)
            {
                let top = wanted
                    .clone()
                    .map(|it| self.config.calibration.score(&scored.logits, it))
                    .fold(0.0, f32::max);
                if best.as_ref().is_none_or(|best| top > best.0) {
                    best = Some((top, passage, scored));
                }
            }
        }
        Ok(best.map(|(_, passage, scored)| {
            let explanation = self.explanation(&reading.passages[passage], &scored);
            Answer { passage, pair: scored.pairs[0], explanation }
        }))
    }

    /// Of the one pair that `scored` has.
    fn explanation(&self, passage: &Passage, scored: &Scored) -> Explanation {
        let pair = scored.pairs[0];
        let relations =
            self.config.relations.iter().filter(|_| passage.may_relate(pair, &self.config));
        let mut scores: Vec<_> = (relations.cloned().enumerate())
            .map(|(class, relation)| RelationScore {
                relation,
                score: self.config.calibration.score(&scored.logits, class),
            })
            .collect();
        scores.sort_by(|a, b| b.score.total_cmp(&a.score));
        let [head, tail] = pair.map(|entity| passage.entities[entity]);
        Explanation {
            head,
            tail,
            passage: Some(passage.span),
            scores,
            evidence: passage.evidence(&scored.attention),
            words: passage.heatmap(&scored.attention),
        }
    }
}
