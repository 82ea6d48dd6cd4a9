//! Errors as Python gets them.

use pyo3::exceptions::PyOSError;
use pyo3::{PyErr, import_exception};

import_exception!(ncdre._errors, DeviceError);
import_exception!(ncdre._errors, InputError);
import_exception!(ncdre._errors, ModelError);

pub fn input(cause: impl ToString) -> PyErr {
    InputError::new_err(cause.to_string())
}

pub fn engine(error: ncdre_engine::Error) -> PyErr {
    match error.kind() {
        "input" => input(error),
        "model" => ModelError::new_err(error.to_string()),
        _ => DeviceError::new_err(error.to_string()),
    }
}

pub fn graph(error: ncdre_graph::Error) -> PyErr {
    match error {
        ncdre_graph::Error::Output(error) => error.into(),
        ncdre_graph::Error::Store(_) => PyOSError::new_err(error.to_string()),
        _ => input(error),
    }
}
