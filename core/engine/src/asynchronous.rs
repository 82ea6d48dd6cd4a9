//! A pipeline whose back end was chosen at run time.

use std::slice;

use ncdre_document::{Definition, Document, Explanation, Inside, Span};
use ncdre_kernels::backend::Cpu;
#[cfg(feature = "wgpu")]
use ncdre_kernels::backend::Gpu;
use ncdre_model::{Error, Job, Pool, Precision, Result};
use ncdre_pipeline::{Options, Pipeline, Progress, Reading};

use crate::device::{Device, DeviceInfo, GpuSearch};
use crate::model::{Model, ModelInfo};

/// An [`Extractor`](crate::Extractor) with no threads of its own, whose methods are `async`.
///
/// It is for a browser, where nothing may wait for the GPU. The work runs within the calls, so on a
/// server use the blocking extractor from a thread that may block.
///
/// It stays on its device. A batch that fails there is tried again in smaller parts, and a failure
/// that remains is an [`Error::Device`].
pub struct AsyncExtractor {
    pipeline: AnyPipeline,
    pub(crate) device: DeviceInfo,
    gpu_bytes: Option<u64>,
}

enum AnyPipeline {
    Cpu(Box<Pipeline<Cpu>>),
    #[cfg(feature = "wgpu")]
    Gpu(Box<Pipeline<Gpu>>),
}

/// Evaluates an expression with the pipeline, whatever its back end.
macro_rules! on_device {
    ($extractor:expr, |$pipeline:ident| $work:expr) => {
        match &$extractor.pipeline {
            AnyPipeline::Cpu($pipeline) => $work,
            #[cfg(feature = "wgpu")]
            AnyPipeline::Gpu($pipeline) => $work,
        }
    };
}

impl AsyncExtractor {
    /// Loads `model` on the CPU. It multiplies in int8, or in f32 if `exact` is set.
    pub fn on_cpu(model: Model, exact: bool) -> Result<Self> {
        let pipeline = Pipeline::new(model.parse()?, precision(exact), &Default::default())?;
        let device = DeviceInfo::Cpu { reason: None };
        Ok(Self { pipeline: AnyPipeline::Cpu(Box::new(pipeline)), device, gpu_bytes: None })
    }

    /// Loads `model` on a GPU, and fails with [`Error::NoGpu`] unless that passes the device
    /// check. It multiplies in f16 if it has that type.
    pub async fn on_gpu(model: Model) -> Result<Self> {
        Self::on_found_gpu(model, &GpuSearch::run().await, Device::Gpu, false).await
    }

    #[cfg(feature = "wgpu")]
    pub(crate) async fn on_found_gpu(
        model: Model,
        gpu: &GpuSearch,
        device: Device,
        exact: bool,
    ) -> Result<Self> {
        let adapter = gpu.usable(device).map_err(|reason| Error::NoGpu(reason.to_owned()))?;
        let file = model.parse()?;
        let opened = adapter.open().await.map_err(|it| Error::NoGpu(format!("{adapter}: {it}")))?;
        let pipeline = Pipeline::checked(file, precision(exact), &opened).await;
        let pipeline = pipeline.map_err(|error| match error {
            Error::Device(cause) => Error::NoGpu(format!("{adapter}: {cause}")),
            error => error,
        })?;
        let device = DeviceInfo::Gpu { adapter: adapter.to_string() };
        let gpu_bytes = ncdre_kernels::gpu_bytes_in_use(&opened);
        Ok(Self { pipeline: AnyPipeline::Gpu(Box::new(pipeline)), device, gpu_bytes })
    }

    #[cfg(not(feature = "wgpu"))]
    pub(crate) async fn on_found_gpu(
        _: Model,
        gpu: &GpuSearch,
        device: Device,
        _: bool,
    ) -> Result<Self> {
        let Err(reason) = gpu.usable(device);
        Err(Error::NoGpu(reason.to_owned()))
    }

    /// Takes the schema and the readings of `other`, which has the same model.
    pub(crate) fn become_twin_of(&mut self, other: &Self) {
        match &mut self.pipeline {
            AnyPipeline::Cpu(own) => on_device!(other, |other| own.become_twin_of(&**other)),
            #[cfg(feature = "wgpu")]
            AnyPipeline::Gpu(own) => on_device!(other, |other| own.become_twin_of(&**other)),
        }
    }

