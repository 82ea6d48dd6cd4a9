//! The order in which an epoch takes its examples.

use crate::losses::Example;

/// Batches are sorted by length within pools of this many steps, so that a GPU pads little and no
/// CPU thread waits long for another.
const STEPS_SORTED_TOGETHER: usize = 32;

/// Examples that run together, each with the seed for its negative sampling and dropout.
pub type Batch<'a> = Vec<(&'a Example<'a>, u64)>;

/// Splits the examples into `batches` batches, and groups the batches into steps. All randomness
/// comes from `seed`, so a resumed run takes the same steps.
pub fn plan<'a>(
    examples: Vec<&'a Example<'a>>,
    batches: usize,
    batches_per_step: usize,
    seed: u64,
) -> Vec<Vec<Batch<'a>>> {
    let mut random = fastrand::Rng::with_seed(seed);
    let mut examples: Vec<_> = examples.into_iter().map(|it| (it, random.u64(..))).collect();
    random.shuffle(&mut examples);
    let is_packed = batches < examples.len();
    if is_packed {
        examples.sort_by_key(|(example, _)| std::cmp::Reverse(example.tokens()));
    }
    let mut batches = pack(&examples, batches);
    if is_packed {
        random.shuffle(&mut batches);
    }
    for pool in batches.chunks_mut(STEPS_SORTED_TOGETHER * batches_per_step) {
        pool.sort_by_key(|batch| tokens(batch));
    }
    let mut steps: Vec<_> = batches.chunks(batches_per_step).map(<[_]>::to_vec).collect();
    random.shuffle(&mut steps);
    steps
}

/// Cuts `examples` into exactly `count` consecutive batches with about equal numbers of tokens.
fn pack<'a>(mut examples: &[(&'a Example<'a>, u64)], count: usize) -> Vec<Batch<'a>> {
    let mut tokens_left = tokens(examples);
    let next = |batches_left: usize| {
        let target_size = tokens_left.div_ceil(batches_left);
        let (mut length, mut size) = (0, 0);
        for (example, _) in &examples[..examples.len() + 1 - batches_left] {
            if length > 0 && size + example.tokens() / 2 >= target_size {
                break;
            }
            (length, size) = (length + 1, size + example.tokens());
        }
        tokens_left -= size;
        examples.split_off(..length).expect("the batch is within the examples").to_vec()
    };
    (1..=count).rev().map(next).collect()
}

fn tokens(batch: &[(&Example, u64)]) -> usize {
    batch.iter().map(|(example, _)| example.tokens()).sum()
}
