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
    // The rows are indexed, since zipping them with `sums` would cost a division.
    for (index, sums) in sums.iter().enumerate() {
        let Some(row) = matrix.get_mut(index * width + first..(index + 1) * width) else { break };
        let sums = bytemuck::cast_slice(std::slice::from_ref(sums));
        // A copy of constant length compiles to vector stores rather than a call to `memcpy`.
        match row.get_mut(..sums.len()) {
            Some(whole) => whole.copy_from_slice(sums),
            None => store_part(sums, row),
        }
    }
}

/// If this were inlined, the compiler would merge the two copies into one call to `memcpy`.
#[cold]
#[inline(never)]
fn store_part<T: Pod>(sums: &[T], row: &mut [T]) {
    row.copy_from_slice(&sums[..row.len()]);
}
