//! The part of the API that is about relations of a caller's own.

use js_sys::{Function, Promise};
use ncdre_document::{Definition, Meaning};
use ncdre_formats::schema_file;
use wasm_bindgen::prelude::*;

use crate::error::Failure;
use crate::{Engine, lessons, promise, read_options, reporter};

#[wasm_bindgen]
impl Engine {
    /// From now on, looks only for these relations, a JSON list of `Definition`. With none, it
    /// looks for the model's own again. A schema that is refused changes nothing.
    #[wasm_bindgen(js_name = setSchema, unchecked_return_type = "Promise<void>")]
    pub fn set_schema(&self, definitions: Option<String>) -> Promise {
        let session = self.0.clone();
        promise(async move {
            let definitions: Option<Vec<Definition>> =
                definitions.as_deref().map(serde_json::from_str).transpose()?;
            session.set_schema(definitions.as_deref()).await.map(|()| JsValue::UNDEFINED)
        })
    }

    /// The text of a schema file as a JSON list of `Definition`. An error names the line at fault.
    #[wasm_bindgen(js_name = readSchema)]
    pub fn read_schema(&self, text: &str) -> Result<String, Failure> {
        let definitions = schema_file::read(text, &self.0.labels().entity_types);
        Ok(serde_json::to_string(&definitions.map_err(Failure::input)?)?)
    }

    /// The schema file for `lessons`, which are as `teach` takes them. Throws if one is invalid.
    #[wasm_bindgen(js_name = writeSchema)]
    pub fn write_schema(&self, lessons: &str) -> Result<String, Failure> {
        let definitions = lessons::read(lessons)?;
        Definition::check_all(&definitions, &self.0.labels().entity_types)
            .map_err(Failure::input)?;
        Ok(schema_file::write(&definitions))
    }

    /// The id of the model's relation that `name` stands for, in either direction.
    pub fn meaning(&self, name: &str) -> Option<String> {
        let mut labels = self.0.labels();
        let Meaning { relation, .. } = labels.meaning(name)?;
        Some(labels.relations.swap_remove(relation).id)
    }

    /// As `setSchema`, for a schema that changes with every decision. `lessons` is the JSON of
    /// `{definitions, decided}`, with what `markDecisions` gave and the latest last. A definition
    /// that is refused is left out. The result is a JSON list of `Outcome`.
    ///
    /// Until the next `setSchema`, each text that is read is kept for `rescore`, up to 256 MB.
    #[wasm_bindgen(unchecked_return_type = "Promise<string>")]
    pub fn teach(&self, lessons: String) -> Promise {
        let session = self.0.clone();
        promise(async move {
            let outcomes = session.teach(lessons::read(&lessons)?).await?;
            Ok(serde_json::to_string(&outcomes)?.into())
        })
    }

    /// Finds the facts of documents that give their entities, and leaves the text last extracted as
    /// the one to ask about. The result is a JSON list with a `FileDocument` or an `ErrorRecord` for
    /// each. A document that was not kept gets `null`, unless `mayEncode` is set.
    #[wasm_bindgen(unchecked_return_type = "Promise<string>")]
    pub fn rescore(
        &self,
        documents: Vec<String>,
        #[wasm_bindgen(js_name = mayEncode)] may_encode: bool,
        #[wasm_bindgen(js_name = onProgress, unchecked_param_type = "OnProgress")]
        on_progress: Function,
        options: String,
    ) -> Promise {
        let session = self.0.clone();
        promise(async move {
            let options = read_options(&options).map_err(Failure::input)?;
            session.rescore(&documents, may_encode, options, reporter(on_progress)).await
        })
    }
}
