//! The paired bootstrap: how far a difference in F1 depends on which documents were drawn.

use super::{Counts, Scores};

const RESAMPLES: usize = 2000;

/// A difference in F1, in points.
pub struct Difference {
    pub value: f64,
    /// The ends of its 95% interval.
    pub interval: [f64; 2],
}

/// The mean F1 of `runs` minus that of `baseline`, over all facts and over those across sentences.
/// Every run was scored on the same documents.
pub fn differences(runs: &[Scores], baseline: &[Scores]) -> [Difference; 2] {
    let documents = baseline[0].by_document.len();
    [0, 1].map(|kind| {
        let on = |sample: &[usize]| mean_f1(runs, kind, sample) - mean_f1(baseline, kind, sample);
        let mut random = fastrand::Rng::with_seed(0);
        let resample = |_| on(&Vec::from_iter((0..documents).map(|_| random.usize(..documents))));
        let mut values = Vec::from_iter((0..RESAMPLES).map(resample));
        values.sort_by(f64::total_cmp);
        let tail = RESAMPLES / 40;
        let interval = [values[tail], values[RESAMPLES - 1 - tail]];
        Difference { value: on(&Vec::from_iter(0..documents)), interval }
    })
}

fn mean_f1(runs: &[Scores], kind: usize, sample: &[usize]) -> f64 {
    let f1 = |run: &Scores| {
        let mut sum = Counts::default();
        sample.iter().for_each(|&document| sum += run.by_document[document][kind]);
        100.0 * sum.ratios()[2]
    };
    runs.iter().map(f1).sum::<f64>() / runs.len() as f64
}
