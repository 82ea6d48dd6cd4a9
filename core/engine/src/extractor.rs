//! The blocking API.

use std::collections::VecDeque;
use std::sync::Arc;

use ncdre_document::{Definition, Document, Explanation, Inside, Span};
use ncdre_model::Result;
use ncdre_pipeline::{Options, Progress, Reading};
use pollster::block_on;

use crate::auto::Rule;
use crate::cores::Cores;
use crate::device::{Device, DeviceInfo};
use crate::devices::{Devices, GPU_THREADS, spawn_error, tokens};
use crate::model::{Model, ModelInfo};
use crate::queue::{GPU_BATCH, Pending, Queue, Task};

/// This bounds memory, yet lets the other threads go on while one has a long document.
const QUEUED_PER_CPU_THREAD: usize = 8;
/// The size of work on a passage or two, which only a GPU that was demanded gets.
const SMALL: usize = 0;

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
    devices: Arc<Devices>,
    queue: Queue,
    cpu_threads: usize,
}

/// How an [`Extractor`] runs its model.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Settings {
    /// Where the model runs.
    pub device: Device,
    /// Whether all products are in f32, rather than in int8 on the CPU and f16 on a GPU. That is
    /// slower, and gives the same scores on every machine to 1e-4.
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
        Self::with_rule(model, settings, Rule::default())
    }

    /// As [`new`](Self::new), with another rule for when [`Device::Auto`] moves to a GPU.
    pub fn with_rule(model: Model, settings: Settings, rule: Rule) -> Result<Self> {
        let Settings { device, exact, threads } = settings;
        let cores = Cores::new(threads).map_err(spawn_error)?;
        let cpu_threads = cores.all.current_num_threads();
        let devices = Arc::new(Devices::new(model, (device, rule), exact, cores.all.clone())?);
        let queue = Queue::start(devices.clone(), cores).map_err(spawn_error)?;
        Ok(Self { devices, queue, cpu_threads })
    }

    /// Describes the model.
    pub fn info(&self) -> ModelInfo {
        self.devices.cpu.info()
    }

    /// Says where the model runs now. That changes when a GPU has been tried, or has failed.
    pub fn device(&self) -> &DeviceInfo {
        self.devices.info()
    }

    /// The bytes that the weights take on the GPU, if the model runs on one.
    pub fn gpu_bytes(&self) -> Option<u64> {
        self.devices.gpu_bytes()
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
        self.devices.run(SMALL, |on| block_on(on.set_schema(definitions)))
    }

    /// The relations that [`set_schema`](Self::set_schema) was last given.
    pub fn schema(&self) -> Option<Vec<Definition>> {
        self.devices.cpu.schema()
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
            let more = documents.by_ref().take(self.queue_length().saturating_sub(pending.len()));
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
    /// It grows when the work moves to a GPU.
    pub fn queue_length(&self) -> usize {
        match self.devices.gpu() {
            Some(_) => 2 * GPU_THREADS * GPU_BATCH,
            None => self.cpu_threads * QUEUED_PER_CPU_THREAD,
        }
    }

    /// Runs the first stage: finds the mentions and groups them into entities, unless `document`
    /// has entities, and cuts it into passages.
    pub fn read(&self, document: Document, options: Options) -> Result<Reading> {
        let size = tokens(&document);
        self.devices.run(size, |on| block_on(on.read(document.clone(), options, &mut |_| ())))
    }

    /// Runs the second stage: scores every pair, and gives the reading's document its facts.
    /// These are only predictions: any facts that it had are replaced, and it is no longer `done`.
    /// [`Document::keep_decisions_of`] puts a person's decisions back.
    pub fn find_facts(&self, reading: &mut Reading, options: Options) -> Result<()> {
        let size = tokens(reading.document());
        self.devices.run(size, |on| block_on(on.find_facts(reading, options, &mut |_| ())))
    }

    /// Gives the scores and the heatmap of any `[head, tail]` pair of entities, related or not.
    /// They come from the passage that scores `relation` highest, or with `None` any relation.
    pub fn explain(
        &self,
        reading: &mut Reading,
        pair: [usize; 2],
        relation: Option<&str>,
    ) -> Result<Explanation> {
        self.devices.run(SMALL, |on| block_on(on.explain(reading, pair, relation)))
    }

    /// Gives what [`explain`](Self::explain) would if the words that overlap `hidden` were masked.
    pub fn what_if(
        &self,
        reading: &mut Reading,
        pair: [usize; 2],
        relation: Option<&str>,
        hidden: &[Span],
    ) -> Result<Explanation> {
        self.devices.run(SMALL, |on| block_on(on.what_if(reading, pair, relation, hidden)))
    }

    /// Gives the I-Decoder's graph and attention for the passage that [`explain`](Self::explain)
    /// picks, or `None` if no passage holds both entities.
    pub fn look_inside(
        &self,
        reading: &mut Reading,
        pair: [usize; 2],
        relation: Option<&str>,
    ) -> Result<Option<Inside>> {
        self.devices.run(SMALL, |on| block_on(on.look_inside(reading, pair, relation)))
    }
}

impl Drop for Extractor {
    fn drop(&mut self) {
        self.devices.stop_trial();
    }
}
