//! Cuts a document into the passages that NC-DRE reads, and marks their mentions.

use ncdre_document::{Document, Node, Prose, Span, WeightedWord};
use ncdre_model::ncdre::{Input, Mention, Token};
use ncdre_model::{Error, ModelConfig, Result, Words};
use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::ops::Range;

/// A document within this size runs whole, as every DocRED document does.
const WHOLE: Size = Size { tokens: 1024, entities: 64 };
/// A longer one runs as passages of about training size, so cost is linear.
const PASSAGE: Size = Size { tokens: 384, entities: 32 };
/// The next passage reads about one part in this many again, for the facts that cross the border.
const OVERLAP_PART: usize = 6;
/// A passage cannot end inside a word, so this limit is what bounds the number of pairs when many
/// given mentions start at the same word.
const MAX_MENTIONS_AT_A_WORD: usize = 32;
/// The share of a pair's attention that makes a sentence evidence, as in DREEAM.
const EVIDENCE_SHARE: f32 = 0.4;

struct Size {
    tokens: usize,
    entities: usize,
}

/// Part of a document as the model's input, with maps from the input's indices to the document's.
pub struct Passage {
    pub span: Span,
    pub input: Input,
    /// The document's index of each of the input's entities, ascending.
    pub entities: Vec<usize>,
    /// The type index of each of `entities`.
    kinds: Vec<usize>,
    /// The document's index of each of the input's sentences, ascending.
    pub sentences: Vec<usize>,
    pub words: Vec<PassageWord>,
    /// The last token of each of the input's mentions: its closing marker.
    mention_ends: Vec<usize>,
}

pub struct PassageWord {
    pub span: Span,
    /// Its pieces, and the markers of the mentions that it starts or ends.
    pub tokens: Range<usize>,
    pub in_mention: bool,
}

/// A word with its pieces, its sentence and the mentions that start at it.
struct MarkedWord<'a> {
    span: Span,
    pieces: &'a [usize],
    sentence: usize,
    in_mention: bool,
    starts: Vec<MentionStart>,
}

struct MentionStart {
    entity: usize,
    kind: usize,
    /// The mention's length in words.
    words: usize,
}

impl Passage {
    /// The passages of `document` that hold at least two entities, in order.
    pub fn split(document: &Document, words: &Words, config: &ModelConfig) -> Result<Vec<Self>> {
        let words = mark(document, words, config)?;
        let passages = cut(&words).into_iter().map(|range| Self::new(&words[range]));
        Ok(passages.filter(|passage| passage.entities.len() >= 2).collect())
    }

    /// Maps the spans from the clean text of `prose` to the original. A word that the original
    /// lacks, such as a full stop added after a title, is merged into its neighbour.
    pub(crate) fn into_original(mut self, prose: &Prose) -> Self {
        self.span = prose.original(self.span);
        self.words.iter_mut().for_each(|word| word.span = prose.original(word.span));
        self.words.dedup_by(|word, before| {
            let has_text = |span: Span| span.start < span.end;
            let merges =
                !has_text(word.span) || !has_text(before.span) || word.span.start < before.span.end;
            if merges {
                before.span.start =
                    if has_text(before.span) { before.span.start } else { word.span.start };
                (before.span.end, before.tokens.end) = (word.span.end, word.tokens.end);
            }
            merges
        });
        self
    }

    /// Every ordered pair whose types may be related, ascending, in the input's entity indices.
    pub fn pairs(&self, config: &ModelConfig) -> Vec<[usize; 2]> {
        let count = self.entities.len();
        let pairs = (0..count).flat_map(|head| (0..count).map(move |tail| [head, tail]));
        pairs.filter(|&pair| self.may_relate(pair, config)).collect()
    }

    pub fn may_relate(&self, pair: [usize; 2], config: &ModelConfig) -> bool {
        let kinds = pair.map(|entity| self.kinds[entity]);
        pair[0] != pair[1] && config.type_pairs.as_ref().is_none_or(|pairs| pairs.contains(&kinds))
    }

    /// The input's indices for two of the document's entities, if both are in this passage.
    pub fn local_pair(&self, head: usize, tail: usize) -> Option<[usize; 2]> {
        Some([self.entities.binary_search(&head).ok()?, self.entities.binary_search(&tail).ok()?])
    }

    /// The type index of one of the input's entities.
    pub(crate) fn kind(&self, entity: usize) -> usize {
        self.kinds[entity]
    }

