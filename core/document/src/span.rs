use std::ops::Range;

/// A stretch of a document's text, in UTF-8 bytes, end exclusive, on character boundaries.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Span {
    pub start: usize,
    pub end: usize,
}

impl Span {
    pub fn new(start: usize, end: usize) -> Self {
        Self { start, end }
    }

    /// The part of `text` that this span covers.
    pub fn of(self, text: &str) -> &str {
        &text[self.start..self.end]
    }

    /// The indices of the spans that overlap this one, among ordered, disjoint `spans`.
    pub fn overlapping(self, spans: &[Span]) -> Range<usize> {
        let first = spans.partition_point(|span| span.end <= self.start);
        first..spans.partition_point(|span| span.start < self.end).max(first)
    }

    /// This span without the white space at its ends, or `None` if nothing else is in it.
    pub(crate) fn trimmed(self, text: &str) -> Option<Self> {
        let rest = self.of(text).trim_start();
        let start = self.end - rest.len();
        (!rest.is_empty()).then(|| Self::new(start, start + rest.trim_end().len()))
    }
}

/// What an offset counts outside this crate.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OffsetUnit {
    /// Unicode code points, as in files and in Python.
    CodePoints,
    /// UTF-16 code units, as in JavaScript.
    Utf16,
}

/// Converts between the byte offsets of one text and another [`OffsetUnit`].
pub struct Offsets {
    /// `(bytes, units)` at every character boundary, the end of the text included.
    boundaries: Vec<(usize, usize)>,
}

impl Offsets {
    pub fn new(text: &str, unit: OffsetUnit) -> Self {
        let mut boundaries = vec![(0, 0)];
        let mut units = 0;
        for (byte, character) in text.char_indices() {
            units += match unit {
                OffsetUnit::CodePoints => 1,
                OffsetUnit::Utf16 => character.len_utf16(),
            };
            boundaries.push((byte + character.len_utf8(), units));
        }
        Self { boundaries }
    }

    pub fn to_units(&self, span: Span) -> Range<usize> {
        let units = |byte| self.boundaries[self.boundaries.partition_point(|at| at.0 < byte)].1;
        units(span.start)..units(span.end)
    }

    /// `None` if the range is reversed, leaves the text or splits a character.
    pub fn to_span(&self, range: Range<usize>) -> Option<Span> {
        let byte = |units| {
            let index = self.boundaries.binary_search_by_key(&units, |at| at.1).ok()?;
            Some(self.boundaries[index].0)
        };
        let span = Span::new(byte(range.start)?, byte(range.end)?);
        (span.start <= span.end).then_some(span)
    }
}
