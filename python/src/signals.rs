//! Waiting without the GIL, in a way that Ctrl-C can end.

use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;

/// How long a signal may wait for its Python handler.
const INTERVAL: Duration = Duration::from_millis(50);

/// Calls `attempt` with a timeout until it gives a value, or a signal's handler raises.
pub fn wait<T: Send>(
    py: Python<'_>,
    mut attempt: impl FnMut(Duration) -> Option<T> + Send,
) -> PyResult<T> {
    loop {
        if let Some(value) = py.detach(|| attempt(INTERVAL)) {
            return Ok(value);
        }
        py.check_signals()?;
    }
}

/// Waits for the next message of a thread that sends one unless it has panicked.
pub fn receive<T: Send>(py: Python<'_>, receiver: &mut Receiver<T>) -> PyResult<T> {
    wait(py, move |timeout| match receiver.recv_timeout(timeout) {
        Err(RecvTimeoutError::Timeout) => None,
        received => Some(received.map_err(|_| PyRuntimeError::new_err("ncdre crashed"))),
    })?
}

/// Waits for `work` on a thread of its own. After Ctrl-C, it runs to its end in the background.
pub fn run<T: Send + 'static>(
    py: Python<'_>,
    work: impl FnOnce() -> PyResult<T> + Send + 'static,
) -> PyResult<T> {
    let (sender, mut receiver) = mpsc::channel();
    thread::Builder::new().spawn(move || drop(sender.send(work())))?;
    receive(py, &mut receiver)?
}
