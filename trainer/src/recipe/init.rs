//! Other ways to start the layers that are not pretrained, which are drawn from `N(0, 0.02²)`.

use anyhow::Result;
use ncdre_model::weights::Weights;
use serde::{Deserialize, Serialize};

/// The standard deviation with which the model draws a new matrix.
const DRAWN_DEVIATION: f32 = 0.02;

#[derive(Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Init {
    pub classifier: ClassifierInit,
    pub decoder: DecoderInit,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum ClassifierInit {
    #[default]
    Normal,
    /// A variance of `1 / 3n` for `n` inputs, as PyTorch has it. The bilinear of BERT-base has 49,152
    /// inputs, so `Normal` starts its logits with noise that a short run cannot unlearn.
    FanIn,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum DecoderInit {
    #[default]
    Normal,
    /// Each sub-layer's last projection is 0, so that it starts by adding nothing to its input.
    Identity,
}

impl Init {
    pub fn apply(self, weights: &mut Weights) -> Result<()> {
        for (name, tensor) in weights.iter_mut().filter(|(_, tensor)| tensor.rank() == 2) {
            let scale = match *Vec::from_iter(name.split('.')) {
                ["ncdre", "classifier", ..] if self.classifier == ClassifierInit::FanIn => {
                    (3.0 * tensor.shape[1] as f32).sqrt().recip() / DRAWN_DEVIATION
                }
                ["ncdre", "decoder", .., "output" | "down", "weight"]
                    if self.decoder == DecoderInit::Identity =>
                {
                    0.0
                }
                _ => continue,
            };
            tensor.as_mut_slice::<f32>()?.iter_mut().for_each(|value| *value *= scale);
        }
        Ok(())
    }
}
