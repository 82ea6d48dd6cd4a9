//! One test program, so that Burn is linked once. `cargo xtask test` builds the commands first.

mod augmentation;
mod backends;
mod corpora;
#[cfg(target_os = "linux")]
mod cuda;
mod device_choice;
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
#[cfg(feature = "wgpu")]
mod shaders;
mod support;
mod text;
mod training;
