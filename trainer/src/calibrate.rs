//! Fits a model's threshold and calibration to labelled documents that it was not trained on.

use anyhow::{Context, Result, ensure};
use ncdre_document::Document;
use ncdre_kernels::backend::Cpu;
use ncdre_model::ncdre::{CLASS_BIASES, THRESHOLD_CLASS};
use ncdre_model::{Calibration, ModelFile, Precision};
use ncdre_pipeline::{Clues, Options, Pipeline};

use crate::evaluate::each;
use crate::scoring::calibration::verdicts;

/// With fewer, a fit would be mostly noise.
const LEAST_FACTS: usize = 100;
/// The farthest that the threshold moves, in logits.
const MAX_SHIFT: f64 = 4.0;
/// A fact this near to the threshold counts partly, so that no single one decides where that goes.
const SOFTNESS: f64 = 0.1;
/// F1 is flat round its best, so this little of it buys a good deal of precision.
const SPARE_F1: f64 = 0.002;
const KNEES: [f32; 5] = [0.0, 1.0, 2.0, 3.0, 4.0];
/// At this temperature no score rounds to 1, so each gives its logits back.
const WIDE: f64 = 8.0;

/// A fact's logit above the threshold's, and whether the fact is right.
type Margin = (f64, bool);

/// Moves the threshold to the highest with about the best F1. The calibration then makes the scores
/// of the reported facts likeliest, as chances that they are right.
pub fn calibrate(mut model: ModelFile, gold: &[Document]) -> Result<ModelFile> {
    let facts: usize = gold.iter().map(|document| document.facts.len()).sum();
    ensure!(facts >= LEAST_FACTS, "calibrating needs {LEAST_FACTS} facts, and there are {facts}");
    let margins = margins(&model, gold)?;
    ensure!(margins.iter().any(|it| it.1), "the model finds none of the facts");

    let soft_f1 = |shift: f64| {
        let shares = margins.iter().map(|&(it, right)| (sigmoid((it - shift) / SOFTNESS), right));
        let (reported, right) =
            shares.fold((0.0, 0.0), |sums, it| (sums.0 + it.0, sums.1 + it.0 * f64::from(it.1)));
        2.0 * right / (reported + facts as f64)
    };
    let shifts = || steps(-MAX_SHIFT, MAX_SHIFT);
    let enough = shifts().map(soft_f1).fold(0.0, f64::max) - SPARE_F1;
    let shift = shifts().filter(|&shift| soft_f1(shift) >= enough).fold(-MAX_SHIFT, f64::max);

    let likelihood = |calibration: Calibration| -> f64 {
        let reported = margins.iter().filter(|&&(margin, _)| margin > shift);
        let signed = reported.map(|&(it, right)| if right { it - shift } else { shift - it });
        signed.map(|margin| sigmoid(calibration.log_odds(margin as f32).into()).ln()).sum()
    };
    let candidates = steps(0.25, WIDE)
        .flat_map(|it| KNEES.map(|knee| Calibration { temperature: it as f32, knee }));
    let best = candidates.map(|it| (likelihood(it), it)).max_by(|a, b| a.0.total_cmp(&b.0));
    model.config.calibration = best.expect("there are candidates").1;
    let biases = model.weights.get_mut(CLASS_BIASES).context("the model has no classifier")?;
    biases.as_mut_slice::<f32>()?[THRESHOLD_CLASS] += shift as f32;
    let Calibration { temperature, knee } = model.config.calibration;
    eprintln!("the threshold moves by {shift:.2}; temperature {temperature:.2}, knee {knee}");
    Ok(model)
}

fn margins(model: &ModelFile, gold: &[Document]) -> Result<Vec<Margin>> {
    let mut model = model.clone();
    model.config.calibration = Calibration { temperature: WIDE as f32, knee: 0.0 };
    let extractor = Pipeline::<Cpu>::new(model, Precision::Int8, &Default::default())?;
    let threshold = sigmoid(-(MAX_SHIFT + 6.0 * SOFTNESS) / WIDE) as f32;
    let options = Options { threshold, clues: Clues::Top(0), ..Options::default() };
    let judged = each::<Cpu, _, _>(gold, |gold| {
        let reading = pollster::block_on(extractor.extract(gold.clone(), options, |_| ()))
            .with_context(|| format!("the document {:?}", gold.id))?;
        Ok(verdicts(&reading.document().facts, gold))
    })?;
    let margin = |(score, right): (f64, bool)| (WIDE * (score / (1.0 - score)).ln(), right);
    Ok(judged.into_iter().flatten().map(margin).collect())
}

fn steps(least: f64, most: f64) -> impl Iterator<Item = f64> {
    (0..).map(move |step| least + f64::from(step) / 20.0).take_while(move |&it| it <= most)
}

fn sigmoid(x: f64) -> f64 {
    1.0 / (1.0 + (-x).exp())
}
