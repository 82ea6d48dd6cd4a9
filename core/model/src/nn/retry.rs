//! Tries a batch again in smaller parts, which need less of a device's memory.

use crate::error::{Error, Result};

/// Runs `batch`, and joins the results. While the device fails, it halves the size of the parts. The
/// failure of a single item is returned.
pub async fn retry_smaller<T, R>(
    mut batch: &[T],
    mut run: impl AsyncFnMut(&[T]) -> Result<Vec<R>>,
) -> Result<Vec<R>> {
    let (mut results, mut size) = (Vec::new(), batch.len());
    while !batch.is_empty() {
        let (part, rest) = batch.split_at(size.min(batch.len()));
        match run(part).await {
            Err(Error::Device(_)) if part.len() > 1 => size = part.len().div_ceil(2),
            result => {
                results.extend(result?);
                batch = rest;
            }
        }
    }
    Ok(results)
}
