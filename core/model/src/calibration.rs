use serde::{Deserialize, Serialize};

/// Maps a margin, which is a relation's logit minus the threshold's, to the log odds of its score.
/// The map keeps sign and order, so it changes no prediction. Training does not use it.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Calibration {
    pub temperature: f32,
    /// Positive margins well below this get a score near 0.5. Fewer than half of the facts just
    /// above the best threshold are right, which temperature scaling alone cannot fit.
    pub knee: f32,
}

impl Default for Calibration {
    fn default() -> Self {
        Self { temperature: 1.0, knee: 0.0 }
    }
}

impl Calibration {
    /// `m² / (m + knee) / temperature` for a margin `m > 0`, and otherwise `m / temperature`. A
    /// fact below the threshold is even less likely to be right, so that side has no knee.
    pub fn log_odds(self, margin: f32) -> f32 {
        let damping = if margin > 0.0 { margin / (margin + self.knee) } else { 1.0 };
        margin * damping / self.temperature
    }

    /// The score for a margin. It is in 0..1, with 0.5 at the pair's own threshold.
    pub fn score(self, margin: f32) -> f32 {
        sigmoid(self.log_odds(margin))
    }
}

/// The probability that has these log odds.
pub fn sigmoid(log_odds: f32) -> f32 {
    1.0 / (1.0 + (-log_odds).exp())
}
