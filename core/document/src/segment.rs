//! Sentences and words, as spans into the untouched text.

use unicode_segmentation::UnicodeSegmentation;

use crate::{Prose, Span};

/// Longer runs are cut into several words, so that any word fits in a passage.
const MAX_WORD_CHARS: usize = 48;
/// A longer run with no white space is no prose, and is not split into sentences.
const MAX_RUN_BYTES: usize = 256;
/// This much of each end of such a run may still start or end a sentence.
const RUN_END_BYTES: usize = 16;
/// `sentencex` is given at most this many punctuation marks at once, which is some 200 sentences.
const WINDOW_MARKS: usize = 512;
/// The next window starts after this many of them. The rest only show what follows.
const SETTLED_MARKS: usize = 384;
const QUOTES: [char; 2] = ['"', '\''];

/// Splits `text` into sentences. Citation marks and bullets between two belong to neither.
pub(crate) fn sentences(text: &str) -> Vec<Span> {
    let prose = Prose::new(text, &[]);
    let (mut sentences, mut start) = (Vec::<Span>::new(), 0);
    for block in prose.text().split_inclusive('\n') {
        for found in sentences_of_block(block) {
            let clean = Span::new(start + found.start, start + found.end);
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

/// Splits one paragraph, title or list item. `sentencex` ends a sentence at any abbreviation that
/// it does not know. A writer who uses capitals starts no sentence in lower case, so such a break
/// is undone.
fn sentences_of_block(block: &str) -> Vec<Span> {
    let ends = sentence_ends(&mask_long_runs(block));
    let starts = [0].into_iter().chain(ends.iter().copied());
    let mut sentences =
        Vec::from_iter(starts.zip(&ends).map(|(start, &end)| Span::new(start, end)));
    let uses_capitals = !block.starts_with(char::is_lowercase);
    sentences.dedup_by(|next, sentence| {
        let continues =
            uses_capitals && continues_in_lower_case(&block[next.start..], next.of(block));
        if continues {
            sentence.end = next.end;
        }
        continues
    });
    sentences
}

/// Overwrites the middle of each overlong run with letters, byte for byte. `sentencex` takes
/// quadratic time on a run with many full stops or exclamation marks.
fn mask_long_runs(block: &str) -> String {
    let mut masked = String::with_capacity(block.len());
    for run in block.split_inclusive(char::is_whitespace) {
        if run.len() <= MAX_RUN_BYTES {
            masked += run;
            continue;
        }
        let [start, end] =
            [RUN_END_BYTES, run.len() - RUN_END_BYTES].map(|at| run.floor_char_boundary(at));
        masked.extend([&run[..start], &"x".repeat(end - start), &run[end..]]);
    }
    masked
}

/// The byte offsets at which `sentencex` ends a sentence. It compares each quotation mark, bracket
/// and full stop with all the others, so a huge paragraph is read in overlapping windows.
fn sentence_ends(block: &str) -> Vec<usize> {
    let is_mark = |it: char| !it.is_alphanumeric() && !it.is_whitespace() && it != ',';
    let parities = |text: &str| QUOTES.map(|quote| text.matches(quote).count() % 2);
    let (mut ends, mut start, whole) = (Vec::new(), 0, parities(block));
    while start < block.len() {
        let mut marks = block[start..].match_indices(is_mark).map(|(at, _)| start + at);
        let limits = marks.nth(SETTLED_MARKS).zip(marks.nth(WINDOW_MARKS - SETTLED_MARKS - 1));
        let (settled, end) = limits.unwrap_or((block.len(), block.len()));
        let mut window = block[start..end].to_owned();
        // If their number is odd, it distrusts all quotation marks of a kind. No cut may change that.
        for ((quote, own), whole) in QUOTES.into_iter().zip(parities(&window)).zip(whole) {
            window.extend([' ', quote].into_iter().filter(|_| own != whole));
        }
        let found = sentencex::get_sentence_boundaries("en", &window);
        let found = found.iter().map(|sentence| end.min(start + sentence.end_byte));
        // At the start of a sentence no quotation is open, so the next window misses no context.
        let next = found.clone().find(|at| (settled..end).contains(at)).unwrap_or(settled);
        ends.extend(found.take_while(|&at| at <= next));
        start = next;
    }
    ends.dedup();
    ends
}

/// Whether `rest`, which starts with the supposed sentence `next`, goes on in lower case after any
/// bracketed year, as in "(1999) showed", or after abbreviations that stand alone, as in "Sci. at Yale".
fn continues_in_lower_case(rest: &str, next: &str) -> bool {
    let is_year = |word: &str| word.starts_with(['(', '[']) && !word.contains(char::is_alphabetic);
    let is_abbreviation = |word: &str| word.len() <= 6 && word.ends_with('.');
    let is_passed =
        |word: &&str| is_year(word) || (is_abbreviation(next.trim()) && is_abbreviation(word));
    let first = rest.split_whitespace().take(4).find(|word| !is_passed(word));
    first.is_some_and(|word| {
        word.starts_with(char::is_lowercase) && !word.contains(char::is_uppercase)
    })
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
