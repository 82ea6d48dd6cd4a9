//! A finished model that completes the labels for another.

use std::path::Path;

use anyhow::{Result, ensure};
use ncdre_kernels::Kernels;
use ncdre_model::{ModelConfig, ModelFile, Precision};
use ncdre_pipeline::Pipeline;

use crate::files;

#[derive(Clone)]
pub struct Teacher {
    model: ModelFile,
    /// Of its file.
    pub crc32: u32,
}

impl Teacher {
    pub fn read(path: &Path) -> Result<Self> {
        let (model, crc32) = files::read_model(Some(path))?;
        Ok(Self { model, crc32 })
    }

    pub fn check(&self, pupil: &ModelConfig) -> Result<()> {
        let ModelConfig { relations, entity_types, .. } = &self.model.config;
        let same_relations =
            relations.iter().map(|it| &it.id).eq(pupil.relations.iter().map(|it| &it.id));
        ensure!(
            same_relations && *entity_types == pupil.entity_types,
            "its teacher has other relations or entity types than the recipe"
        );
        Ok(())
    }

    pub fn extractor<B: Kernels>(&self, device: &B::Device) -> Result<Pipeline<B>> {
        Ok(Pipeline::new(self.model.clone(), Precision::fastest_on::<B>(), device)?)
    }
}
