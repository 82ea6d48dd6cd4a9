//! Chooses where the model runs, and says so.

use anyhow::{Result, bail};
use ncdre_model::backend::Cpu;
use ncdre_model::{Extractor, Kernels, Precision};

use crate::args::{BackendChoice, EngineArgs};
use crate::model;
pub use gpu::describe;

/// While one waits for the GPU, the other tokenises. Each has a batch's memory there.
const MAX_GPU_THREADS: usize = 2;

/// Work that can run on any back end.
pub trait Job {
    /// `threads` is how many should give the back end work.
    fn run<B: Kernels>(self, extractor: Extractor<B>, threads: usize) -> Result<()>;
}

pub fn run(args: &EngineArgs, job: impl Job) -> Result<()> {
    let reason = match args.backend {
        BackendChoice::Cpu => String::new(),
        choice => match gpu::load(args)? {
            Ok(extractor) => {
                return job.run(extractor, rayon::current_num_threads().min(MAX_GPU_THREADS));
            }
            Err(reason) if choice == BackendChoice::Auto => format!(" ({reason})"),
            Err(reason) => bail!("cannot run on wgpu: {reason}"),
        },
    };
    let precision = if args.exact { Precision::F32 } else { Precision::Int8 };
    let extractor =
        Extractor::<Cpu>::new(model::read(args.model.as_deref())?, precision, &Default::default())?;
    eprintln!("ncdre: running on the CPU{reason}");
    job.run(extractor, rayon::current_num_threads())
}

#[cfg(feature = "wgpu")]
mod gpu {
    use std::panic::{AssertUnwindSafe, catch_unwind};

    use anyhow::Result;
    use ncdre_model::backend::{Adapter, Gpu};
    use ncdre_model::{Error, Extractor, Precision};
    use pollster::block_on;

    use crate::args::{BackendChoice, EngineArgs};
    use crate::model;

    /// The model on a GPU that has passed its check, or why there is none.
    pub fn load(args: &EngineArgs) -> Result<Result<Extractor<Gpu>, String>> {
        let adapter = match usable(block_on(Adapter::find()), args.backend) {
            Ok(adapter) => adapter,
            Err(reason) => return Ok(Err(reason)),
        };
        let file = model::read(args.model.as_deref())?;
        let start = async {
            let extractor = Extractor::new(file, Precision::F32, &adapter.open().await)?;
            extractor.check_device().await.map(|()| extractor)
        };
        // Burn panics when a driver refuses it.
        match catch_unwind(AssertUnwindSafe(|| block_on(start))) {
            Err(_) => Ok(Err(format!("{adapter} could not be started"))),
            Ok(Err(Error::Device(cause))) => Ok(Err(format!("{adapter}: {cause}"))),
            Ok(started) => {
                let extractor = started?;
                eprintln!("ncdre: running on wgpu ({adapter})");
                Ok(Ok(extractor))
            }
        }
    }

    /// The adapter, and what `auto` picks.
    pub fn describe() -> [String; 2] {
        let adapter = block_on(Adapter::find());
        let name = adapter.as_ref().map_or("none".to_owned(), Adapter::to_string);
        match usable(adapter, BackendChoice::Auto) {
            Ok(_) => [name, "wgpu".to_owned()],
            Err(reason) => [name, format!("cpu ({reason})")],
        }
    }

    fn usable(adapter: Option<Adapter>, choice: BackendChoice) -> Result<Adapter, String> {
        match adapter {
            None => Err("no GPU was found".to_owned()),
            Some(adapter) if adapter.is_software() && choice == BackendChoice::Auto => {
                Err("the only GPU is a software one".to_owned())
            }
            Some(adapter) => Ok(adapter),
        }
    }
}

#[cfg(not(feature = "wgpu"))]
mod gpu {
    use super::{Cpu, EngineArgs, Extractor, Result};

    const REASON: &str = "this build has no GPU back end";

    pub fn load(_: &EngineArgs) -> Result<Result<Extractor<Cpu>, String>> {
        Ok(Err(REASON.to_owned()))
    }

    pub fn describe() -> [String; 2] {
        ["not looked for".to_owned(), format!("cpu ({REASON})")]
    }
}