    /// From now on, most of each text's work goes to `pool`, whose members [`work`](Self::work).
    pub fn use_pool(&mut self, pool: Box<dyn Pool>) {
        match &mut self.pipeline {
            AnyPipeline::Cpu(pipeline) => pipeline.use_pool(pool),
            #[cfg(feature = "wgpu")]
            AnyPipeline::Gpu(pipeline) => pipeline.use_pool(pool),
        }
    }

    /// Does jobs that an extractor with the same model has given its [`Pool`].
    pub async fn work(&self, jobs: &[Job]) -> Result<Vec<Vec<f32>>> {
        on_device!(self, |pipeline| pipeline.work(jobs).await)
    }

    /// The bytes that the weights take on the GPU, if the model runs on one.
    pub fn gpu_bytes(&self) -> Option<u64> {
        self.gpu_bytes
    }

    /// Describes the model.
    pub fn info(&self) -> ModelInfo {
        let (name, parameters, config) = on_device!(self, |pipeline| (
            pipeline.name(),
            pipeline.parameters(),
            pipeline.config()
        ));
        ModelInfo {
            name: name.to_owned(),
            parameters,
            encoder_layers: config.encoder.layers,
            width: config.encoder.width,
            decoder_layers: config.decoder_layers,
            tagger_layers: config.tagger_layers,
            learns_relations: config.prototype_width > 0,
            symmetric: config.symmetric.iter().cloned().collect(),
            schema: config.schema(),
        }
    }

    /// See [`Extractor::set_schema`](crate::Extractor::set_schema).
    pub async fn set_schema(&self, definitions: Option<&[Definition]>) -> Result<()> {
        on_device!(self, |pipeline| pipeline.set_schema(definitions).await)
    }

    /// See [`Extractor::schema`](crate::Extractor::schema).
    pub fn schema(&self) -> Option<Vec<Definition>> {
        on_device!(self, |pipeline| pipeline.schema())
    }

    pub(crate) fn is_symmetric(&self, id: &str) -> bool {
        on_device!(self, |pipeline| pipeline.is_symmetric(id))
    }

    /// See [`Extractor::read`](crate::Extractor::read). `report` is called after each batch.
    pub async fn read(
        &self,
        document: Document,
        options: Options,
        report: &mut dyn FnMut(Progress),
    ) -> Result<Reading> {
        on_device!(self, |pipeline| pipeline.read(document, options, report).await)
    }

    /// See [`Extractor::find_facts`](crate::Extractor::find_facts).
    pub async fn find_facts(
        &self,
        reading: &mut Reading,
        options: Options,
        report: &mut dyn FnMut(Progress),
    ) -> Result<()> {
        let readings = slice::from_mut(reading);
        on_device!(self, |pipeline| pipeline.find_facts(readings, options, report).await)
    }

    /// See [`Extractor::explain`](crate::Extractor::explain).
    pub async fn explain(
        &self,
        reading: &mut Reading,
        pair: [usize; 2],
        relation: Option<&str>,
    ) -> Result<Explanation> {
        on_device!(self, |pipeline| pipeline.explain(reading, pair, relation).await)
    }

    /// See [`Extractor::what_if`](crate::Extractor::what_if).
    pub async fn what_if(
        &self,
        reading: &mut Reading,
        pair: [usize; 2],
        relation: Option<&str>,
        hidden: &[Span],
    ) -> Result<Explanation> {
        on_device!(self, |pipeline| pipeline.what_if(reading, pair, relation, hidden).await)
    }

    /// See [`Extractor::look_inside`](crate::Extractor::look_inside).
    pub async fn look_inside(
        &self,
        reading: &mut Reading,
        pair: [usize; 2],
        relation: Option<&str>,
    ) -> Result<Option<Inside>> {
        on_device!(self, |pipeline| pipeline.look_inside(reading, pair, relation).await)
    }

    /// Predicts the facts of some documents, which a GPU takes in batches. One error fails them all.
    pub async fn extract_many(
        &self,
        documents: Vec<Document>,
        options: Options,
    ) -> Result<Vec<Document>> {
        let readings = self.extract_all(documents, options, &mut |_| ()).await?;
        Ok(readings.into_iter().map(Reading::into_document).collect())
    }

    /// Runs every stage on a batch of documents. One error fails them all.
    pub(crate) async fn extract_all(
        &self,
        documents: Vec<Document>,
        options: Options,
        report: &mut dyn FnMut(Progress),
    ) -> Result<Vec<Reading>> {
        on_device!(self, |pipeline| pipeline.extract_readings(documents, options, report).await)
    }
}

fn precision(exact: bool) -> Precision {
    if exact { Precision::F32 } else { Precision::Int8 }
}
