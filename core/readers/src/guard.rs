//! Keeps a bad file from costing more than itself.

use std::io::Read;

use ncdre_formats::ReadError;

/// The name of the threads that run the parsers. A panic on one becomes the file's error, so a
/// program's panic hook need not print it.
pub const PARSER_THREAD: &str = "ncdre-parser";
/// The most that a file, or one message of an mbox file, may take once it is unzipped.
pub const MAX_FILE_BYTES: usize = 256 << 20;

pub fn read_whole(bytes: impl Read, limit: usize) -> Result<Vec<u8>, ReadError> {
    let mut whole = Vec::new();
    match bytes.take(limit as u64 + 1).read_to_end(&mut whole)? {
        0 => Err("the file is empty".into()),
        size if size > limit => Err(too_large("the file", limit)),
        _ => Ok(whole),
    }
}

pub fn too_large(what: &str, limit: usize) -> ReadError {
    format!("{what} is over the limit of {} MiB", limit >> 20).into()
}

pub fn too_deep(limit: usize) -> ReadError {
    format!("it is nested deeper than the limit of {limit} levels").into()
}

/// Runs a parser on a thread of its own, whose stack has room for the limits on nesting.
#[cfg(not(target_family = "wasm"))]
pub fn guarded<T: Send>(
    parse: impl FnOnce() -> Result<T, ReadError> + Send,
) -> Result<T, ReadError> {
    const STACK_BYTES: usize = 64 << 20;
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().name(PARSER_THREAD.into()).stack_size(STACK_BYTES);
        thread.spawn_scoped(scope, parse)?.join().unwrap_or_else(|panic| {
            let message = panic.downcast_ref::<String>().map(String::as_str);
            let message = message.or(panic.downcast_ref::<&str>().copied()).unwrap_or_default();
            Err(format!("its parser failed, so it may be damaged: {message}").into())
        })
    })
}

/// In wasm a panic is a trap, which JavaScript catches.
#[cfg(target_family = "wasm")]
pub fn guarded<T>(parse: impl FnOnce() -> Result<T, ReadError>) -> Result<T, ReadError> {
    parse()
}

#[test]
fn a_panic_becomes_an_error() {
    let error = guarded::<()>(|| panic!("index {} is out of range", 7)).unwrap_err();
    assert!(error.to_string().ends_with("damaged: index 7 is out of range"), "{error}");
}
