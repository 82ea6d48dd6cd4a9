//! A trained model that makes the pseudo-labels for another.

use std::path::Path;

use anyhow::{Result, ensure};
use ncdre_kernels::Kernels;
use ncdre_model::{ModelConfig, ModelFile, Precision};
use ncdre_pipeline::Pipeline;

use crate::files;

#[derive(Clone)]
pub struct Teacher {
    model: ModelFile,
    /// The checksum of the model's file.
    pub crc32: u32,
}

impl Teacher {
    pub fn read(path: &Path) -> Result<Self> {
        let (model, crc32) = files::read_model(Some(path))?;
        Ok(Self { model, crc32 })
    }

    pub fn check(&self, student: &ModelConfig) -> Result<()> {
        let ModelConfig { relations, entity_types, .. } = &self.model.config;
        let same_relations =
            relations.iter().map(|it| &it.id).eq(student.relations.iter().map(|it| &it.id));
        ensure!(
            same_relations && *entity_types == student.entity_types,
            "its teacher has other relations or entity types than the recipe"
        );
        Ok(())
    }

    pub fn pipeline<B: Kernels>(&self, device: &B::Device) -> Result<Pipeline<B>> {
        Ok(Pipeline::new(self.model.clone(), Precision::fastest_on::<B>(), device)?)
    }
}