    /// The word piece of each token. A marker has piece 0, to which no clue gives weight.
    pub(crate) fn pieces(&self) -> Vec<usize> {
        let piece = |token: &Token| if let Token::Piece(piece) = *token { piece } else { 0 };
        self.input.tokens.iter().map(piece).collect()
    }

    /// A pair's attention to the tokens outside mentions, scaled to sum to 1.
    pub(crate) fn clue_weights(&self, mut attention: Vec<f32>) -> Vec<f32> {
        let mentioned = self.words.iter().filter(|word| word.in_mention);
        mentioned.for_each(|word| attention[word.tokens.clone()].fill(0.0));
        let total = attention.iter().sum::<f32>().max(f32::MIN_POSITIVE);
        attention.iter_mut().for_each(|weight| *weight /= total);
        attention
    }

    /// The input, with each piece of the words that overlap `hidden` replaced by `mask`.
    pub(crate) fn masked(&self, hidden: &[Span], mask: usize) -> Input {
        let spans: Vec<_> = self.words.iter().map(|word| word.span).collect();
        let mut input = self.input.clone();
        for word in hidden.iter().flat_map(|span| &self.words[span.overlapping(&spans)]) {
            for token in &mut input.tokens[word.tokens.clone()] {
                if let Token::Piece(piece) = token {
                    *piece = mask;
                }
            }
        }
        input
    }

    /// What each node of the input's graph stands for.
    pub(crate) fn nodes(&self) -> Vec<Node> {
        let word_at = |token| {
            let after = self.words.partition_point(|word| word.tokens.end <= token);
            self.words[after.min(self.words.len() - 1)].span
        };
        let span =
            |first, last: usize| Span::new(word_at(first).start, word_at(last.max(first)).end);
        let mentions = (self.input.mentions.iter().zip(&self.mention_ends)).map(|(it, &last)| {
            Node::Mention { span: span(it.marker, last), entity: self.entities[it.entity] }
        });
        let sentences =
            (self.input.sentences.iter().zip(&self.sentences)).map(|(tokens, &index)| {
                Node::Sentence { span: span(tokens.start, tokens.end.saturating_sub(1)), index }
            });
        mentions.chain(sentences).chain([Node::Document]).collect()
    }

    /// One pair's attention to the tokens, summed by word.
    pub(crate) fn heatmap(&self, attention: &[f32]) -> Vec<WeightedWord> {
        let word_weight = |word: &PassageWord| WeightedWord {
            span: word.span,
            weight: attention[word.tokens.clone()].iter().fold(0.0, |sum, weight| sum + weight),
            in_mention: word.in_mention,
        };
        self.words.iter().map(word_weight).collect()
    }

    /// The sentences with at least `EVIDENCE_SHARE` of the pair's attention, or else the top one.
    ///
    /// The evidence must name both entities. If it lacks one, the sentence with the most attention of
    /// those that mention it is added, which is usually where a pronoun leads.
    pub(crate) fn evidence(&self, pair: [usize; 2], attention: &[f32]) -> Vec<usize> {
        let Input { sentences, mentions, .. } = &self.input;
        let shares: Vec<f32> =
            sentences.iter().map(|it| attention[it.clone()].iter().sum()).collect();
        let cutoff = shares.iter().copied().fold(0.0, f32::max).min(EVIDENCE_SHARE);
        let mut chosen: BTreeSet<_> =
            (0..shares.len()).filter(|&at| shares[at] >= cutoff).collect();
        for entity in pair {
            let mentioned = mentions.iter().filter(|it| it.entity == entity).map(|it| it.sentence);
            if !mentioned.clone().any(|sentence| chosen.contains(&sentence)) {
                chosen.extend(mentioned.max_by(|&a, &b| shares[a].total_cmp(&shares[b])));
            }
        }
        chosen.into_iter().map(|at| self.sentences[at]).collect()
    }

