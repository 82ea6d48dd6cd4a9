//! The back ends that training runs on.

use anyhow::Result;
use burn::backend::Autodiff;
use ncdre_model::backend::Cpu;
use ncdre_train::Run;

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

#[cfg(feature = "cuda")]
fn train_on_cuda(run: &Run) -> Result<()> {
    // Burn panics without these two, so look first.
    // SAFETY: each call only tries to open one of NVIDIA's libraries, as Burn is about to.
    #[allow(unsafe_code)]
    let (has_driver, has_compiler) = unsafe {
        (cudarc::driver::sys::is_culib_present(), cudarc::nvrtc::sys::is_culib_present())
    };
    anyhow::ensure!(has_driver, "CUDA needs an NVIDIA driver, and none is installed");
    anyhow::ensure!(has_compiler, "CUDA needs the toolkit's NVRTC library, and it was not found");
    let devices = cudarc::driver::CudaContext::device_count().unwrap_or(0);
    anyhow::ensure!(devices > 0, "the NVIDIA driver finds no GPU");
    // Burn gives each thread a stream of its own, and one is enough to feed the GPU.
    let thread = rayon::ThreadPoolBuilder::new().num_threads(1).build()?;
    thread.install(|| run.train::<Autodiff<burn::backend::Cuda>>(&Default::default()))
}
