//! One test program, so that Burn is linked once. `cargo xtask test` builds the commands first.

mod augmentation;
mod backends;
mod corpora;
mod encoders;
mod entities;
mod explain;
mod extract;
mod finetune;
mod golden;
mod graph;
mod inspection;
mod int8;
mod long_text;
mod losses;
mod measuring;
mod media;
#[cfg(target_arch = "x86_64")]
mod mixed_precision;
mod model_file;
mod named;
mod parity;
mod real_text;
mod released;
mod scoring;
mod support;
mod text;
mod training;
