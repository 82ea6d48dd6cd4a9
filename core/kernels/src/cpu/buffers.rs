//! Buffers that a thread uses again, which saves clearing a new one for each matrix.

use std::cell::RefCell;

/// Attention has this many intermediate matrices.
const MAX_SPARE: usize = 4;

thread_local!(static SPARE: RefCell<Vec<Vec<f32>>> = const { RefCell::new(Vec::new()) });

/// A buffer of `length` arbitrary values.
pub fn take(length: usize) -> Vec<f32> {
    let spare = SPARE.with_borrow_mut(Vec::pop).filter(|it| it.len() >= length);
    let mut buffer = spare.unwrap_or_else(|| vec![0.0; length]);
    buffer.truncate(length);
    buffer
}

/// Keeps `buffer` for this thread's next [`take`].
pub fn give_back(buffer: Vec<f32>) {
    SPARE.with_borrow_mut(|spare| spare.extend((spare.len() < MAX_SPARE).then_some(buffer)));
}
