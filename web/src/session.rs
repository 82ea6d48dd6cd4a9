use std::cell::{Cell, RefCell};
use std::rc::Rc;

use js_sys::{Float32Array, Object, Reflect};
use ncdre_document::{Definition, Document, OffsetUnit, Schema, Span};
use ncdre_engine::{AsyncExtractor, Options, Progress, Reading};
use ncdre_formats::heatmap::Heatmap;
use ncdre_formats::json;
use wasm_bindgen::JsValue;

use crate::error::Failure;
use crate::lessons::{self, Outcome};
use crate::readings::{Readings, key};

/// A loaded model, and the text that it read last.
pub struct Session {
    pub extractor: AsyncExtractor,
    /// Taken out while a call uses it, so that two calls at once get an error and not a panic.
    reading: Cell<Option<Reading>>,
    /// The readings of earlier texts, which are kept only while relations are being taught.
    kept: RefCell<Option<Readings>>,
}

/// What is asked about one pair.
pub enum Question {
    Explain,
    /// With the JSON of the spans to mask.
    WhatIf(String),
    /// With the JSON of any spans to mask.
    Figure(Option<String>),
    LookInside,
}

impl Session {
    pub fn new(extractor: AsyncExtractor) -> Rc<Self> {
        Rc::new(Self { extractor, reading: Cell::new(None), kept: RefCell::new(None) })
    }

    pub fn info(&self) -> String {
        serde_json::json!(self.extractor.info()).to_string()
    }

    pub fn labels(&self) -> Schema {
        self.extractor.info().schema
    }

    pub async fn set_schema(&self, definitions: Option<&[Definition]>) -> Result<(), Failure> {
        self.extractor.set_schema(definitions).await?;
        self.kept.take();
        Ok(())
    }

    pub async fn teach(&self, definitions: Vec<Definition>) -> Result<Vec<Outcome>, Failure> {
        self.kept.borrow_mut().get_or_insert_default();
        lessons::teach(&self.extractor, definitions).await
    }

    pub async fn extract(
        self: Rc<Self>,
        document: Document,
        options: Options,
        mut report: impl FnMut(Progress),
    ) -> Result<JsValue, Failure> {
        let mut earlier = self.reading.take();
        // An earlier reading of the same text is one that an edit has outdated.
        if let Some(other) = earlier.take_if(|it| it.document().text != document.text) {
            self.keep(other);
        }
        let mut reading = self.extractor.read(document, options, &mut report).await?;
        let earlier = self.take_kept(key(reading.document())).or(earlier);
        earlier.into_iter().for_each(|earlier| reading.reuse(earlier));
        self.extractor.find_facts(&mut reading, options, &mut report).await?;
        let json = json::write_extraction(reading.document(), OffsetUnit::Utf16);
        self.reading.set(Some(reading));
        Ok(json.into())
    }

    pub async fn rescore(
        &self,
        documents: &[String],
        may_encode: bool,
        options: Options,
        mut report: impl FnMut(Progress),
    ) -> Result<JsValue, Failure> {
        let mut results = Vec::new();
        for json in documents {
            let document = json::read_document(json, OffsetUnit::Utf16).map_err(Failure::input)?;
            results.push(match self.facts_of(document, may_encode, options, &mut report).await {
                Ok(found) => found.unwrap_or_else(|| "null".to_owned()),
                Err(error) if error.kind() == "input" => {
                    json::write_error(&error.to_string(), error.kind())
                }
                Err(error) => return Err(error.into()),
            });
        }
        Ok(format!("[{}]", results.join(",")).into())
    }

    /// The document with its facts, as JSON, or `None` if it was not kept and may not be encoded.
    async fn facts_of(
        &self,
        document: Document,
        may_encode: bool,
        options: Options,
        report: &mut dyn FnMut(Progress),
    ) -> ncdre_engine::Result<Option<String>> {
        let (wanted, mut last) = (key(&document), self.reading.take());
        let matching = last.take_if(|reading| key(reading.document()) == wanted);
        self.reading.set(last);
        let is_last = matching.is_some();
        let mut reading = match matching.or_else(|| self.take_kept(wanted)) {
            Some(reading) => reading,
            None if may_encode => self.extractor.read(document, options, report).await?,
            None => return Ok(None),
        };
        let found = self.extractor.find_facts(&mut reading, options, report).await;
        let json = found.map(|()| json::write_document(reading.document(), OffsetUnit::Utf16));
        if is_last {
            self.reading.set(self.reading.take().or(Some(reading)));
        } else {
            self.keep(reading);
        }
        json.map(Some)
    }

    fn keep(&self, reading: Reading) {
        if let Some(kept) = &mut *self.kept.borrow_mut() {
            kept.put(reading);
        }
    }

    fn take_kept(&self, key: u64) -> Option<Reading> {
        self.kept.borrow_mut().as_mut()?.take(key)
    }

    pub async fn ask(
        self: Rc<Self>,
        question: Question,
        pair: [usize; 2],
        relation: Option<String>,
    ) -> Result<JsValue, Failure> {
        let mut reading = (self.reading.take()).ok_or_else(|| {
            Failure::input("no text has been extracted, or another call is running")
        })?;
        let answer = self.answer(question, &mut reading, pair, relation.as_deref()).await;
        // A text extracted meanwhile is the later one.
        self.reading.set(self.reading.take().or(Some(reading)));
        answer
    }

    async fn answer(
        &self,
        question: Question,
        reading: &mut Reading,
        pair: [usize; 2],
        relation: Option<&str>,
    ) -> Result<JsValue, Failure> {
        let explanation = match question {
            Question::Explain => self.extractor.explain(reading, pair, relation).await?,
            Question::WhatIf(spans) => {
                let hidden = read_spans(&spans, reading)?;
                self.extractor.what_if(reading, pair, relation, &hidden).await?
            }
            Question::Figure(spans) => {
                let hidden = spans.map_or(Ok(Vec::new()), |spans| read_spans(&spans, reading))?;
                let explanation = match hidden[..] {
                    [] => self.extractor.explain(reading, pair, relation).await?,
                    _ => self.extractor.what_if(reading, pair, relation, &hidden).await?,
                };
                let mut heatmap = Heatmap::new(reading.document(), &explanation, relation);
                heatmap.masked = hidden;
                return Ok(heatmap.to_svg().into());
            }
            Question::LookInside => {
                let Some(inside) = self.extractor.look_inside(reading, pair, relation).await?
                else {
                    return Ok(JsValue::NULL);
                };
                let layout =
                    json::write_layout(&inside, &reading.document().text, OffsetUnit::Utf16);
                return Ok(object([
                    ("layout", layout.into()),
                    ("smMsa", Float32Array::from(&inside.sm_msa[..]).into()),
                    ("cMsa", Float32Array::from(&inside.c_msa[..]).into()),
                ]));
            }
        };
        Ok(json::write_explanation(&explanation, &reading.document().text, OffsetUnit::Utf16)
            .into())
    }
}

fn read_spans(spans: &str, reading: &Reading) -> Result<Vec<Span>, Failure> {
    json::read_spans(spans, &reading.document().text, OffsetUnit::Utf16).map_err(Failure::input)
}

fn object<const N: usize>(entries: [(&str, JsValue); N]) -> JsValue {
    let object = Object::new();
    for (key, value) in entries {
        Reflect::set(&object, &key.into(), &value).expect("a new object takes any key");
    }
    object.into()
}
