//! A stage's state, as one safetensors file: the f32 weights, and Adam's moments by name.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use burn::tensor::TensorData;
use ncdre_model::weights::{Weights, f32_values};
use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensors};
use serde::{Deserialize, Serialize};

use crate::files;

const FORMAT_VERSION: u32 = 1;
/// The checksums are of cleaned text, so this must rise when the rules for cleaning change.
pub const CLEANING_VERSION: u32 = 1;
const STAMP_KEY: &str = "ncdre-checkpoint";
/// The prefixes of the tensor names for the weights and for Adam's first and second moments.
const GROUPS: [&str; 3] = ["weights/", "mean/", "square/"];

pub struct Checkpoint {
    /// How many of the stage's steps are done.
    pub step: usize,
    pub origin: Origin,
    pub weights: Weights,
    /// Adam's first and second moments, which are empty before the first step.
    pub moments: [Weights; 2],
}

/// What a run must have in common with a checkpoint to resume from it.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Origin {
    /// The model, the seed and the stages up to this one.
    pub recipe: serde_json::Value,
    /// A checksum of the training data of each stage up to this one.
    pub data_crc32: Vec<u32>,
    /// The [`CLEANING_VERSION`] that those checksums were taken under.
    #[serde(default)]
    pub cleaning: u32,
}

impl Origin {
    pub fn is_from_first_release(&self) -> bool {
        self.cleaning == 0
    }
}

#[derive(Serialize, Deserialize)]
struct Stamp {
    format: u32,
    step: usize,
    origin: Origin,
    /// Of the tensors. The first release wrote none.
    crc32: Option<u32>,
}

impl Checkpoint {
    pub fn read(path: &Path) -> Result<Self> {
        Self::from_bytes(&files::read(path)?)
            .with_context(|| format!("cannot resume from {}", path.display()))
    }

    pub fn write(&self, path: &Path) -> Result<()> {
        let mut views = Vec::new();
        for (group, tensors) in GROUPS.iter().zip([&self.weights].into_iter().chain(&self.moments))
        {
            for (name, data) in tensors {
                let view = TensorView::new(Dtype::F32, data.shape.to_vec(), data.as_bytes())?;
                views.push((format!("{group}{name}"), view));
            }
        }
        let (origin, crc32) = (self.origin.clone(), Some(checksum(views.clone())));
        let stamp = Stamp { format: FORMAT_VERSION, step: self.step, origin, crc32 };
        let metadata = HashMap::from([(STAMP_KEY.to_owned(), serde_json::to_string(&stamp)?)]);
        files::write_atomically(path, &safetensors::serialize(views, Some(metadata))?)
    }

    fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let (_, metadata) = SafeTensors::read_metadata(bytes)?;
        let stamp = metadata.metadata().as_ref().and_then(|entries| entries.get(STAMP_KEY));
        let stamp: Stamp = serde_json::from_str(stamp.context("it is not a checkpoint")?)?;
        ensure!(stamp.format <= FORMAT_VERSION, "a later version of ncdre-train wrote it");
        let tensors = SafeTensors::deserialize(bytes)?;
        ensure!(
            stamp.crc32.is_none_or(|crc32| crc32 == checksum(tensors.tensors())),
            "it is damaged: delete it to start the stage again"
        );
        let [weights, mean, square] = GROUPS.map(|group| {
            let members = tensors.iter().filter_map(|(name, view)| {
                let name = name.strip_prefix(group)?.to_owned();
                Some((name, TensorData::new(f32_values(view.data()), view.shape().to_vec())))
            });
            members.collect()
        });
        Ok(Self { step: stamp.step, origin: stamp.origin, weights, moments: [mean, square] })
    }
}

/// Where a run in `folder` keeps the checkpoint of a stage.
pub fn path(folder: &Path, stage: &str) -> PathBuf {
    folder.join(format!("{stage}.checkpoint"))
}

/// Over each tensor's name and data, in name order.
fn checksum(mut tensors: Vec<(String, TensorView)>) -> u32 {
    tensors.sort_by(|a, b| a.0.cmp(&b.0));
    let mut hasher = crc32fast::Hasher::new();
    for (name, view) in &tensors {
        hasher.update(name.as_bytes());
        hasher.update(view.data());
    }
    hasher.finalize()
}
