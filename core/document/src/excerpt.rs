//! The parts of a document that show a fact to a reader.

use crate::{Document, Fact, Span};

/// An excerpt reaches at most this many bytes from each of its mentions, so that text with no
/// sentence breaks is not repeated whole for every fact.
const REACH: usize = 600;

impl Document {
    /// The mentions that best show `fact`, as indices into those of its head and its tail: the
    /// nearest two, in its evidence where there are any.
    pub fn closest_mentions(&self, fact: &Fact) -> [usize; 2] {
        let entities = [fact.head, fact.tail].map(|entity| &self.entities()[entity]);
        let [heads, tails] = entities.map(|entity| {
            let cited = fact.evidence.iter().flat_map(|&at| entity.mentions_in(self.sentences[at]));
            let cited: Vec<_> = cited.copied().collect();
            let in_passage = fact.passage.map_or(&[][..], |span| entity.mentions_in(span));
            let choices = [&cited[..], in_passage, &entity.mentions];
            choices.into_iter().find(|spans| !spans.is_empty()).unwrap_or_default().to_vec()
        });
        let pairs = heads.iter().flat_map(|&head| {
            let at = tails.partition_point(|&tail| tail < head);
            tails[at.saturating_sub(1)..].iter().take(3).map(move |&tail| [head, tail])
        });
        let best = pairs.min_by_key(|[head, tail]| (head == tail, head.start.abs_diff(tail.start)));
        let best = best.expect("every entity has a mention");
        [0, 1].map(|side| entities[side].mentions.partition_point(|&span| span < best[side]))
    }

    /// The evidence of `fact`, or else the sentences of its closest mentions; in order, disjoint.
    pub fn excerpts(&self, fact: &Fact) -> Vec<Span> {
        let [head, tail] = self.closest_mentions(fact);
        let [head, tail] = [(fact.head, head), (fact.tail, tail)]
            .map(|(entity, at)| self.entities()[entity].mentions[at]);
        let mut sentences = fact.evidence.clone();
        if sentences.is_empty() {
            sentences.extend([head.min(tail), head.max(tail)].map(|span| self.sentence_of(span)));
            sentences.dedup();
        }
        let cut = |index: usize| {
            let Span { start, end } = self.sentences[index];
            let [first, last] =
                [head.min(tail).start, head.max(tail).end].map(|at| at.clamp(start, end));
            let from = self.text.ceil_char_boundary(first.saturating_sub(REACH).max(start));
            Span::new(from, self.text.floor_char_boundary((last.max(first) + REACH).min(end)))
        };
        sentences.into_iter().map(cut).collect()
    }

    /// Empty if the evidence is unknown.
    pub fn evidence_text(&self, fact: &Fact) -> String {
        let spans = if fact.evidence.is_empty() { Vec::new() } else { self.excerpts(fact) };
        spans.iter().map(|span| span.of(&self.text)).collect::<Vec<_>>().join(" ")
    }
}
