use serde::{Deserialize, Serialize};

use crate::ncdre::THRESHOLD_CLASS;

/// Turns a relation's logit above the threshold's into the log odds of its score. That changes no
/// fact and no order, and training does not use it.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Calibration {
    pub temperature: f32,
    /// Margins from 0 to well within this stay near a score of 0.5. At the best threshold fewer than
    /// half of the facts are right, which a temperature alone cannot come near.
    pub knee: f32,
}

impl Default for Calibration {
    fn default() -> Self {
        Self { temperature: 1.0, knee: 0.0 }
    }
}

impl Calibration {
    /// `m² / (m + knee) / temperature` above the threshold. Below it a fact is even less likely to
    /// be right, so there is no knee.
    pub fn log_odds(self, margin: f32) -> f32 {
        let bend = if margin > 0.0 { margin / (margin + self.knee) } else { 1.0 };
        margin * bend / self.temperature
    }

    /// A relation's score from one pair's logits: in 0..1, with 0.5 at the pair's own threshold.
    pub(crate) fn score(self, logits: &[f32], relation: usize) -> f32 {
        1.0 / (1.0 + (-self.log_odds(logits[relation + 1] - logits[THRESHOLD_CLASS])).exp())
    }

    /// The highest of a pair's scores.
    pub(crate) fn best_score(self, logits: &[f32]) -> f32 {
        let best = logits[1..].iter().copied().fold(f32::MIN, f32::max);
        self.score(&[logits[THRESHOLD_CLASS], best], 0)
    }
}
