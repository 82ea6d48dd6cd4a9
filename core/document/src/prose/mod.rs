//! Text normalisation: rewrites raw text as the running prose that the model was trained on.

mod layout;
mod markup;
mod noise;
mod pattern;

use crate::Span;
use layout::Layout;

/// A clean copy of a text, with the alignment that maps spans between the two.
///
/// The copy has single spaces, straight quotes and composed accents, and no citation marks,
/// bullets, Markdown, HTML, emoji or invisible characters. Each paragraph, title or list item is
/// one line that ends in punctuation.
///
/// ```
/// use ncdre_document::{Document, Prose, Span};
///
/// let document = Document::new("", "Life\n\nShe was born[1] in\r\nOslo.")?;
/// let prose = Prose::of(&document);
/// assert_eq!(prose.text(), "Life.\nShe was born in Oslo.");
/// assert_eq!(prose.original(Span::new(14, 21)).of(&document.text), "born[1] in");
/// # Ok::<(), ncdre_document::TextTooLong>(())
/// ```
#[derive(Default)]
pub struct Prose {
    text: String,
    /// Each replacement, in order: its span in the original, and then in `text`.
    edits: Vec<[Span; 2]>,
}

const ORIGINAL: usize = 0;
const CLEAN: usize = 1;

impl Prose {
    /// Cleans `original`, but keeps any run of noise that holds one of the sorted `mentions`.
    pub(crate) fn new(original: &str, mentions: &[Span]) -> Self {
        let holds_mention = |gap: Span| {
            let later = &mentions[mentions.partition_point(|span| span.start < gap.start)..];
            later.iter().take_while(|span| span.start < gap.end).any(|span| span.end <= gap.end)
        };
        let (given, original) = (original, &*markup::hide_markup(original));
        let (mut prose, mut layout) = (Self::default(), Layout::new(original));
        let mut at = 0;
        while at < original.len() {
            let mut gap = Span::new(at, noise::gap_end(original, at));
            let starts_block = layout.starts_block(&mut gap);
            if holds_mention(gap) {
                prose.text += gap.of(given);
            } else if prose.text.is_empty() || gap.end == original.len() {
                prose.replace(original, gap, "");
            } else if starts_block {
                prose.end_block(gap.start);
                prose.replace(original, gap, "\n");
            } else {
                prose.replace(original, gap, noise::gap_replacement(original, gap));
            }
            at = noise::next_gap(original, gap.end);
            prose.push_normalised(original, Span::new(gap.end, at), holds_mention);
        }
        let end = prose.original(Span::new(0, prose.text.len())).end;
        prose.edits.retain(|edit| edit[ORIGINAL].start < end);
        prose.end_block(end);
        prose
    }

    /// The clean text.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// Where a span of the clean text came from. That is empty for a full stop that was added.
    pub fn original(&self, span: Span) -> Span {
        self.map_span(span, CLEAN, ORIGINAL)
    }

    /// Where a span of the original is in the clean text.
    pub(crate) fn clean(&self, span: Span) -> Span {
        let Span { start, end } = self.map_span(span, ORIGINAL, CLEAN);
        Span::new(start.min(self.text.len()), end.min(self.text.len()))
    }

    /// Maps a span between the two texts. An end that lies within an edit moves outwards.
    fn map_span(&self, span: Span, from: usize, to: usize) -> Span {
        let after = |edits: usize, offset: usize| match self.edits[..edits].last() {
            Some(edit) => edit[to].end + offset.saturating_sub(edit[from].end),
            None => offset,
        };
        let passed = self.edits.partition_point(|edit| edit[from].end <= span.start);
        let start = match self.edits.get(passed) {
            Some(edit) if edit[from].start < span.start => edit[to].start,
            _ => after(passed, span.start),
        };
        let begun = self.edits.partition_point(|edit| edit[from].start < span.end);
        Span::new(start, after(begun, span.end).max(start))
    }

    /// Adds a run of letters in their plain forms. Nothing that `is_needed` is left blank.
    fn push_normalised(&mut self, original: &str, span: Span, is_needed: impl Fn(Span) -> bool) {
        let hyphen = noise::splits_word(original, span)
            .then(|| (Span::new(span.end - 1, span.end), String::new()));
        let mut at = span.start;
        for (source, plain) in noise::normalisations(original, span).chain(hyphen) {
            if !(plain.trim().is_empty() && is_needed(source)) {
                self.text += &original[at..source.start];
                self.replace(original, source, &plain);
                at = source.end;
            }
        }
        self.text += &original[at..span.end];
    }

    fn end_block(&mut self, at: usize) {
        if !self.text.is_empty() && !layout::ends_in_punctuation(&self.text) {
            let start = self.text.len();
            self.text.push('.');
            self.edits.push([Span::new(at, at), Span::new(start, start + 1)]);
        }
    }

    fn replace(&mut self, original: &str, span: Span, with: &str) {
        let start = self.text.len();
        self.text += with;
        if span.of(original) != with {
            self.edits.push([span, Span::new(start, self.text.len())]);
        }
    }
}
