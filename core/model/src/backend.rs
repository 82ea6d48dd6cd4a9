//! The back ends that inference runs on.

pub type Cpu = burn::backend::Flex;
