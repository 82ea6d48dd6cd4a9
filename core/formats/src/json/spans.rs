//! Spans as our JSON has them.

use ncdre_document::{OffsetUnit, Offsets};

/// One text and its offsets. Reading and writing each add their own methods.
pub struct Spans<'a> {
    pub text: &'a str,
    pub offsets: Offsets<'a>,
}

impl<'a> Spans<'a> {
    pub fn new(text: &'a str, unit: OffsetUnit) -> Self {
        Self { text, offsets: Offsets::new(text, unit) }
    }
}
