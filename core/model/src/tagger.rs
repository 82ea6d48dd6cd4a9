//! Finds mentions: a few BERT layers of its own, and a BIO tag for each word.

use burn::module::Param;
use burn::prelude::*;
use ncdre_document::Span;

use crate::Kernels;
use crate::bert::{Bert, BertConfig, Embeddings, Symbol, Window};
use crate::layers::{Dropout, Layout, Projection, Start, by_length, to_host};
use crate::{ModelConfig, Result, Words};

/// Those that end names.
const ABBREVIATIONS: [&str; 9] = ["Inc", "Ltd", "Co", "Corp", "Bros", "Jr", "Sr", "St", "Ave"];
/// No name ends in one of these, as "Parliament of" would.
const JOINERS: [&str; 14] =
    ["of", "in", "on", "at", "to", "for", "by", "from", "with", "and", "or", "&", "the", "The"];
const CASINGS: usize = 5;
/// Tag `2t + 1` begins a mention of type `t`, and tag `2t + 2` continues it.
const OUTSIDE: usize = 0;

#[derive(Module, Debug)]
pub struct Tagger<B: Backend> {
    /// An uncased encoder cannot see capitals, which are the best sign of a name.
    casing: Param<Tensor<B, 2>>,
    pub(crate) bert: Bert<B>,
    tags: Projection<B>,
}

/// A mention, before it is known which entity it names.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TypedSpan {
    pub span: Span,
    /// An index into the model's entity types.
    pub kind: usize,
}

/// A text as the tagger reads it.
pub struct TaggerInput {
    /// Each piece with the casing of its word.
    pub pieces: Vec<(usize, usize)>,
    /// The words that have pieces, and the position of each one's first piece.
    pub spans: Vec<Span>,
    pub first_pieces: Vec<usize>,
}

impl<B: Kernels> Tagger<B> {
    pub(crate) fn new(config: &ModelConfig, device: &B::Device) -> Self {
        let width = config.encoder.width;
        Self {
            casing: Start::SmallNormal.init([CASINGS, width], device),
            bert: BertConfig { layers: config.tagger_layers, ..config.encoder }.init(device),
            tags: Projection::new(width, 1 + 2 * config.entity_types.len(), device),
        }
    }

    /// Logits `[pieces, tags]` for runs of a [`TaggerInput`]'s pieces, and where each run lies.
    pub fn forward(
        &self,
        runs: &[&[(usize, usize)]],
        embeddings: &Embeddings<B>,
        dropout: &mut Dropout,
    ) -> (Tensor<B, 2>, Layout) {
        let symbol = |&(piece, casing): &_| Symbol { piece: Some(piece), extra: Some(casing) };
        let symbols: Vec<_> = runs.iter().map(|run| run.iter().map(symbol).collect()).collect();
        let encoded = self.bert.forward(&symbols, (embeddings, self.casing.val()), dropout);
        (self.tags.forward(encoded.tokens), encoded.layout)
    }

    /// The mentions in each text, in order and disjoint. Reports `(done, total)` after each batch.
    pub(crate) async fn find(
        &self,
        texts: &[(&str, Words)],
        embeddings: &Embeddings<B>,
        mut report: impl FnMut(usize, usize),
    ) -> Result<Vec<Vec<TypedSpan>>> {
        let inputs: Vec<_> =
            texts.iter().map(|(text, words)| TaggerInput::new(text, words)).collect();
        let mut word_logits: Vec<_> =
            inputs.iter().map(|it| vec![Vec::new(); it.spans.len()]).collect();
        let windows = inputs.iter().enumerate().flat_map(|(text, input)| {
            self.bert.windows(input.pieces.len()).into_iter().map(move |window| (text, window))
        });
        let batches = by_length::<B, _>(windows.collect(), |(_, window)| window.read.len());
        for (index, batch) in batches.iter().enumerate() {
            let runs: Vec<_> =
                batch.iter().map(|(text, it)| &inputs[*text].pieces[it.read.clone()]).collect();
            let (logits, layout) = self.forward(&runs, embeddings, &mut Dropout::off());
            let ([_, tags], logits) = (logits.dims(), to_host(logits).await?);
            for ((text, Window { read, kept }), logits) in
                batch.iter().zip(logits.chunks(layout.padded * tags))
            {
                let firsts = &inputs[*text].first_pieces;
                let [from, to] =
                    [kept.start, kept.end].map(|end| firsts.partition_point(|&it| it < end));
                for (word, first) in word_logits[*text][from..to].iter_mut().zip(&firsts[from..to])
                {
                    word.extend(&logits[(first - read.start) * tags..][..tags]);
                }
            }
            report(index + 1, batches.len());
        }
        let found = texts.iter().zip(&inputs).zip(word_logits);
        Ok(found
            .map(|(((text, _), input), logits)| {
                input.mentions(text, &input.best_tags(text, &logits))
            })
            .collect())
    }
}

