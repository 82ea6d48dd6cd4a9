//! `ncdre-train eval` and `score`.

use std::collections::HashSet;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use clap::Args;
use ncdre_kernels::backend::Cpu;
use ncdre_model::Precision;
use ncdre_train::scoring::{KnownFacts, Scores, result_file};
use ncdre_train::{Evaluation, augmentation, files, plot, read_any, read_labelled};

use super::ensure_not_an_input;

#[derive(Args)]
pub struct EvalArgs {
    /// [default: the bundled model]
    #[arg(long, value_name = "PATH")]
    model: Option<PathBuf>,
    #[command(flatten)]
    gold: GoldArgs,
    /// Take only the documents whose titles are also in this file
    #[arg(long, value_name = "FILE")]
    only: Option<PathBuf>,
    /// Give the model only the running text, and score its mentions and entities too
    #[arg(long, conflicts_with_all = ["train", "result"])]
    find_entities: bool,
    /// Multiply in f32, as a GPU does, instead of int8
    #[arg(long)]
    exact: bool,
    /// Also write the predictions, as DocRED's result.json
    #[arg(long, value_name = "PATH")]
    result: Option<PathBuf>,
    /// First give every person and organisation another name from the file
    #[arg(long, conflicts_with_all = ["train", "result"])]
    renamed: bool,
    /// Read each sentence as a document of its own
    #[arg(long, conflicts_with_all = ["train", "result", "find_entities"])]
    by_sentence: bool,
    /// Also measure how far a fact's score falls when its clue words are masked
    #[arg(long)]
    faithfulness: bool,
    /// Also plot precision against score, as SVG
    #[arg(long, value_name = "PATH")]
    plot: Option<PathBuf>,
}

#[derive(Args)]
pub struct GoldArgs {
    /// The labelled documents
    #[arg(long, value_name = "FILE")]
    gold: PathBuf,
    /// The DocRED file that was trained on, for Ign F1
    #[arg(long, value_name = "FILE")]
    train: Option<PathBuf>,
    /// Score each relation too
    #[arg(long)]
    by_relation: bool,
    /// Print the scores as JSON, in 0..1
    #[arg(long)]
    json: bool,
}

pub fn eval(args: &EvalArgs) -> Result<()> {
    let (model, _) = files::read_model(args.model.as_deref())?;
    // A test set whose labels are kept secret can be predicted, though not scored.
    let documents = args.result.as_ref().map(|_| read_any(&args.gold.gold)).transpose()?;
    let unlabelled = documents.filter(|all| all.iter().all(|it| !it.done && it.entities.is_some()));
    let is_scored = unlabelled.is_none();
    let (mut gold, known) = match unlabelled {
        Some(documents) => (documents, None),
        None => (read_labelled(&args.gold.gold)?, args.gold.known_facts()?),
    };
    if let Some(path) = &args.only {
        let titles: HashSet<_> = read_labelled(path)?.into_iter().map(|it| it.id).collect();
        gold.retain(|document| titles.contains(&document.id));
        ensure!(!gold.is_empty(), "{} shares no title with the gold file", path.display());
    }
    if args.renamed {
        gold = augmentation::renamed(&gold);
    }
    if args.by_sentence {
        gold = gold.iter().flat_map(augmentation::sentences).collect();
    }
    for path in args.result.iter().chain(&args.plot) {
        let others = [&args.model, &args.gold.train, &args.only].into_iter().flatten();
        ensure_not_an_input(path, others.chain([&args.gold.gold]))?;
    }
    let precision = if args.exact { Precision::F32 } else { Precision::Int8 };
    let evaluation = Evaluation {
        find_entities: args.find_entities,
        precision,
        known: known.as_ref(),
        masks_clues: args.faithfulness,
    };
    let (scores, predicted) = evaluation.run::<Cpu>(model, &gold, &Default::default())?;
    if let Some(path) = &args.result {
        result_file::write(path, &predicted)?;
    }
    if !is_scored {
        eprintln!("{} has no labels, so it is predicted but not scored", args.gold.gold.display());
        return Ok(());
    }
    if let Some(path) = &args.plot {
        files::write_atomically(path, plot::calibration(&scores.calibration)?.as_bytes())?;
    }
    args.gold.print(scores)
}

pub fn score(result: &Path, args: &GoldArgs) -> Result<()> {
    let gold = read_labelled(&args.gold)?;
    args.print(Scores::of_facts(
        &result_file::read(result, &gold)?,
        &gold,
        args.known_facts()?.as_ref(),
    ))
}

impl GoldArgs {
    fn known_facts(&self) -> Result<Option<KnownFacts>> {
        self.train.as_ref().map(|train| KnownFacts::read(train, &self.gold)).transpose()
    }

    fn print(&self, mut scores: Scores) -> Result<()> {
        if !self.by_relation {
            scores.by_relation.clear();
        }
        Ok(writeln!(
            io::stdout(),
            "{}",
            if self.json { scores.to_json().to_string() } else { scores.to_string() }
        )?)
    }
}
