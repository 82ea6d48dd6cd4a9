//! The CPU and any GPU of one [`Extractor`](crate::Extractor), and which of them gets a piece of work.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::mpsc::{self, Receiver};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use ncdre_document::Document;
use ncdre_model::{Error, Result};
use ncdre_pipeline::Options;
use pollster::block_on;
use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::asynchronous::AsyncExtractor;
use crate::auto::{Rule, SAMPLE_TOKENS, Sample, Workload};
use crate::device::{Device, DeviceInfo, GpuSearch};
use crate::model::Model;

/// One thread tokenises while the other waits for the GPU. Each has its own pool of GPU memory, so
/// no other thread uses the GPU.
pub const GPU_THREADS: usize = 2;
/// English has about this many bytes to a token.
const BYTES_PER_TOKEN: usize = 4;
/// A process that exits while a thread is inside a driver may crash, so a trial gets this long to stop.
const STOP_PATIENCE: Duration = Duration::from_secs(5);

pub struct Devices {
    pub cpu: AsyncExtractor,
    cpu_threads: Arc<ThreadPool>,
    exact: bool,
    gpu: OnceLock<Gpu>,
    /// Set when the GPU is given up for good, with the reason.
    without_gpu: OnceLock<DeviceInfo>,
    trial: Mutex<Trial>,
    is_stopped: AtomicBool,
}

pub struct Gpu {
    extractor: AsyncExtractor,
    pub threads: ThreadPool,
    /// Less work than this is faster on the CPU.
    pub min_tokens: usize,
    /// How many pieces of work have started, and how many have ended.
    pieces: [AtomicUsize; 2],
}

/// How a piece of work went on a GPU.
struct Attempt<T> {
    result: Result<T>,
    /// Whether no other work ran meanwhile, so that a failure is this work's own.
    was_alone: bool,
}

/// Whether a GPU is still to be tried.
enum Trial {
    None,
    Waiting(Model, Rule, Workload<(Document, Options)>),
    /// The channel closes when the trial ends.
    Started(Receiver<()>),
}

impl Devices {
    /// With [`Device::Gpu`] this opens the GPU. Otherwise it touches no driver.
    pub fn new(
        model: Model,
        (device, rule): (Device, Rule),
        exact: bool,
        cpu_threads: Arc<ThreadPool>,
    ) -> Result<Self> {
        let may_move = device == Device::Auto && cfg!(feature = "wgpu");
        let for_gpu = (may_move || device == Device::Gpu).then(|| model.clone());
        let cpu = AsyncExtractor::on_cpu(model, exact)?;
        let (mut gpu, mut trial) = (OnceLock::new(), Trial::None);
        match for_gpu {
            Some(model) if may_move => trial = Trial::Waiting(model, rule, Workload::default()),
            Some(model) => gpu = Gpu::open(model, device, exact, &cpu)?.into(),
            None => {}
        }
        let (without_gpu, is_stopped) = Default::default();
        Ok(Self { cpu, cpu_threads, exact, gpu, without_gpu, trial: trial.into(), is_stopped })
    }

    pub fn info(&self) -> &DeviceInfo {
        let on_gpu = self.gpu.get().map(|gpu| &gpu.extractor.device);
        self.without_gpu.get().or(on_gpu).unwrap_or(&self.cpu.device)
    }

    /// The GPU, if it has been taken and has not failed.
    pub fn gpu(&self) -> Option<&Gpu> {
        self.gpu.get().filter(|_| self.without_gpu.get().is_none())
    }

    pub fn gpu_bytes(&self) -> Option<u64> {
        self.gpu()?.extractor.gpu_bytes()
    }

    /// Does `work`, of about `tokens`, where it is faster. What fails on the GPU is done again on
    /// the CPU, which then keeps all work, unless the failure may have been another thread's.
    pub fn run<T: Send>(
        &self,
        tokens: usize,
        mut work: impl FnMut(&AsyncExtractor) -> Result<T> + Send,
    ) -> Result<T> {
        let mut failure = None;
        if let Some(gpu) = self.gpu().filter(|gpu| tokens >= gpu.min_tokens) {
            match gpu.threads.install(|| gpu.attempt(&mut work)) {
                Attempt { result: Err(Error::Device(cause)), was_alone } => {
                    failure =
                        was_alone.then(|| format!("{} failed: {cause}", gpu.extractor.device));
                }
                Attempt { result, .. } => return result,
            }
        }
        let result = self.cpu_threads.install(|| without_panic(|| work(&self.cpu)));
        // If the CPU fails too, the GPU was not at fault.
        if let Some(reason) = failure.filter(|_| !matches!(result, Err(Error::Device(_)))) {
            self.give_up_gpu(reason);
        }
        result
    }

    /// Notes that the CPU has read `document`, in `seconds` of the whole machine's time.
    pub fn record(&self, document: &Document, options: Options, seconds: f64) {
        if let Trial::Waiting(_, _, workload) = &mut *self.trial() {
            // The start of a huge document stands for all of it, so that a trial stays short.
            let kept = tokens(document).min(SAMPLE_TOKENS);
            let work = || {
                let text = &document.text;
                let start = &text[..text.floor_char_boundary(kept * BYTES_PER_TOKEN)];
                let cut = (kept < tokens(document)).then(|| Document::new("", start).ok());
                (cut.flatten().unwrap_or_else(|| document.clone()), options)
            };
            workload.record(work, kept, seconds * kept as f64 / tokens(document).max(1) as f64);
        }
    }

