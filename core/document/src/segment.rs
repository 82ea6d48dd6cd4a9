//! Sentences and words, as spans into the untouched text.

use unicode_segmentation::UnicodeSegmentation;

use crate::Span;

/// Longer runs are cut into several words, so that any word fits in a passage.
const MAX_WORD_CHARS: usize = 48;

pub(crate) fn sentences(text: &str) -> Vec<Span> {
    sentencex::get_sentence_boundaries("en", text)
        .iter()
        .filter_map(|sentence| Span::new(sentence.start_byte, sentence.end_byte).trimmed(text))
        .collect()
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
