//! The blocking API.

use std::collections::VecDeque;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use ncdre_document::{Definition, Document, Explanation, Inside, Span};
use ncdre_model::{Error, Result};
use ncdre_pipeline::{Options, Progress, Reading};
use pollster::block_on;
use rayon::ThreadPool;

use crate::asynchronous::AsyncExtractor;
use crate::cores::Cores;
use crate::device::{Device, DeviceInfo, GpuSearch};
use crate::model::{Model, ModelInfo};
use crate::queue::{Pending, Queue, Task};

/// One thread tokenises while the other waits for the GPU. Each holds a batch's GPU memory.
const MAX_GPU_THREADS: usize = 2;
/// The most documents that a GPU is given together.
const GPU_BATCH: usize = 64;
/// This bounds memory, yet lets the other threads go on while one has a long document.
const QUEUED_PER_CPU_THREAD: usize = 8;

/// A loaded model with its own threads. Any number of threads may share one.
///
/// [`extract`](Self::extract) runs every stage. To inspect a pair, or to correct the entities
/// before facts are looked for, run the stages in turn:
///
/// ```
/// use ncdre_engine::{Document, Extractor, Options};
///
/// let (extractor, options) = (Extractor::bundled()?, Options::default());
/// let mut reading = extractor.read(Document::new("a", "Ada Berg was born in Oslo.")?, options)?;
/// assert_eq!(reading.document().entities()[1].name, "Oslo");
///
/// extractor.find_facts(&mut reading, options)?;
/// assert_eq!(reading.document().facts[0].relation.id, "P19");
///
/// let heatmap = extractor.explain(&mut reading, [0, 1], None)?.words;
/// assert!((heatmap.iter().map(|word| word.weight).sum::<f32>() - 1.0).abs() < 1e-3);
/// # Ok::<(), ncdre_engine::Error>(())
/// ```
pub struct Extractor {
    inner: Arc<AsyncExtractor>,
    pool: Arc<ThreadPool>,
    queue: Queue,
    queue_length: usize,
}

/// How an [`Extractor`] runs its model.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Settings {
    /// Where the model runs.
    pub device: Device,
    /// Whether the CPU multiplies in f32, as a GPU does. That is slower than int8, and gives the
    /// same scores on every machine to 1e-4.
    pub exact: bool,
    /// The number of threads. With 0 it is `RAYON_NUM_THREADS`, or else one for each core.
    pub threads: usize,
}

impl Extractor {
    /// Loads the bundled model with the default settings.
    #[cfg(feature = "bundled")]
    pub fn bundled() -> Result<Self> {
        Self::new(Model::bundled(), Settings::default())
    }

    /// Loads `model`, and starts the threads.
    ///
    /// ```
    /// use ncdre_engine::{Device, Extractor, Model, Settings};
    ///
    /// let settings = Settings { device: Device::Cpu, threads: 1, ..Settings::default() };
    /// let extractor = Extractor::new(Model::bundled(), settings)?;
    /// assert_eq!(extractor.device().to_string(), "the CPU");
    /// # Ok::<(), ncdre_engine::Error>(())
    /// ```
    pub fn new(model: Model, settings: Settings) -> Result<Self> {
        let inner = Arc::new(load(model, settings)?);
        let (max_threads, batch_size, queued_per_thread) = match inner.device {
            DeviceInfo::Cpu { .. } => (usize::MAX, 1, QUEUED_PER_CPU_THREAD),
            DeviceInfo::Gpu { .. } => (MAX_GPU_THREADS, GPU_BATCH, 2 * GPU_BATCH),
        };
        let cores = Cores::new(settings.threads, max_threads).map_err(spawn_error)?;
        let pool = cores.all.clone();
        let queue = Queue::start(inner.clone(), cores, batch_size).map_err(spawn_error)?;
        let queue_length = pool.current_num_threads() * queued_per_thread;
        Ok(Self { inner, pool, queue, queue_length })
    }

    /// Describes the model.
    pub fn info(&self) -> ModelInfo {
        self.inner.info()
    }

    /// Says where the model runs.
    pub fn device(&self) -> &DeviceInfo {
        &self.inner.device
    }

    /// From now on, looks only for these relations. With `None` it looks for the model's own again.
    ///
    /// A name that the model knows is its own class. Any other gives suggestions, until it has
    /// examples. A text is encoded once, however many relations there are.
    ///
    /// ```
    /// use ncdre_engine::{Definition, Extractor};
    ///
    /// let extractor = Extractor::bundled()?;
    /// extractor.set_schema(Some(&[Definition::named("birthplace of")]))?;
    /// let document = extractor.extract("Ada Berg was born in Oslo and works for Telenor.")?;
    /// assert_eq!(document.facts.len(), 1);
    /// assert_eq!(document.entities()[document.facts[0].head].name, "Oslo");
    /// # Ok::<(), ncdre_engine::Error>(())
    /// ```
    pub fn set_schema(&self, definitions: Option<&[Definition]>) -> Result<()> {
        self.pool.install(|| block_on(self.inner.set_schema(definitions)))
    }

    /// The relations that [`set_schema`](Self::set_schema) was last given.
    pub fn schema(&self) -> Option<Vec<Definition>> {
        self.inner.schema()
    }

    /// Finds the entities and facts of `text`, with the default options.
    pub fn extract(&self, text: impl Into<String>) -> Result<Document> {
        self.extract_document(Document::new("text", text)?, Options::default())
    }

