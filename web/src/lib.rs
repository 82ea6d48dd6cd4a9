//! The JavaScript API. Results are JSON, with offsets in UTF-16 units. Their types are in
//! `www/src/json.generated.ts`, and every error has a `kind`.

mod device_test;
mod error;
mod files;
mod graph;
mod lessons;
mod pool;
mod readings;
mod schema;
mod session;

use std::cell::RefCell;
use std::rc::Rc;

use js_sys::{Function, Promise};
use ncdre_document::{Document, OffsetUnit};
use ncdre_engine::{AsyncExtractor, Model, Options, Progress, Stage};
use ncdre_formats::json;
use serde::Deserialize;
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::future_to_promise;

use error::Failure;
use session::{Question, Session};

#[wasm_bindgen(typescript_custom_section)]
const ON_PROGRESS: &str = "export type OnProgress = (stage: 'entities' | 'relations', done: number, total: number) => void;";

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(js_namespace = performance, js_name = now)]
    fn milliseconds() -> f64;
}

thread_local! {
    static PANIC_LISTENER: RefCell<Option<Function>> = const { RefCell::new(None) };
}

/// Calls `report` when Rust panics. The module is then unusable, and promises may never settle.
#[wasm_bindgen(js_name = onPanic)]
pub fn on_panic(
    #[wasm_bindgen(unchecked_param_type = "(message: string) => void")] report: Function,
) {
    PANIC_LISTENER.set(Some(report));
    std::panic::set_hook(Box::new(|panic| {
        console_error_panic_hook::hook(panic);
        if let Some(report) = PANIC_LISTENER.take() {
            let message = panic.payload_as_str().unwrap_or("no message");
            // If the listener throws, there is nobody left to tell.
            report.call1(&JsValue::NULL, &message.into()).ok();
        }
    }));
}

/// A loaded model, and the text that it read last.
#[wasm_bindgen]
pub struct Engine(Rc<Session>);

#[wasm_bindgen]
impl Engine {
    /// Runs on wasm SIMD. Throws for a truncated or wrong model file.
    pub fn cpu(model: Vec<u8>) -> Result<Engine, Failure> {
        Ok(Self(Session::new(AsyncExtractor::on_cpu(Model::from_bytes(model), false)?)))
    }

    /// Runs on WebGPU, and rejects if that fails the device check.
    pub async fn webgpu(model: Vec<u8>) -> Result<Engine, Failure> {
        Ok(Self(Session::new(AsyncExtractor::on_gpu(Model::from_bytes(model)).await?)))
    }

    /// `{name, parameters, entity_types, relations: [{id, label}], type_pairs}`.
    pub fn info(&self) -> String {
        self.0.info()
    }

    /// An `Extraction`: the document with its entities, facts and restatements.
    /// `onProgress` is called after each bounded step.
    #[wasm_bindgen(unchecked_return_type = "Promise<string>")]
    pub fn extract(
        &self,
        text: String,
        #[wasm_bindgen(
            js_name = onProgress,
            unchecked_param_type = "OnProgress"
        )]
        on_progress: Function,
    ) -> Promise {
        let document = Document::new("text", text).map_err(|error| error.to_string());
        self.run(document.map(|document| (document, Options::default())), on_progress)
    }

    /// As `extract`, for a document as JSON. Entities that it gives are kept, but not its facts:
    /// the result has only predictions. `options` is JSON too: `{threshold, skipUnknownTypes,
    /// allRelations}`. The last adds the model's own relations to those of a schema.
    #[wasm_bindgen(js_name = extractDocument, unchecked_return_type = "Promise<string>")]
    pub fn extract_document(
        &self,
        document: &str,
        #[wasm_bindgen(js_name = onProgress, unchecked_param_type = "OnProgress")]
        on_progress: Function,
        options: Option<String>,
    ) -> Promise {
        let document = json::read_document(document, OffsetUnit::Utf16);
        let options = options.map_or_else(|| Ok(Options::default()), |json| read_options(&json));
        self.run(document.and_then(|document| Ok((document, options?))), on_progress)
    }

    fn run(&self, request: Result<(Document, Options), String>, on_progress: Function) -> Promise {
        let (document, options) = match request {
            Ok(request) => request,
            Err(cause) => return Promise::reject(&Failure::input(cause).into()),
        };
        promise(self.0.clone().extract(document, options, reporter(on_progress)))
    }

    /// Scores and heatmap for any two entities of the text last extracted, from the passage that
    /// scores `relation` highest.
    #[wasm_bindgen(unchecked_return_type = "Promise<string>")]
    pub fn explain(&self, head: usize, tail: usize, relation: Option<String>) -> Promise {
        self.ask(Question::Explain, [head, tail], relation)
    }

    /// As `explain`, with the words that overlap `spans`, a JSON list of `{start, end}`, masked.
    #[wasm_bindgen(js_name = whatIf, unchecked_return_type = "Promise<string>")]
    pub fn what_if(
        &self,
        head: usize,
        tail: usize,
        relation: Option<String>,
        spans: String,
    ) -> Promise {
        self.ask(Question::WhatIf(spans), [head, tail], relation)
    }

    /// What `explain` gives, as an SVG figure that starts with the score of `relation`. With `spans`,
    /// it is what `whatIf` gives.
    #[wasm_bindgen(unchecked_return_type = "Promise<string>")]
    pub fn figure(
        &self,
        head: usize,
        tail: usize,
        relation: Option<String>,
        spans: Option<String>,
    ) -> Promise {
        self.ask(Question::Figure(spans), [head, tail], relation)
    }

    /// The I-Decoder's graph as JSON, and its attention as `[layers][heads][nodes][nodes or words]`,
    /// for the passage that `explain` picks.
    #[wasm_bindgen(
        js_name = lookInside,
        unchecked_return_type = "Promise<{ layout: string; smMsa: Float32Array; cMsa: Float32Array } | null>"
    )]
    pub fn look_inside(&self, head: usize, tail: usize, relation: Option<String>) -> Promise {
        self.ask(Question::LookInside, [head, tail], relation)
    }

    fn ask(&self, question: Question, pair: [usize; 2], relation: Option<String>) -> Promise {
        promise(self.0.clone().ask(question, pair, relation))
    }
}

/// A clock, since the standard library has none in a browser.
fn seconds() -> f64 {
    milliseconds() / 1e3
}

fn reporter(on_progress: Function) -> impl FnMut(Progress) {
    move |Progress { stage, done, total }| {
        let stage = match stage {
            Stage::Entities => "entities",
            Stage::Relations => "relations",
        };
        // A listener that throws does not stop the work.
        on_progress.call3(&JsValue::NULL, &stage.into(), &done.into(), &total.into()).ok();
    }
}

fn read_options(json: &str) -> Result<Options, String> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase", deny_unknown_fields)]
    struct Given {
        threshold: Option<f32>,
        #[serde(default)]
        skip_unknown_types: bool,
        #[serde(default)]
        all_relations: bool,
    }
    let Given { threshold, skip_unknown_types, all_relations } =
        serde_json::from_str(json).map_err(|error| error.to_string())?;
    let usual = Options::default();
    let threshold = threshold.unwrap_or(usual.threshold);
    Ok(Options { threshold, skip_unknown_types, all_relations, ..usual })
}

fn promise(work: impl Future<Output = Result<JsValue, Failure>> + 'static) -> Promise {
    future_to_promise(async { Ok(work.await?) })
}
