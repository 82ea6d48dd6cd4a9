//! Loads the model that the command line asks for.

use std::path::Path;

use anyhow::Result;
use ncdre_engine::{Device, DeviceInfo, Extractor, Model, Schema, Settings};
use ncdre_formats::Labels;

use crate::args::{BackendChoice, EngineArgs};
use crate::schema;

/// Starts `model` as `args` ask, and says where it runs.
pub fn start(model: Model, args: &EngineArgs) -> Result<(Extractor, KnownDevice)> {
    let device = match args.backend {
        BackendChoice::Auto => Device::Auto,
        BackendChoice::Wgpu => Device::Gpu,
        BackendChoice::Cpu => Device::Cpu,
    };
    let settings = Settings { device, exact: args.exact, ..Settings::default() };
    let extractor = load(model, args.model.as_deref(), settings)?;
    let own = extractor.info().schema;
    if let Some(definitions) = schema::definitions(args, &own)? {
        extractor.set_schema(Some(&definitions))?;
        schema::warn_of_suggestions(&definitions, &own);
    }
    let device = extractor.device().clone();
    eprintln!("ncdre: running on {device}");
    Ok((extractor, KnownDevice(device)))
}

/// Where the model was last said to run.
pub struct KnownDevice(DeviceInfo);

impl KnownDevice {
    /// A notice, if the work has moved or a GPU has been passed over since the last one.
    pub fn news(&mut self, extractor: &Extractor) -> Option<String> {
        let now = extractor.device();
        (self.0 != *now).then(|| {
            self.0 = now.clone();
            format!("now running on {now}")
        })
    }
}

/// An error that is the model's fault names its file.
pub fn load(model: Model, path: Option<&Path>, settings: Settings) -> Result<Extractor> {
    Extractor::new(model, settings).map_err(|error| match path {
        Some(path) if error.kind() == "model" => {
            anyhow::Error::new(error).context(path.display().to_string())
        }
        _ => error.into(),
    })
}

/// The labels that the extractor can give.
pub fn labels(extractor: &Extractor) -> Labels {
    let Schema { entity_types, relations, .. } = extractor.info().schema;
    let own = relations.into_iter().map(|it| (it.id, it.label));
    let named = extractor.schema().into_iter().flatten().map(|it| it.name.trim().to_owned());
    Labels {
        entity_types: entity_types.into_iter().collect(),
        relations: named.map(|name| (name.clone(), name)).chain(own).collect(),
    }
}