    /// Finds the facts of `document`, and first its entities unless it has them.
    ///
    /// A person's work is kept. A confirmed or rejected fact stays as it is, in the place of any
    /// prediction of it, and a document that is `done` comes back unchanged. Earlier predictions
    /// are replaced. For the model's view alone, pass [`Document::unlabelled`].
    pub fn extract_document(&self, document: Document, options: Options) -> Result<Document> {
        self.submit(document, options, |_| ()).wait()
    }

    /// Streams documents through all threads, and yields their results in order. It reads only
    /// [`queue_length`](Self::queue_length) documents ahead, so memory stays bounded.
    /// Decisions and `done` are kept, as by [`extract_document`](Self::extract_document).
    ///
    /// ```
    /// use ncdre_engine::{Document, Extractor, Options, Span};
    ///
    /// let good = Document::new("good", "Ada Berg was born in Oslo.")?;
    /// let bad = good.clone().with_entities([("GENE", vec![Span::new(0, 3)])])?;
    /// let extractor = Extractor::bundled()?;
    /// let results: Vec<_> = extractor.extract_many([bad, good], Options::default()).collect();
    /// assert!(results[0].is_err() && results[1].is_ok());
    /// # Ok::<(), ncdre_engine::Error>(())
    /// ```
    pub fn extract_many(
        &self,
        documents: impl IntoIterator<Item = Document>,
        options: Options,
    ) -> impl Iterator<Item = Result<Document>> {
        let (mut documents, mut pending) = (documents.into_iter().fuse(), VecDeque::new());
        std::iter::from_fn(move || {
            let more = documents.by_ref().take(self.queue_length - pending.len());
            pending.extend(more.map(|document| self.submit(document, options, |_| ())));
            pending.pop_front().map(Pending::wait)
        })
    }

    /// Queues `document` and returns at once. `report` is called after each batch of its work.
    /// The result is that of [`extract_document`](Self::extract_document).
    pub fn submit(
        &self,
        document: Document,
        options: Options,
        report: impl FnMut(Progress) + Send + 'static,
    ) -> Pending {
        self.queue.push(Task { document, options, report: Box::new(report) })
    }

    /// How many documents should be [submitted](Self::submit) at a time to keep every thread busy.
    pub fn queue_length(&self) -> usize {
        self.queue_length
    }

    /// Runs the first stage: finds the mentions and groups them into entities, unless `document`
    /// has entities, and cuts it into passages.
    pub fn read(&self, document: Document, options: Options) -> Result<Reading> {
        self.pool.install(|| block_on(self.inner.read(document, options, &mut |_| ())))
    }

    /// Runs the second stage: scores every pair, and gives the reading's document its facts.
    /// These are only predictions: any facts that it had are replaced, and it is no longer `done`.
    /// [`Document::keep_decisions_of`] puts a person's decisions back.
    pub fn find_facts(&self, reading: &mut Reading, options: Options) -> Result<()> {
        self.pool.install(|| block_on(self.inner.find_facts(reading, options, &mut |_| ())))
    }

    /// Gives the scores and the heatmap of any `[head, tail]` pair of entities, related or not.
    /// They come from the passage that scores `relation` highest, or with `None` any relation.
    pub fn explain(
        &self,
        reading: &mut Reading,
        pair: [usize; 2],
        relation: Option<&str>,
    ) -> Result<Explanation> {
        self.pool.install(|| block_on(self.inner.explain(reading, pair, relation)))
    }

    /// Gives what [`explain`](Self::explain) would if the words that overlap `hidden` were masked.
    pub fn what_if(
        &self,
        reading: &mut Reading,
        pair: [usize; 2],
        relation: Option<&str>,
        hidden: &[Span],
    ) -> Result<Explanation> {
        self.pool.install(|| block_on(self.inner.what_if(reading, pair, relation, hidden)))
    }

    /// Gives the I-Decoder's graph and attention for the passage that [`explain`](Self::explain)
    /// picks, or `None` if no passage holds both entities.
    pub fn look_inside(
        &self,
        reading: &mut Reading,
        pair: [usize; 2],
        relation: Option<&str>,
    ) -> Result<Option<Inside>> {
        self.pool.install(|| block_on(self.inner.look_inside(reading, pair, relation)))
    }
}

fn load(model: Model, Settings { device, exact, .. }: Settings) -> Result<AsyncExtractor> {
    if device == Device::Cpu {
        return AsyncExtractor::on_cpu(model, exact);
    }
    let gpu = GpuSearch::blocking();
    let start = || block_on(AsyncExtractor::on_found_gpu(model.clone(), &gpu, device));
    // Burn panics when a driver refuses it.
    let started = catch_unwind(AssertUnwindSafe(start))
        .unwrap_or_else(|_| Err(Error::NoGpu(format!("{} could not be started", gpu.name()))));
    match started {
        Err(Error::NoGpu(reason)) if device == Device::Auto => {
            let mut extractor = AsyncExtractor::on_cpu(model, exact)?;
            extractor.device = DeviceInfo::Cpu { reason: Some(reason) };
            Ok(extractor)
        }
        started => started,
    }
}

fn spawn_error(cause: impl std::fmt::Display) -> Error {
    Error::Device(format!("a thread could not be started: {cause}"))
}
