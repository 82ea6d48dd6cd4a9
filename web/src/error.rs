//! Errors as JavaScript gets them.

use js_sys::Reflect;
use ncdre_formats::ReadError;
use wasm_bindgen::prelude::*;

#[wasm_bindgen(typescript_custom_section)]
const NCDRE_ERROR: &str =
    "export interface NcdreError extends Error { kind: 'input' | 'model' | 'device' }";

/// Becomes an `Error` with a `kind` property, which says what is at fault.
pub struct Failure {
    kind: &'static str,
    message: String,
}

impl Failure {
    /// The caller's text, file or arguments are at fault, and everything works as before.
    pub fn input(message: impl ToString) -> Self {
        Self { kind: "input", message: message.to_string() }
    }
}

impl From<ncdre_engine::Error> for Failure {
    fn from(error: ncdre_engine::Error) -> Self {
        Self { kind: error.kind(), message: error.to_string() }
    }
}

impl From<ReadError> for Failure {
    fn from(error: ReadError) -> Self {
        Self::input(error)
    }
}

impl From<serde_json::Error> for Failure {
    fn from(error: serde_json::Error) -> Self {
        Self::input(error)
    }
}

impl From<Failure> for JsValue {
    fn from(Failure { kind, message }: Failure) -> Self {
        let error = js_sys::Error::new(&message);
        Reflect::set(&error, &"kind".into(), &kind.into()).expect("a new error takes any key");
        error.into()
    }
}
