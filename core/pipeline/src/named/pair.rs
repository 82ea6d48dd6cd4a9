//! The features by which a pair is matched to a named relation.

pub(super) struct Pair {
    /// The vector from the head for named relations, with length 1.
    pub vector: Vec<f32>,
    /// The mean of the clue words' unit embeddings, weighted by attention.
    pub words: Vec<f32>,
    /// The model's own logits for the pair, and for the reversed pair. A name has none.
    pub logits: [Vec<f32>; 2],
}

impl Pair {
    /// `embeddings` has a unit row for each of `weights`.
    pub fn new(
        vector: Vec<f32>,
        embeddings: &[Vec<f32>],
        weights: &[f32],
        logits: [Vec<f32>; 2],
    ) -> Self {
        let mut words = vec![0.0; embeddings.first().map_or(0, Vec::len)];
        let total = weights.iter().sum::<f32>().max(f32::MIN_POSITIVE);
        for (embedding, weight) in embeddings.iter().zip(weights) {
            add_scaled(&mut words, embedding, weight / total);
        }
        Self { vector: normalised(&vector).collect(), words, logits }
    }
}

/// The vector scaled to length 1.
pub(crate) fn normalised(vector: &[f32]) -> impl Iterator<Item = f32> {
    let scale = dot(vector, vector).sqrt().max(f32::MIN_POSITIVE).recip();
    vector.iter().map(move |value| value * scale)
}

/// The dot product of two vectors of equal length, or 0 if either is empty.
pub(crate) fn dot(a: &[f32], b: &[f32]) -> f32 {
    // Separate sums let the compiler use vector instructions.
    let ((a_chunks, a_rest), (b_chunks, b_rest)) = (a.as_chunks::<8>(), b.as_chunks::<8>());
    let mut sums = [0.0; 8];
    for (a, b) in a_chunks.iter().zip(b_chunks) {
        sums = std::array::from_fn(|lane| sums[lane] + a[lane] * b[lane]);
    }
    sums.into_iter().chain(a_rest.iter().zip(b_rest).map(|(a, b)| a * b)).sum()
}

pub(super) fn add_scaled(sum: &mut [f32], values: &[f32], scale: f32) {
    sum.iter_mut().zip(values).for_each(|(sum, value)| *sum += scale * value);
}
