//! The order in which an epoch takes its examples.

use crate::losses::Example;

/// Batches are sorted by size within this many steps, so that a GPU has little padding and no thread
/// of a CPU waits long for another.
const STEPS_SORTED_TOGETHER: usize = 32;

/// Examples that run together, each with the seed of what is random in its loss.
pub type Batch<'a> = Vec<(&'a Example<'a>, u64)>;

/// Deals the examples into `batches` batches, and those into steps. The result depends on `seed`
/// alone, so a resumed run takes the same steps.
pub fn plan<'a>(
    examples: Vec<&'a Example<'a>>,
    batches: usize,
    batches_per_step: usize,
    seed: u64,
) -> Vec<Vec<Batch<'a>>> {
    let mut random = fastrand::Rng::with_seed(seed);
    let mut draws: Vec<_> = examples.into_iter().map(|it| (it, random.u64(..))).collect();
    random.shuffle(&mut draws);
    let is_packed = batches < draws.len();
    if is_packed {
        draws.sort_by_key(|(example, _)| std::cmp::Reverse(example.tokens()));
    }
    let mut batches = pack(&draws, batches);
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

/// Cuts `draws` into exactly `count` runs, each with about the same number of tokens.
fn pack<'a>(mut draws: &[(&'a Example<'a>, u64)], count: usize) -> Vec<Batch<'a>> {
    let mut tokens_left = tokens(draws);
    let next = |batches_left: usize| {
        let share = tokens_left.div_ceil(batches_left);
        let (mut length, mut size) = (0, 0);
        for (example, _) in &draws[..draws.len() + 1 - batches_left] {
            if length > 0 && size + example.tokens() / 2 >= share {
                break;
            }
            (length, size) = (length + 1, size + example.tokens());
        }
        tokens_left -= size;
        draws.split_off(..length).expect("the run is within the draws").to_vec()
    };
    (1..=count).rev().map(next).collect()
}

fn tokens(batch: &[(&Example, u64)]) -> usize {
    batch.iter().map(|(example, _)| example.tokens()).sum()
}
