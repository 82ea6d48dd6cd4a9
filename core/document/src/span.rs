use std::ops::Range;

/// A range of a document's text, in UTF-8 bytes, end exclusive, on character boundaries.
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
    pub fn trimmed(self, text: &str) -> Option<Self> {
        let rest = self.of(text).trim_start();
        let start = self.end - rest.len();
        (!rest.is_empty()).then(|| Self::new(start, start + rest.trim_end().len()))
    }
}

/// The unit of an offset outside this crate.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OffsetUnit {
    /// Unicode code points, as in files and in Python.
    CodePoints,
    /// UTF-16 code units, as in JavaScript.
    Utf16,
    /// UTF-8 bytes, as BioC specifies.
    Bytes,
    /// Code points other than `\r`, for offsets that were made before line ends became CRLF.
    CodePointsWithoutCr,
}

impl OffsetUnit {
    /// The length of `character` in this unit.
    pub fn count(self, character: char) -> usize {
        match self {
            Self::CodePoints => 1,
            Self::Utf16 => character.len_utf16(),
            Self::Bytes => character.len_utf8(),
            Self::CodePointsWithoutCr => usize::from(character != '\r'),
        }
    }
}

/// Converts between the byte offsets of one text and another [`OffsetUnit`].
pub struct Offsets<'a> {
    text: &'a str,
    /// `(bytes, units)` at the start, and after each character that the two count differently.
    anchors: Vec<(usize, usize)>,
}

impl<'a> Offsets<'a> {
    pub fn new(text: &'a str, unit: OffsetUnit) -> Self {
        let (mut anchors, mut units) = (vec![(0, 0)], 0);
        for (byte, character) in text.char_indices() {
            units += unit.count(character);
            if unit.count(character) != character.len_utf8() {
                anchors.push((byte + character.len_utf8(), units));
            }
        }
        Self { text, anchors }
    }

    pub fn to_units(&self, span: Span) -> Range<usize> {
        let units = |byte| {
            let anchor = self.anchors[self.anchors.partition_point(|at| at.0 <= byte) - 1];
            anchor.1 + (byte - anchor.0)
        };
        units(span.start)..units(span.end)
    }

    /// Returns `None` if the range is reversed, leaves the text or splits a character.
    pub fn to_span(&self, range: Range<usize>) -> Option<Span> {
        let byte = |units| {
            let anchor = self.anchors[self.anchors.partition_point(|at| at.1 <= units) - 1];
            anchor.0.checked_add(units - anchor.1)
        };
        let span = Span::new(byte(range.start)?, byte(range.end)?);
        self.text.get(span.start..span.end).map(|_| span)
    }
}
