//! Sentences and words, as spans into the untouched text.

use unicode_segmentation::UnicodeSegmentation;

use crate::{Prose, Span};

/// Longer runs are cut into several words, so that any word fits in a passage.
const MAX_WORD_CHARS: usize = 48;

/// Citation marks and bullets between two sentences belong to neither.
pub(crate) fn sentences(text: &str) -> Vec<Span> {
    let prose = Prose::new(text, &[]);
    let (mut sentences, mut start) = (Vec::<Span>::new(), 0);
    for block in prose.text().split_inclusive('\n') {
        for found in sentencex::get_sentence_boundaries("en", block) {
            let clean = Span::new(start + found.start_byte, start + found.end_byte);
            let Some(clean) = clean.trimmed(prose.text()) else { continue };
            let sentence = prose.original(clean);
            let from = sentences.last().map_or(0, |last| last.end).max(sentence.start);
            sentences.extend(Span::new(from, sentence.end.max(from)).trimmed(text));
        }
        start += block.len();
    }
    if sentences.is_empty() {
        sentences.extend(Span::new(0, text.len()).trimmed(text));
    }
    sentences
}

/// Unicode words, with `'s` parted from its word as in DocRED, and a cut at each of the ascending
/// byte offsets in `edges`.
pub(crate) fn words(text: &str, edges: &[usize]) -> Vec<Span> {
    let mut words = Vec::new();
    for (start, word) in text.split_word_bound_indices() {
        let possessive = ["'s", "’s"].iter().find_map(|end| word.strip_suffix(end)).map(str::len);
        let mut from = start;
        for (count, (offset, _)) in word.char_indices().enumerate().skip(1) {
            let at = start + offset;
            if possessive == Some(offset)
                || count % MAX_WORD_CHARS == 0
                || edges.binary_search(&at).is_ok()
            {
                words.extend(Span::new(from, at).trimmed(text));
                from = at;
            }
        }
        words.extend(Span::new(from, start + word.len()).trimmed(text));
    }
    words
}
