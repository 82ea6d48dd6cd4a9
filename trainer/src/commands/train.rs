//! `ncdre-train train`.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::Args;
use ncdre_model::Precision;
use ncdre_train::scoring::{Scores, comparison};
use ncdre_train::{Evaluation, Recipe, TestSet, Trainable, Variant, calibrate};

use super::{at_least_one, name_of, write_model};
use crate::backend::{BackendChoice, Job};

#[derive(Args)]
pub struct TrainArgs {
    /// A TOML file, or the name of a built-in recipe
    recipe: PathBuf,
    /// The folder that the recipe's data paths start from
    #[arg(long, value_name = "DIR", default_value = ".")]
    data: PathBuf,
    /// Where checkpoints, logs and models go [default: runs/NAME]
    #[arg(long, value_name = "DIR")]
    run: Option<PathBuf>,
    #[arg(long, value_enum, default_value_t = BackendChoice::Cpu)]
    pub backend: BackendChoice,
    /// Train each of these forms of the model, and compare them
    #[arg(long, value_enum, value_delimiter = ',', value_name = "A,B")]
    variants: Vec<Variant>,
    /// Train once with each of these seeds, and give the mean and the spread
    #[arg(long, value_delimiter = ',', value_name = "1,2")]
    seeds: Vec<u64>,
    /// Use this folder or hub name instead of the recipe's encoder
    #[arg(long, value_name = "NAME")]
    encoder: Option<String>,
    /// For a trial: run at most this many epochs of each stage
    #[arg(long, value_name = "N", value_parser = at_least_one())]
    epochs: Option<usize>,
    /// For a trial: take at most this many documents from each file
    #[arg(long, value_name = "N", value_parser = at_least_one())]
    take: Option<usize>,
}

impl Job for TrainArgs {
    type Output = ();

    fn run<B: Trainable>(self, device: &B::Device) -> Result<()> {
        let mut recipe = Recipe::read(&self.recipe)?;
        recipe.shorten(self.epochs, self.take);
        recipe.encoder = self.encoder.clone().or(recipe.encoder);
        let folder = self.run.clone().unwrap_or_else(|| Path::new("runs").join(&recipe.name));
        let test = recipe.test_set(&self.data)?;
        if self.variants.is_empty() && self.seeds.is_empty() {
            if let Some(scores) = self.train::<B>(&recipe, folder, test.as_ref(), device)? {
                writeln!(io::stdout(), "{scores}")?;
            }
            return Ok(());
        }

        ensure!(test.is_some(), "to compare runs, the recipe needs a test");
        let seeds = if self.seeds.is_empty() { vec![recipe.seed] } else { self.seeds.clone() };
        let mut rows = Vec::new();
        for &variant in if self.variants.is_empty() { &[Variant::Full][..] } else { &self.variants }
        {
            let (name, mut runs) = (name_of(variant), Vec::new());
            for &seed in &seeds {
                let mut recipe = recipe.clone();
                recipe.seed = seed;
                recipe.apply(variant);
                eprintln!("{name}, seed {seed}");
                let folder = folder.join(format!("{name}-{seed}"));
                runs.extend(self.train::<B>(&recipe, folder, test.as_ref(), device)?);
            }
            rows.push((name, runs));
        }
        writeln!(io::stdout(), "{}", comparison::table(&rows))?;
        if rows.len() > 1 {
            writeln!(io::stdout(), "\n{}", comparison::against_first(&rows))?;
        }
        Ok(())
    }
}

impl TrainArgs {
    fn train<B: Trainable>(
        &self,
        recipe: &Recipe,
        folder: PathBuf,
        test: Option<&TestSet>,
        device: &B::Device,
    ) -> Result<Option<Scores>> {
        let run = recipe.run(&self.data, folder)?;
        let calibration = recipe.calibration_set(&self.data)?;
        if let Some(test) = test {
            Evaluation::check(&run.model.config, &test.gold).context("the test data")?;
        }
        let write =
            |name: &str, model: &_| write_model(model, &run.folder.join(format!("{name}.ncdre")));
        let model = run.train::<B>(device, |stage, model| write(stage, model).map(drop))?;
        let mut stored = write(&recipe.name, &model)?;
        if let Some((gold, goal)) = calibration {
            stored = write(&recipe.name, &calibrate(stored, &gold, goal).context("calibrating")?)?;
        }
        let Some(TestSet { gold, known }) = test else { return Ok(None) };
        let precision = Precision::fastest_on::<B>();
        let evaluation = Evaluation { known: known.as_ref(), ..Evaluation::new(precision) };
        let (mut scores, _) = evaluation.run::<B::InnerBackend>(stored, gold, device)?;
        ncdre_train::files::write_atomically(
            &run.folder.join("scores.json"),
            scores.to_json().to_string().as_bytes(),
        )?;
        scores.by_relation.clear();
        Ok(Some(scores))
    }
}
