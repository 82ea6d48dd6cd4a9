//! Scores against labelled documents. `docs/scoring.md` defines each.

pub mod bootstrap;
pub mod calibration;
mod clues;
pub mod comparison;
mod facts;
mod known;
mod raw_text;
pub mod result_file;
mod scope;
pub(crate) mod shown;

use std::collections::{BTreeMap, HashSet};
use std::fmt;
use std::hash::Hash;
use std::ops::AddAssign;

use serde_json::{Map, Value, json};

use crate::faithfulness::ScoreDrops;
pub use clues::ClueRanking;
pub(crate) use clues::nearest_words;
pub use known::KnownFacts;
pub(crate) use scope::Scope;

#[derive(Default)]
pub struct Scores {
    rows: Vec<(Row, Counts)>,
    pub by_relation: BTreeMap<String, Counts>,
    /// With entities given, each document's facts, and those of them that are across sentences.
    by_document: Vec<[Counts; 2]>,
    /// The mentions of each entity type, if the model was given only the text.
    by_type: BTreeMap<String, Counts>,
    /// One ranking for each gold fact that has clue words.
    pub clues: Vec<ClueRanking>,
    pub calibration: Vec<calibration::Bin>,
    pub(crate) score_drops: Vec<ScoreDrops>,
}

/// A row's name, and the prefix of its JSON keys.
type Row = (&'static str, &'static str);

/// The counts behind micro-averaged precision and recall.
#[derive(Clone, Copy, Default)]
pub struct Counts {
    pub(crate) predicted: usize,
    pub(crate) gold: usize,
    /// `right` is the numerator of precision, and `found` that of recall. They can differ for Ign
    /// F1, Infer-F1 and facts as shown.
    pub(crate) right: usize,
    pub(crate) found: usize,
}

impl AddAssign for Counts {
    fn add_assign(&mut self, other: Self) {
        self.predicted += other.predicted;
        self.gold += other.gold;
        self.right += other.right;
        self.found += other.found;
    }
}

impl Counts {
    fn add<T: Eq + Hash>(&mut self, predicted: &HashSet<T>, gold: &HashSet<T>) {
        let shared = predicted.intersection(gold).count();
        *self +=
            Self { predicted: predicted.len(), gold: gold.len(), right: shared, found: shared };
    }

    /// Precision, recall and F1.
    fn ratios(self) -> [f64; 3] {
        let ratio = |part: usize, whole: usize| part as f64 / whole.max(1) as f64;
        let (precision, recall) = (ratio(self.right, self.predicted), ratio(self.found, self.gold));
        [precision, recall, 2.0 * precision * recall / (precision + recall).max(f64::MIN_POSITIVE)]
    }

    fn to_json(self, prefix: &str) -> impl Iterator<Item = (String, Value)> {
        ["p", "r", "f1"]
            .into_iter()
            .zip(self.ratios())
            .map(move |(key, ratio)| (format!("{prefix}{key}"), json!(ratio)))
    }
}

impl Scores {
    /// Precision, recall and F1 of the row with this prefix, if there is one.
    pub fn ratios(&self, prefix: &str) -> Option<[f64; 3]> {
        self.counts(prefix).map(Counts::ratios)
    }

    fn counts(&self, prefix: &str) -> Option<Counts> {
        self.rows.iter().find(|(row, _)| row.1 == prefix).map(|(_, counts)| *counts)
    }

    pub fn to_json(&self) -> Value {
        let mut entries: Map<_, _> =
            self.rows.iter().flat_map(|((_, prefix), counts)| counts.to_json(prefix)).collect();
        if let Some([heatmap, nearest]) = self.clue_map() {
            entries.extend([
                ("clue_map".to_owned(), json!(heatmap)),
                ("nearest_words_map".to_owned(), json!(nearest)),
            ]);
        }
        entries
            .extend(calibration::error(&self.calibration).map(|it| ("ece".to_owned(), json!(it))));
        let drops = ["clue_fall", "random_fall", "nearest_fall"]
            .into_iter()
            .zip(self.mean_score_drops().into_iter().flatten());
        entries.extend(drops.map(|(key, mean)| (key.to_owned(), json!(mean))));
        if !self.by_relation.is_empty() {
            let relations = self.by_relation.iter().map(|(id, counts)| {
                let predicted = ("predicted".to_owned(), json!(counts.predicted));
                (id.clone(), Value::from_iter(counts.to_json("").chain([predicted])))
            });
            entries.insert("by_relation".to_owned(), relations.collect());
        }
        entries.into()
    }

    fn mean_score_drops(&self) -> Option<ScoreDrops> {
        let mean = |at: usize| {
            self.score_drops.iter().map(|it| it[at]).sum::<f64>() / self.score_drops.len() as f64
        };
        (!self.score_drops.is_empty()).then(|| std::array::from_fn(mean))
    }

    /// The mean average precision of the heatmap, and of the nearest-words baseline.
    fn clue_map(&self) -> Option<[f64; 2]> {
        let mean = |of: fn(&ClueRanking) -> f64| {
            self.clues.iter().map(of).sum::<f64>() / self.clues.len() as f64
        };
        (!self.clues.is_empty()).then(|| [mean(|it| it.heatmap), mean(|it| it.nearest)])
    }
}

impl fmt::Display for Scores {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{:20} precision  recall     F1 predicted    gold", "")?;
        let relations = self.by_relation.iter().map(|(id, counts)| (id.as_str(), counts));
        for (name, counts) in
            self.rows.iter().map(|((name, _), counts)| (*name, counts)).chain(relations)
        {
            let [p, r, f1] = counts.ratios().map(|ratio| 100.0 * ratio);
            let name = name.escape_debug().to_string();
            write!(
                out,
                "\n{name:20} {p:9.2} {r:7.2} {f1:6.2} {:9} {:7}",
                counts.predicted, counts.gold
            )?;
        }
        if let Some([heatmap, nearest]) = self.clue_map() {
            write!(
                out,
                "\nclue MAP {heatmap:.3} on {} facts; the nearest words have {nearest:.3}",
                self.clues.len()
            )?;
        }
        if let Some(error) = calibration::error(&self.calibration) {
            write!(out, "\nexpected calibration error {error:.3}")?;
        }
        if let Some([clues, random, nearest]) = self.mean_score_drops() {
            write!(
                out,
                "\non {} facts, masking five words lowers the score by {clues:.4} for the clues, \
                 {random:.4} for random ones and {nearest:.4} for the nearest",
                self.score_drops.len()
            )?;
        }
        Ok(())
    }
}