    fn new(words: &[MarkedWord]) -> Self {
        let starts = words.iter().flat_map(|word| &word.starts);
        let kinds: BTreeMap<_, _> = starts.map(|start| (start.entity, start.kind)).collect();
        let mut passage = Self {
            span: Span::new(words[0].span.start, words[words.len() - 1].span.end),
            input: Input::default(),
            entities: kinds.keys().copied().collect(),
            kinds: kinds.into_values().collect(),
            sentences: Vec::new(),
            words: Vec::new(),
            mention_ends: Vec::new(),
        };
        let Input { tokens, sentences, mentions } = &mut passage.input;
        let mut closing = vec![Vec::new(); words.len()];
        for (index, word) in words.iter().enumerate() {
            let first = tokens.len();
            if passage.sentences.last() != Some(&word.sentence) {
                passage.sentences.push(word.sentence);
                sentences.push(first..first);
            }
            let sentence = sentences.len() - 1;
            for start in &word.starts {
                let entity = passage.entities.partition_point(|&other| other < start.entity);
                closing[(index + start.words).min(words.len()) - 1]
                    .push((mentions.len(), start.kind));
                mentions.push(Mention { marker: tokens.len(), sentence, entity });
                passage.mention_ends.push(0);
                tokens.push(Token::Open(start.kind));
            }
            tokens.extend(word.pieces.iter().copied().map(Token::Piece));
            for &(mention, kind) in &closing[index] {
                passage.mention_ends[mention] = tokens.len();
                tokens.push(Token::Close(kind));
            }
            sentences[sentence].end = tokens.len();
            let (span, in_mention) = (word.span, word.in_mention);
            passage.words.push(PassageWord { span, tokens: first..tokens.len(), in_mention });
        }
        passage
    }
}

/// Annotates each word with its sentence and its mentions.
fn mark<'a>(
    document: &Document,
    words: &'a Words,
    config: &ModelConfig,
) -> Result<Vec<MarkedWord<'a>>> {
    let mut marked: Vec<_> = (words.spans.iter().zip(&words.ranges))
        .map(|(&span, range)| MarkedWord {
            span,
            pieces: &words.pieces[range.clone()],
            sentence: document.sentence_of(span),
            in_mention: false,
            starts: Vec::new(),
        })
        .collect();
    let mut mentioned_until = 0;
    for (span, entity) in document.mentions() {
        let kind = config.entity_type_index(&document.entities()[entity].kind)?;
        let range = span.overlapping(&words.spans);
        if range.is_empty() {
            continue;
        }
        let first = &mut marked[range.start];
        if first.starts.len() == MAX_MENTIONS_AT_A_WORD {
            let word = first.span.of(&document.text).to_owned();
            return Err(Error::CrowdedWord { word, limit: MAX_MENTIONS_AT_A_WORD });
        }
        first.starts.push(MentionStart { entity, kind, words: range.len() });
        let unmarked = marked[..range.end].iter_mut().skip(range.start.max(mentioned_until));
        unmarked.for_each(|word| word.in_mention = true);
        mentioned_until = mentioned_until.max(range.end);
    }
    Ok(marked)
}

/// The word ranges of the passages. They cover every word, and overlap.
fn cut(words: &[MarkedWord]) -> Vec<Range<usize>> {
    let size = if count_fitting(words, &WHOLE) == words.len() { WHOLE } else { PASSAGE };
    let mut ranges = Vec::new();
    let mut start = 0;
    while start < words.len() {
        let limit = start + count_fitting(&words[start..], &size).max(1);
        if limit == words.len() {
            ranges.push(start..limit);
            break;
        }
        let end = best_cut(words, start + (limit - start) / 2 + 1..limit + 1, limit);
        ranges.push(start..end);
        // The overlap grows to as much as half, if that lets it hold a whole sentence.
        let middle = (start + end).div_ceil(2);
        start = best_cut(words, middle..end.max(middle + 1), end - (end - start) / OVERLAP_PART);
    }
    ranges
}

/// How many of the first words fit in `size`.
fn count_fitting(words: &[MarkedWord], size: &Size) -> usize {
    let (mut tokens, mut entities) = (0, HashSet::new());
    let fits = |word: &&MarkedWord| {
        tokens += word.pieces.len().max(1) + 2 * word.starts.len();
        entities.extend(word.starts.iter().map(|start| start.entity));
        tokens <= size.tokens && entities.len() <= size.entities
    };
    words.iter().take_while(fits).count()
}

/// The word among `options` to cut before: one that starts a sentence if there is any, else one
/// that splits no mention, and of those the nearest to `ideal`.
fn best_cut(words: &[MarkedWord], options: Range<usize>, ideal: usize) -> usize {
    let cost = |&index: &usize| {
        let word = &words[index];
        let splits_mention = word.in_mention && word.starts.is_empty();
        (word.sentence == words[index - 1].sentence, splits_mention, index.abs_diff(ideal))
    };
    options.min_by_key(cost).expect("there is always a word to cut before")
}
