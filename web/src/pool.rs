//! The part of the API by which workers share a text, and a GPU is tried.

use std::cell::RefCell;

use js_sys::{Array, Float32Array, Function, Promise};
use ncdre_engine::auto::{Rule, Sample, Workload};
use ncdre_engine::{AsyncExtractor, Error, Job, Model, PendingJob, Pool};
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;

use crate::error::Failure;
use crate::session::Session;
use crate::{Engine, promise, seconds};

thread_local! {
    /// A JavaScript function is not `Send`, so the pool cannot hold it.
    static SUBMIT: RefCell<Option<Function>> = const { RefCell::new(None) };
    static WORKLOAD: RefCell<Workload<Job>> = RefCell::default();
}

struct Workers;

impl Pool for Workers {
    fn submit(&self, jobs: Vec<Job>) -> Vec<PendingJob> {
        if jobs.is_empty() {
            return Vec::new();
        }
        let tokens: usize = jobs.iter().map(Job::tokens).sum();
        let as_json = |job| JsValue::from(serde_json::to_string(job).expect("a job is plain data"));
        let list: Array = jobs.iter().map(as_json).collect();
        let submit = SUBMIT.with_borrow(Clone::clone).expect("`Engine.pooled` has set it");
        let promises =
            submit.call2(&JsValue::NULL, &list, &tokens.into()).map(|it| Array::from(&it));
        let pending = |at: usize| -> PendingJob {
            let promise = promises.clone().map(|all| Promise::resolve(&all.get(at as u32)));
            Box::pin(async move {
                let failed = |cause: JsValue| Error::Device(format!("a worker failed: {cause:?}"));
                let values = JsFuture::from(promise.map_err(failed)?).await.map_err(failed)?;
                Ok(values.unchecked_into::<Float32Array>().to_vec())
            })
        };
        (0..jobs.len()).map(pending).collect()
    }
}

#[wasm_bindgen]
impl Engine {
    /// As `cpu`, but most of a text's work goes to `submit`, as jobs with their total of tokens.
    /// Any engine with the same model can `work` on them, this one too. Works once in a worker.
    pub fn pooled(
        model: Vec<u8>,
        #[wasm_bindgen(
            unchecked_param_type = "(jobs: string[], tokens: number) => Promise<Float32Array>[]"
        )]
        submit: Function,
    ) -> Result<Engine, Failure> {
        let mut extractor = AsyncExtractor::on_cpu(Model::from_bytes(model), false)?;
        SUBMIT.set(Some(submit));
        extractor.use_pool(Box::new(Workers));
        Ok(Self(Session::new(extractor)))
    }

    /// The result of each job.
    #[wasm_bindgen(unchecked_return_type = "Promise<Float32Array<ArrayBuffer>[]>")]
    pub fn work(&self, jobs: Vec<String>) -> Promise {
        let session = self.0.clone();
        promise(async move {
            let jobs = jobs.iter().map(|job| serde_json::from_str(job));
            let (jobs, started) = (jobs.collect::<Result<Vec<Job>, _>>()?, seconds());
            let results = session.extractor.work(&jobs).await?;
            if let ([job], true) = (&jobs[..], SUBMIT.with_borrow(Option::is_some)) {
                let took = seconds() - started;
                WORKLOAD.with_borrow_mut(|it| it.record(|| job.clone(), job.tokens(), took));
            }
            let results =
                results.iter().map(|values| JsValue::from(Float32Array::from(&values[..])));
            Ok(results.collect::<Array>().into())
        })
    }

    /// Gives a sample of a pooled engine's `work`, once, when it has done enough to try a GPU.
    #[wasm_bindgen(js_name = takeSample)]
    pub fn take_sample(&self) -> Result<Option<String>, Failure> {
        let sample = WORKLOAD.with_borrow_mut(|it| it.take_sample(Rule::default()));
        Ok(sample.map(|sample| serde_json::to_string(&sample)).transpose()?)
    }

    /// Times this engine on `sample`. Gives the number of tokens from which it is faster than
    /// `cpuWorkers` of the engine that took the sample, or null if it never is.
    #[wasm_bindgen(unchecked_return_type = "Promise<number | null>")]
    pub fn race(
        &self,
        sample: String,
        #[wasm_bindgen(js_name = cpuWorkers)] cpu_workers: usize,
    ) -> Promise {
        let session = self.0.clone();
        promise(async move {
            let sample: Sample<Job> = serde_json::from_str(&sample)?;
            let work = async |jobs: Vec<Job>| session.extractor.work(&jobs).await.map(drop);
            let min_tokens = sample.race(Rule::default(), cpu_workers, seconds, work).await?;
            Ok(min_tokens.map_or(JsValue::NULL, JsValue::from))
        })
    }
}
