//! One test program, so that Burn is linked once. `cargo xtask test` builds the commands first.

mod backends;
mod explain;
mod extract;
mod formats;
mod long_text;
mod model_file;
mod parity;
mod support;
mod training;
