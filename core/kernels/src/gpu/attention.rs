//! Attention in one dispatch. Its softmax is computed online, so no scores are stored.

use std::ops::Range;

use burn_cubecl::CubeRuntime;
use burn_cubecl::tensor::CubeTensor;
use cubecl::prelude::*;

use super::launch::{contiguous_arg, dims, empty};

/// A workgroup takes this many queries of one head.
const QUERIES: usize = 32;
/// This many threads share the keys of one query, and merge their results at the end.
const LANES: usize = 4;
const THREADS: usize = QUERIES * LANES;
/// The most keys that a thread scores from one tile.
const MAX_KEYS_PER_THREAD: usize = 4;
/// The most numbers in a tile of keys or of values. Both then fit in WebGPU's 16 KiB.
const MAX_TILE_VALUES: usize = 1920;
/// This is below every score, masked ones included.
const NO_SCORE: f32 = -1e30;

/// A range of a matrix's columns.
pub struct Columns<R: CubeRuntime> {
    pub tensor: CubeTensor<R>,
    pub range: Range<usize>,
}

impl<R: CubeRuntime> Columns<R> {
    pub fn all(tensor: CubeTensor<R>) -> Self {
        Self { range: 0..dims(&tensor)[1], tensor }
    }
}

/// [`Kernels::attend`](crate::Kernels::attend), on queries, keys and values that may lie side by
/// side in one matrix.
pub fn attend<R: CubeRuntime>(
    inputs: [Columns<R>; 3],
    mask: Option<CubeTensor<R>>,
    heads: usize,
) -> CubeTensor<R> {
    let mask_shape: Option<[usize; 4]> = mask.as_ref().map(|mask| mask.meta.shape().dims());
    let (sequences, width) = (mask_shape.map_or(1, |shape| shape[0]), inputs[0].range.len());
    let [query_rows, key_rows, value_rows] = inputs.each_ref().map(|it| dims(&it.tensor)[0]);
    let (queries, keys, head_width) = (query_rows / sequences, key_rows / sequences, width / heads);

    let fits = |it: &Columns<R>| it.range.len() == width && it.range.end <= dims(&it.tensor)[1];
    assert!(inputs.iter().all(fits) && head_width * heads == width, "the heads' widths differ");
    let rows = [queries, keys, keys].map(|length| sequences * length);
    assert_eq!([query_rows, key_rows, value_rows], rows, "the sequences' lengths differ");
    let mask_strides = match mask_shape {
        None => [0; 3],
        Some([_, 1, 1, length]) if length == keys => [keys, 0, 0],
        Some(shape) => {
            assert_eq!(shape, [sequences, heads, queries, keys], "the mask has another shape");
            [heads * queries * keys, queries * keys, keys]
        }
    };

    let edges = inputs.iter().flat_map(|it| [it.range.start, dims(&it.tensor)[1]]);
    let vector_size = if edges.chain([head_width]).all(|it| it.is_multiple_of(4)) { 4 } else { 1 };
    let [query_span, key_span, value_span] = (inputs.each_ref())
        .map(|it| SpanLaunch::new(it.range.start / vector_size, dims(&it.tensor)[1] / vector_size));
    let output = empty([query_rows, width], &inputs[0].tensor);
    let has_mask = mask.is_some();
    let mask = contiguous_arg(mask.unwrap_or_else(|| inputs[0].tensor.clone()));
    let [query, key, value] = inputs.map(|it| contiguous_arg(it.tensor));
    // SAFETY: all shapes were checked above.
    unsafe {
        attention::launch_unchecked(
            &output.client,
            CubeCount::Static(queries.div_ceil(QUERIES) as u32, heads as u32, sequences as u32),
            CubeDim::new_1d(THREADS as u32),
            vector_size,
            query,
            key,
            value,
            mask,
            contiguous_arg(output.clone()),
            query_span,
            key_span,
            value_span,
            MaskStridesLaunch::new(mask_strides[0], mask_strides[1], mask_strides[2]),
            usize::from(has_mask),
            queries,
            keys,
            (head_width as f32).sqrt().recip(),
            head_width / vector_size,
            (MAX_TILE_VALUES / (LANES * head_width)).clamp(1, MAX_KEYS_PER_THREAD),
        );
    }
    output
}

/// The first column of a [`Columns`], and the width of its matrix, both in vectors.
#[derive(CubeLaunch, CubeType)]
struct Span {
    first: usize,
    pitch: usize,
}

#[derive(CubeLaunch, CubeType)]
struct MaskStrides {
    sequence: usize,
    head: usize,
    query: usize,
}