impl TaggerInput {
    pub fn new(text: &str, words: &Words) -> Self {
        let mut input = Self { pieces: Vec::new(), spans: Vec::new(), first_pieces: Vec::new() };
        for (&span, range) in words.spans.iter().zip(&words.ranges) {
            if !range.is_empty() {
                let casing = casing(span.of(text));
                input.spans.push(span);
                input.first_pieces.push(range.start);
                input.pieces.extend(words.pieces[range.clone()].iter().map(|&id| (id, casing)));
            }
        }
        input
    }

    /// Each word's tag, given the true mentions. Of those that overlap, the longest is tagged.
    pub fn tags(&self, mentions: &[TypedSpan]) -> Vec<usize> {
        let mut mentions = mentions.to_vec();
        mentions.sort_by_key(|mention| std::cmp::Reverse(mention.span.end - mention.span.start));
        let mut tags = vec![OUTSIDE; self.spans.len()];
        for TypedSpan { span, kind } in mentions {
            let tags = &mut tags[span.overlapping(&self.spans)];
            if !tags.is_empty() && tags.iter().all(|&tag| tag == OUTSIDE) {
                tags.fill(2 * kind + 2);
                tags[0] = 2 * kind + 1;
            }
        }
        tags
    }

    /// Viterbi: the best sequence in which every mention has a beginning and one type, and none
    /// ends in a joiner or runs from one line of the clean text into the next.
    fn best_tags(&self, text: &str, logits: &[Vec<f32>]) -> Vec<usize> {
        let best_of = |totals: &[f32], tags: std::ops::Range<usize>| {
            tags.max_by(|&a, &b| totals[a].total_cmp(&totals[b])).unwrap_or(OUTSIDE)
        };
        let count = logits.first().map_or(0, Vec::len);
        let best_end_before = |word: usize, totals: &[f32]| {
            // A full stop is trimmed off later.
            let mut before = self.spans[..word].iter().rev().take(2).map(|span| span.of(text));
            let last = before.find(|&word| word != ".");
            let dangles = last.is_some_and(|last| JOINERS.contains(&last));
            if dangles { OUTSIDE } else { best_of(totals, 0..count) }
        };
        let mut totals = vec![0.0; count];
        let mut previous_tags = Vec::new();
        for (word, logits) in logits.iter().enumerate() {
            let may_continue =
                word > 0 && !text[self.spans[word - 1].end..self.spans[word].start].contains('\n');
            let best = best_end_before(word, &totals);
            let step = |tag| match (continues(tag), may_continue) {
                (true, false) => (best, f32::NEG_INFINITY),
                (true, true) => {
                    let previous = best_of(&totals, tag - 1..tag + 1);
                    (previous, totals[previous] - totals[best] + logits[tag])
                }
                (false, _) => (best, logits[tag]),
            };
            let previous: Vec<_>;
            (previous, totals) = (0..count).map(step).unzip();
            previous_tags.push(previous);
        }
        let mut tag = best_end_before(logits.len(), &totals);
        let backwards = previous_tags.iter().rev();
        let mut tags: Vec<_> = backwards
            .map(|previous| {
                let earlier = previous[tag];
                std::mem::replace(&mut tag, earlier)
            })
            .collect();
        tags.reverse();
        tags
    }

    fn mentions(&self, text: &str, tags: &[usize]) -> Vec<TypedSpan> {
        let mut mentions: Vec<TypedSpan> = Vec::new();
        for (&span, &tag) in self.spans.iter().zip(tags) {
            match mentions.last_mut() {
                Some(mention) if continues(tag) => mention.span.end = span.end,
                _ if tag != OUTSIDE => mentions.push(TypedSpan { span, kind: (tag - 1) / 2 }),
                _ => {}
            }
        }
        for TypedSpan { span, .. } in &mut mentions {
            span.end -= usize::from(ends_in_full_stop(span.of(text)));
            span.end = span.start + span.of(text).trim_end().len();
        }
        mentions.retain(|mention| mention.span.of(text).contains(char::is_alphanumeric));
        mentions
    }
}

/// As opposed to the dot of "Inc." or "U.S.". After a name that stands alone, as a title does, the
/// tagger tends to take the full stop with it.
fn ends_in_full_stop(name: &str) -> bool {
    let word = name.strip_suffix('.').and_then(|rest| rest.split_whitespace().next_back());
    word.is_some_and(|word| {
        word.chars().count() > 1 && !word.contains('.') && !ABBREVIATIONS.contains(&word)
    })
}

fn continues(tag: usize) -> bool {
    tag != OUTSIDE && tag.is_multiple_of(2)
}

/// Lower case, capitalised, all capitals, with a digit, or anything else.
fn casing(word: &str) -> usize {
    match (word.contains(char::is_lowercase), word.contains(char::is_uppercase)) {
        _ if word.contains(char::is_numeric) => 3,
        (true, false) => 0,
        (true, true) => 1,
        (false, true) => 2,
        (false, false) => 4,
    }
}
