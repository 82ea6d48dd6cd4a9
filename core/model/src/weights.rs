//! A module's parameters by name, such as `ncdre.decoder.layers.0.sm_msa.query.weight`.

use std::collections::{BTreeMap, HashMap};

use burn::module::{ModuleMapper, ModuleVisitor, Param, ParamId};
use burn::prelude::*;

use crate::error::{Error, Result};

/// Named f32 tensors on the host.
pub type Weights = BTreeMap<String, TensorData>;

/// Decodes the little-endian bytes of a safetensors F32 tensor.
pub fn f32_values(bytes: &[u8]) -> Vec<f32> {
    bytes.as_chunks().0.iter().map(|&bytes| f32::from_le_bytes(bytes)).collect()
}

/// Reads every parameter back from its device. This blocks, so it cannot run on a browser's GPU.
pub fn collect<B: Backend>(module: &impl Module<B>) -> Weights {
    let mut collector = Collector { read_values: true, ..Collector::default() };
    module.visit(&mut collector);
    collector.weights
}

/// Every parameter's name. This neither initialises nor reads any values.
pub(crate) fn names<B: Backend>(module: &impl Module<B>) -> HashMap<ParamId, String> {
    let mut collector = Collector::default();
    module.visit(&mut collector);
    collector.names
}

/// Puts `weights` into `module`. A missing, extra or misshapen tensor is an error.
pub fn load<B: Backend, M: Module<B>>(
    module: M,
    mut weights: Weights,
    device: &B::Device,
) -> Result<M> {
    let module = assign(module, |name, shape| match weights.remove(name) {
        None => Err(Error::DamagedModel(format!("the tensor {name} is missing"))),
        Some(data) if data.shape != *shape => Err(Error::DamagedModel(format!(
            "the tensor {name} has shape {}, not {shape}",
            data.shape
        ))),
        Some(data) => Ok(flatten(data, device)),
    })?;
    match weights.keys().next() {
        Some(name) => {
            Err(Error::DamagedModel(format!("the tensor {name} is not part of the model")))
        }
        None => Ok(module),
    }
}

/// Uploads `data` to the device as a flat tensor.
pub fn flatten<B: Backend>(mut data: TensorData, device: &B::Device) -> Tensor<B, 1> {
    data.shape = Shape::new([data.num_elements()]);
    Tensor::from_data(data, device)
}

/// Replaces each parameter with the flat tensor that `source` gives for its name and shape.
pub fn assign<B: Backend, M: Module<B>>(
    module: M,
    source: impl FnMut(&str, &Shape) -> Result<Tensor<B, 1>>,
) -> Result<M> {
    let mut assigner = Assigner { path: Vec::new(), source, error: None };
    let module = module.map(&mut assigner);
    assigner.error.map_or(Ok(module), Err)
}

#[derive(Default)]
struct Collector {
    read_values: bool,
    names: HashMap<ParamId, String>,
    path: Vec<String>,
    weights: Weights,
}

impl<B: Backend> ModuleVisitor<B> for Collector {
    fn enter_module(&mut self, name: &str, _container: &str) {
        self.path.push(name.to_owned());
    }

    fn exit_module(&mut self, _name: &str, _container: &str) {
        self.path.pop();
    }

    fn visit_float<const D: usize>(&mut self, param: &Param<Tensor<B, D>>) {
        self.names.insert(param.id, self.path.join("."));
        if self.read_values {
            self.weights.insert(self.path.join("."), param.val().into_data());
        }
    }
}

struct Assigner<F> {
    path: Vec<String>,
    source: F,
    error: Option<Error>,
}

impl<B: Backend, F: FnMut(&str, &Shape) -> Result<Tensor<B, 1>>> ModuleMapper<B> for Assigner<F> {
    fn enter_module(&mut self, name: &str, _container: &str) {
        self.path.push(name.to_owned());
    }

    fn exit_module(&mut self, _name: &str, _container: &str) {
        self.path.pop();
    }

    fn map_float<const D: usize>(&mut self, param: Param<Tensor<B, D>>) -> Param<Tensor<B, D>> {
        let shape = param.lazy_shape();
        match (self.source)(&self.path.join("."), &shape) {
            Ok(flat) => Param::initialized(param.id, flat.reshape(shape)),
            Err(error) => {
                self.error.get_or_insert(error);
                param
            }
        }
    }
}