/// Each thread keeps one query and its running context in registers, while tiles of keys and values
/// pass through shared memory. A head is `vectors` vectors wide.
#[cube(launch_unchecked)]
fn attention<N: Size>(
    query: &Array<Vector<f32, N>>,
    key: &Array<Vector<f32, N>>,
    value: &Array<Vector<f32, N>>,
    mask: &Array<f32>,
    output: &mut Array<Vector<f32, N>>,
    query_span: Span,
    key_span: Span,
    value_span: Span,
    mask_strides: MaskStrides,
    has_mask: usize,
    queries: usize,
    keys: usize,
    scale: f32,
    #[comptime] vectors: usize,
    #[comptime] keys_per_thread: usize,
) {
    let (thread, head, sequence) = (UNIT_POS as usize, CUBE_POS_Y as usize, CUBE_POS_Z as usize);
    // Neighbouring threads have the same lane, so they read the same key at the same time.
    let (slot, lane) = (thread % QUERIES, thread / QUERIES);
    let is_inside = CUBE_POS_X as usize * QUERIES + slot < queries;
    let position = usize::min(CUBE_POS_X as usize * QUERIES + slot, queries - 1);
    let (row, left) = (sequence * queries + position, head * vectors);
    let mask_row =
        sequence * mask_strides.sequence + head * mask_strides.head + position * mask_strides.query;

    let tile_keys = comptime!(LANES * keys_per_thread);
    let tile_length = comptime!(tile_keys * vectors);
    let mut key_tile = SharedMemory::<Vector<f32, N>>::new(comptime!(tile_length.max(THREADS)));
    let mut value_tile = SharedMemory::<Vector<f32, N>>::new(tile_length);
    let mut own_query = Array::<Vector<f32, N>>::new(vectors);
    let mut context = Array::<Vector<f32, N>>::new(vectors);
    #[unroll]
    for i in 0..vectors {
        own_query[i] =
            query[row * query_span.pitch + query_span.first + left + i] * Vector::new(scale);
        context[i] = Vector::new(0.0);
    }
    // The highest score so far. `total` and `context` are sums weighted by `exp(score − peak)`.
    let (mut peak, mut total) = (f32::new(NO_SCORE), f32::new(0.0));

    for first in range_stepped(0, keys, tile_keys) {
        for at in range_stepped(thread, tile_length, THREADS) {
            let source = sequence * keys + usize::min(first + at / vectors, keys - 1);
            let column = left + at % vectors;
            key_tile[at] = key[source * key_span.pitch + key_span.first + column];
            value_tile[at] = value[source * value_span.pitch + value_span.first + column];
        }
        sync_cube();
        if is_inside {
            let mut scores = Array::<f32>::new(keys_per_thread);
            let mut tile_peak = f32::new(NO_SCORE);
            #[unroll]
            for j in 0..keys_per_thread {
                let index = j * LANES + lane;
                let mut score = f32::new(0.0);
                #[unroll]
                for i in 0..vectors {
                    score += Vector::dot(own_query[i], key_tile[index * vectors + i]);
                }
                if first + index >= keys {
                    score = NO_SCORE;
                } else if has_mask == 1 {
                    score += mask[mask_row + first + index];
                }
                scores[j] = score;
                tile_peak = f32::max(tile_peak, score);
            }
            let decay = f32::exp(f32::min(peak - tile_peak, 0.0));
            peak = f32::max(peak, tile_peak);
            total *= decay;
            #[unroll]
            for i in 0..vectors {
                context[i] *= Vector::new(decay);
            }
            #[unroll]
            for j in 0..keys_per_thread {
                let weight = f32::exp(scores[j] - peak);
                total += weight;
                #[unroll]
                for i in 0..vectors {
                    context[i] +=
                        Vector::new(weight) * value_tile[(j * LANES + lane) * vectors + i];
                }
            }
        }
        sync_cube();
    }

    // The lanes of a query agree on one peak and one total, and then add up their contexts.
    let mut shared = SharedMemory::<f32>::new(THREADS);
    shared[thread] = peak;
    sync_cube();
    let mut common_peak = f32::new(NO_SCORE);
    #[unroll]
    for other in 0..LANES {
        common_peak = f32::max(common_peak, shared[other * QUERIES + slot]);
    }
    let decay = f32::exp(peak - common_peak);
    sync_cube();
    shared[thread] = total * decay;
    sync_cube();
    let mut common_total = f32::new(0.0);
    #[unroll]
    for other in 0..LANES {
        common_total += shared[other * QUERIES + slot];
    }
    #[unroll]
    for i in 0..vectors {
        key_tile[thread] = context[i] * Vector::new(decay / common_total);
        sync_cube();
        if is_inside && lane == 0 {
            let mut sum = key_tile[slot];
            #[unroll]
            for other in 1..LANES {
                sum += key_tile[other * QUERIES + slot];
            }
            output[row * CUBE_COUNT_Y as usize * vectors + left + i] = sum;
        }
        sync_cube();
    }
}
