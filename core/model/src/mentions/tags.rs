//! The tagger's input, and the conversions between mentions and BIO tags.

use ncdre_document::Span;

use crate::tokenizer::Words;

/// Abbreviations that can end a name, whose full stop is then part of it.
const ABBREVIATIONS: [&str; 9] = ["Inc", "Ltd", "Co", "Corp", "Bros", "Jr", "Sr", "St", "Ave"];
/// A company's name ends at one of these, so a capital after its full stop starts another name.
const LEGAL_FORMS: [&str; 5] = ["Inc", "Ltd", "Corp", "plc", "LLC"];
/// No name ends in one of these function words, as "Parliament of" would.
const FUNCTION_WORDS: [&str; 14] =
    ["of", "in", "on", "at", "to", "for", "by", "from", "with", "and", "or", "&", "the", "The"];
/// No name ends in one of these marks.
const SEPARATORS: &str = ",:;|/(<[–—•";
/// The number of classes that [`casing`] tells apart.
pub(super) const CASINGS: usize = 5;
/// The tag O. Tag `2t + 1` begins a mention of type `t` (B), and tag `2t + 2` continues it (I).
pub(super) const OUTSIDE: usize = 0;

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
    /// The words that have pieces.
    pub spans: Vec<Span>,
    /// The index in `pieces` of each word's first piece, whose logits tag the word.
    pub first_pieces: Vec<usize>,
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

    /// Each word's tag, given the gold mentions. Where mentions overlap, the longest is tagged.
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

    /// Viterbi decoding of the best valid BIO sequence. No mention may end in a function word,
    /// include an e-mail address or URL, or run past the end of a line or of a company's name.
    pub(super) fn viterbi(&self, text: &str, logits: &[Vec<f32>]) -> Vec<usize> {
        let argmax = |path_scores: &[f32], tags: std::ops::Range<usize>| {
            tags.max_by(|&a, &b| path_scores[a].total_cmp(&path_scores[b])).unwrap_or(OUTSIDE)
        };
        let count = logits.first().map_or(0, Vec::len);
        let best_end_before = |word: usize, path_scores: &[f32]| {
            // A final full stop is trimmed off later, so the word before it counts as the last.
            let mut before = self.spans[..word].iter().rev().take(2).map(|span| span.of(text));
            let last = before.find(|&word| word != ".");
            let ends_in_function_word = last.is_some_and(|last| FUNCTION_WORDS.contains(&last));
            if ends_in_function_word { OUTSIDE } else { argmax(path_scores, 0..count) }
        };
        let in_address = self.in_address(text);
        let mut path_scores = vec![0.0; count];
        let mut backpointers = Vec::new();
        for (word, logits) in logits.iter().enumerate() {
            let (may_continue, is_address) = (self.may_continue(text, word), in_address[word]);
            let best = best_end_before(word, &path_scores);
            let step = |tag| match (continues(tag), may_continue) {
                _ if is_address && tag != OUTSIDE => (best, f32::NEG_INFINITY),
                (true, false) => (best, f32::NEG_INFINITY),
                (true, true) => {
                    let previous = argmax(&path_scores, tag - 1..tag + 1);
                    (previous, path_scores[previous] - path_scores[best] + logits[tag])
                }
                (false, _) => (best, logits[tag]),
            };
            let previous: Vec<_>;
            (previous, path_scores) = (0..count).map(step).unzip();
            backpointers.push(previous);
        }
        let mut tag = best_end_before(logits.len(), &path_scores);
        let backwards = backpointers.iter().rev();
        let mut tags: Vec<_> = backwards
            .map(|previous| {
                let earlier = previous[tag];
                std::mem::replace(&mut tag, earlier)
            })
            .collect();
        tags.reverse();
        tags
    }

    /// Whether a mention may run on from the word before this one.
    fn may_continue(&self, text: &str, word: usize) -> bool {
        let Some(before) = word.checked_sub(1) else { return false };
        let word_text = |word: usize| self.spans[word].of(text);
        let follows_company = word_text(before) == "."
            && before.checked_sub(1).is_some_and(|form| LEGAL_FORMS.contains(&word_text(form)))
            && word_text(word).starts_with(char::is_uppercase)
            && !LEGAL_FORMS.contains(&word_text(word));
        !follows_company && !text[self.spans[before].end..self.spans[word].start].contains('\n')
    }

    /// For each word, whether it is part of an e-mail address, a handle or a URL.
    fn in_address(&self, text: &str) -> Vec<bool> {
        let (mut in_address, mut start) = (vec![false; self.spans.len()], 0);
        for run in text.split_inclusive([' ', '\n', '<', '(', ',', ';']) {
            let span = Span::new(start, start + run.len());
            if run.contains('@') || run.contains("://") || run.starts_with("www.") {
                in_address[span.overlapping(&self.spans)].fill(true);
            }
            start = span.end;
        }
        in_address
    }

    pub(super) fn mentions(&self, text: &str, tags: &[usize]) -> Vec<TypedSpan> {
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
            span.end = span.start + without_separators(span.of(text)).len();
        }
        mentions.retain(|mention| mention.span.of(text).contains(char::is_alphanumeric));
        mentions
    }
}

/// Whether `name` ends in a sentence's full stop rather than the dot of "Inc." or "U.S.". The
/// tagger tends to include it after a name that stands alone, as a title does.
fn ends_in_full_stop(name: &str) -> bool {
    let word = name.strip_suffix('.').and_then(|rest| rest.split_whitespace().next_back());
    word.is_some_and(|word| {
        word.chars().count() > 1 && !word.contains('.') && !ABBREVIATIONS.contains(&word)
    })
}

/// Trims the marks that part a name from what follows it, as in "Nora Quist - Sales". A hyphen that
/// touches its word stays, as in "Rh-".
fn without_separators(name: &str) -> &str {
    let name =
        name.trim_end_matches(|last: char| last.is_whitespace() || SEPARATORS.contains(last));
    name.strip_suffix(" -").map_or(name, without_separators)
}

fn continues(tag: usize) -> bool {
    tag != OUTSIDE && tag.is_multiple_of(2)
}

/// The word's casing class: 0 lower case, 1 mixed case, 2 all capitals, 3 with a digit, 4 other.
fn casing(word: &str) -> usize {
    match (word.contains(char::is_lowercase), word.contains(char::is_uppercase)) {
        _ if word.contains(char::is_numeric) => 3,
        (true, false) => 0,
        (true, true) => 1,
        (false, true) => 2,
        (false, false) => 4,
    }
}
