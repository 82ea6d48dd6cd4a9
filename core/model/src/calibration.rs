use serde::{Deserialize, Serialize};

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

    /// The score for a margin. It is in 0..1, with 0.5 at the pair's own threshold.
    pub fn score(self, margin: f32) -> f32 {
        1.0 / (1.0 + (-self.log_odds(margin)).exp())
    }
}
