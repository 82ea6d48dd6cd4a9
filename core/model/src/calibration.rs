use serde::{Deserialize, Serialize};

use crate::ncdre::THRESHOLD_CLASS;

/// Turns a relation's logit above the threshold's into the log odds of its score. That changes no
/// fact and no order, and training does not use it.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Calibration {
    pub temperature: f32,
    /// Margins well within this stay near a score of 0.5. At the best threshold fewer than half of
    /// the facts are right, which a temperature alone cannot come near.
    pub knee: f32,
}

impl Default for Calibration {
    fn default() -> Self {
        Self { temperature: 1.0, knee: 0.0 }
    }
}

impl Calibration {
    /// `m |m| / (|m| + knee) / temperature`.
    pub fn log_odds(self, margin: f32) -> f32 {
        let size = margin.abs().max(f32::EPSILON);
        margin * size / ((size + self.knee) * self.temperature)
    }

    /// For each of a pair's classes.
    pub(crate) fn of_pair(self, logits: &[f32]) -> impl Iterator<Item = f32> {
        let threshold = logits[THRESHOLD_CLASS];
        logits.iter().map(move |logit| self.log_odds(logit - threshold))
    }
}
