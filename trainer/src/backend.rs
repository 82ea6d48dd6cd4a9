//! The back ends that training runs on.

use anyhow::Result;
use burn::backend::Autodiff;
use ncdre_model::backend::Cpu;

use crate::run::Run;

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum BackendChoice {
    Cpu,
    Cuda,
}

impl BackendChoice {
    pub fn train(self, run: &Run) -> Result<()> {
        match self {
            Self::Cpu => run.train::<Autodiff<Cpu>>(&Default::default()),
            Self::Cuda => train_on_cuda(run),
        }
    }
}

#[cfg(not(feature = "cuda"))]
fn train_on_cuda(_: &Run) -> Result<()> {
    anyhow::bail!("this build has no CUDA back end: build it with `--features cuda`")
}
