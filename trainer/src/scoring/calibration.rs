//! How well the scores of reported facts match how often they are right.

use std::collections::HashSet;

use ncdre_document::{Document, Fact};

/// The number of equally wide bins between the threshold of 0.5 and 1.
const BINS: usize = 10;

/// A fact's score, and whether the fact is right.
pub type Verdict = (f64, bool);

/// The facts whose scores are in one range.
#[derive(Clone, Copy, Default)]
pub struct Bin {
    pub facts: usize,
    pub mean_score: f64,
    pub precision: f64,
}

/// A verdict for each predicted fact that has a score. Ignored pairs are left out.
pub fn verdicts(predicted: &[Fact], gold: &Document) -> Vec<Verdict> {
    let key = |fact: &Fact| (fact.head, fact.tail, fact.relation.id.clone());
    let right: HashSet<_> = gold.facts.iter().map(key).collect();
    let counted = predicted.iter().filter(|it| !gold.ignored_pairs.contains(&[it.head, it.tail]));
    counted.filter_map(|fact| Some((fact.score?.into(), right.contains(&key(fact))))).collect()
}

/// Bins the verdicts by score, and returns the bins that are not empty, in ascending order.
pub fn bins(verdicts: &[Verdict]) -> Vec<Bin> {
    let mut bins = [Bin::default(); BINS];
    for &(score, is_right) in verdicts {
        let bin = &mut bins[(((score - 0.5) * 2.0 * BINS as f64) as usize).min(BINS - 1)];
        bin.facts += 1;
        bin.mean_score += (score - bin.mean_score) / bin.facts as f64;
        bin.precision += (f64::from(is_right) - bin.precision) / bin.facts as f64;
    }
    bins.into_iter().filter(|bin| bin.facts > 0).collect()
}

/// The expected calibration error: the gap between score and precision, averaged over the facts.
pub fn error(bins: &[Bin]) -> Option<f64> {
    let gaps = bins.iter().map(|bin| bin.facts as f64 * (bin.mean_score - bin.precision).abs());
    let facts: usize = bins.iter().map(|bin| bin.facts).sum();
    (facts > 0).then(|| gaps.sum::<f64>() / facts as f64)
}
