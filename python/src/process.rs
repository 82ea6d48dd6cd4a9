//! Values that do not survive a fork, since they hold threads or a position in a file.

use std::{mem, process};

use pyo3::PyResult;
use pyo3::exceptions::PyRuntimeError;

/// Only the process that made it may use or drop the value.
pub struct ProcessLocal<T> {
    value: Option<T>,
    owner: u32,
}

impl<T> ProcessLocal<T> {
    pub fn new(value: T) -> Self {
        Self { value: Some(value), owner: process::id() }
    }

    pub fn is_inherited(&self) -> bool {
        self.owner != process::id()
    }

    pub fn get(&self) -> PyResult<&T> {
        let inherited = || PyRuntimeError::new_err("this began before a fork: begin it again");
        self.value.as_ref().filter(|_| !self.is_inherited()).ok_or_else(inherited)
    }
}

impl<T> Drop for ProcessLocal<T> {
    fn drop(&mut self) {
        // Dropping it could wait for a lock that a thread of the parent held.
        if self.is_inherited() {
            mem::forget(self.value.take());
        }
    }
}
