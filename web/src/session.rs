use std::cell::Cell;
use std::rc::Rc;

use ncdre_document::formats::json;
use ncdre_document::{Document, OffsetUnit, foreign_language};
use ncdre_model::{Extractor, Kernels, Options, Progress, Reading};
use wasm_bindgen::JsError;

/// An [`Engine`](crate::Engine) on one back end.
pub struct Session<B: Kernels> {
    extractor: Extractor<B>,
    /// Taken out while a call uses it, so that two calls at once get an error and not a panic.
    reading: Cell<Option<Reading<B>>>,
}

impl<B: Kernels> Session<B> {
    pub fn new(extractor: Extractor<B>) -> Rc<Self> {
        Rc::new(Self { extractor, reading: Cell::new(None) })
    }

    pub fn info(&self) -> String {
        let config = self.extractor.config();
        let info = serde_json::json!({
            "name": self.extractor.name(),
            "parameters": self.extractor.parameters(),
            "entity_types": config.entity_types,
            "relations": config.relations,
        });
        info.to_string()
    }

    pub async fn extract(
        self: Rc<Self>,
        document: Document,
        report: impl FnMut(Progress),
    ) -> Result<String, JsError> {
        self.reading.set(None);
        let reading = self.extractor.extract(document, Options::default(), report).await?;
        let mut json = json::write_document(reading.document(), OffsetUnit::Utf16);
        if let Some(language) = foreign_language(&reading.document().text) {
            json.insert_str(1, &format!(r#""language":{},"#, serde_json::json!(language)));
        }
        self.reading.set(Some(reading));
        Ok(json)
    }

    pub async fn explain(
        self: Rc<Self>,
        pair: [usize; 2],
        relation: Option<String>,
    ) -> Result<String, JsError> {
        let mut reading = (self.reading.take()).ok_or_else(|| {
            JsError::new("no text has been extracted, or another call is running")
        })?;
        let explanation = self.extractor.explain(&mut reading, pair, relation.as_deref()).await;
        let text = &reading.document().text;
        let json =
            explanation.map(|found| json::write_explanation(&found, text, OffsetUnit::Utf16));
        // A text extracted meanwhile is the later one.
        self.reading.set(self.reading.take().or(Some(reading)));
        Ok(json?)
    }
}
