//! Stores a matrix kernel's accumulators in its output.

use bytemuck::Pod;

/// Writes each of `sums` to a row of `matrix` from column `first` on, clipped to the matrix.
#[inline(always)]
pub fn store<S: Pod, T: Pod, const ROWS: usize>(
    sums: [S; ROWS],
    matrix: &mut [T],
    width: usize,
    first: usize,
) {
    for (row, sums) in matrix.chunks_mut(width).zip(sums) {
        let (row, sums) = (&mut row[first..], bytemuck::cast_slice(std::slice::from_ref(&sums)));
        // A copy of constant length compiles to vector stores rather than a call to `memcpy`.
        match row.get_mut(..sums.len()) {
            Some(whole) => whole.copy_from_slice(sums),
            None => row.copy_from_slice(&sums[..row.len()]),
        }
    }
}