    /// Starts the GPU's trial in the background, if the rule says that it is time.
    pub fn try_gpu_if_due(self: &Arc<Self>) {
        let mut trial = self.trial();
        let Trial::Waiting(_, rule, workload) = &mut *trial else { return };
        let Some(sample) = workload.take_sample(*rule) else { return };
        let ((running, ended), devices) = (mpsc::channel(), self.clone());
        let Trial::Waiting(model, rule, _) = std::mem::replace(&mut *trial, Trial::Started(ended))
        else {
            return;
        };
        let try_gpu = move || {
            match devices.race(model, rule, &sample) {
                Ok(gpu) => drop(devices.gpu.set(gpu)),
                Err(Error::NoGpu(reason)) => devices.give_up_gpu(reason),
                Err(error) => devices.give_up_gpu(error.to_string()),
            }
            drop(running);
        };
        if let Err(cause) = thread::Builder::new().spawn(try_gpu) {
            self.give_up_gpu(spawn_error(cause).to_string());
        }
    }

    /// Lets no trial start, and ends one that is running after its current step.
    pub fn stop_trial(&self) {
        self.is_stopped.store(true, Ordering::SeqCst);
        let trial = std::mem::replace(&mut *self.trial(), Trial::None);
        if let Trial::Started(ended) = trial {
            ended.recv_timeout(STOP_PATIENCE).ok();
        }
    }

    fn race(&self, model: Model, rule: Rule, sample: &Sample<(Document, Options)>) -> Result<Gpu> {
        let device = if rule.tries_software { Device::Gpu } else { Device::Auto };
        let gpu = Gpu::open(model, device, self.exact, &self.cpu)?;
        let on_gpu = async |work: Vec<(Document, Options)>| {
            if self.is_stopped.load(Ordering::SeqCst) {
                return Err(Error::NoGpu("the work ended during the GPU's trial".to_owned()));
            }
            let options = Options { skip_unknown_types: true, ..work[0].1 };
            let documents = work.into_iter().map(|(document, _)| document).collect();
            gpu.extractor.extract_many(documents, options).await.map(drop)
        };
        let started = Instant::now();
        let race = || block_on(sample.race(rule, 1, || started.elapsed().as_secs_f64(), on_gpu));
        match gpu.threads.install(|| without_panic(race))? {
            Some(min_tokens) => Ok(Gpu { min_tokens, ..gpu }),
            None => Err(Error::NoGpu(format!("{} was no faster", gpu.extractor.device))),
        }
    }

    fn give_up_gpu(&self, reason: String) {
        self.without_gpu.get_or_init(|| DeviceInfo::Cpu { reason: Some(reason) });
    }

    fn trial(&self) -> MutexGuard<'_, Trial> {
        self.trial.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Gpu {
    /// Loads `model` on a GPU that has passed the check, as the twin of `cpu`.
    fn open(model: Model, device: Device, exact: bool, cpu: &AsyncExtractor) -> Result<Self> {
        let threads =
            ThreadPoolBuilder::new().num_threads(GPU_THREADS).build().map_err(spawn_error)?;
        let open = || {
            let found = GpuSearch::blocking();
            block_on(AsyncExtractor::on_found_gpu(model, &found, device, exact))
        };
        let mut extractor =
            threads.install(|| without_panic(open)).map_err(|error| match error {
                Error::Device(cause) => Error::NoGpu(format!("it could not be started: {cause}")),
                error => error,
            })?;
        extractor.become_twin_of(cpu);
        Ok(Self { extractor, threads, min_tokens: 0, pieces: Default::default() })
    }

    /// Every thread is told of each failure, also of one from before its work began. So work that
    /// fails gets a second try.
    fn attempt<T>(&self, mut work: impl FnMut(&AsyncExtractor) -> Result<T>) -> Attempt<T> {
        let [started, ended] = &self.pieces;
        let ended_before = ended.load(Ordering::SeqCst);
        started.fetch_add(1, Ordering::SeqCst);
        let mut run = || without_panic(|| work(&self.extractor));
        let result = match run() {
            Err(Error::Device(_)) => run(),
            result => result,
        };
        let was_alone = started.load(Ordering::SeqCst) == ended_before + 1;
        ended.fetch_add(1, Ordering::SeqCst);
        Attempt { result, was_alone }
    }
}

/// About how many tokens `document` has.
pub fn tokens(document: &Document) -> usize {
    document.text.len().div_ceil(BYTES_PER_TOKEN)
}

/// Turns a panic into an error. Burn panics when a driver refuses it, or a device is lost.
pub fn without_panic<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|_| Err(crashed()))
}

pub fn crashed() -> Error {
    Error::Device("the model crashed".to_owned())
}

pub fn spawn_error(cause: impl std::fmt::Display) -> Error {
    Error::Device(format!("a thread could not be started: {cause}"))
}
