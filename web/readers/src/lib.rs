//! The wasm module that reads web pages, PDF, Word, Excel and e-mail files.
