//! Fits a model's threshold and temperature to labelled documents that it was not trained on.

use anyhow::{Context, Result, ensure};
use ncdre_document::Document;
use ncdre_model::backend::Cpu;
use ncdre_model::ncdre::THRESHOLD_CLASS;
use ncdre_model::{Clues, Extractor, ModelFile, Options, Precision};

use crate::evaluate::each;
use crate::relabel::CLASS_BIASES;
use crate::scoring::calibration::verdicts;

/// With fewer, a fit would be mostly noise.
const LEAST_FACTS: usize = 100;
/// The farthest that the threshold moves, in logits.
const MAX_SHIFT: f64 = 4.0;
/// A fact this near to the threshold counts partly, so that no single one decides where that goes.
const SOFTNESS: f64 = 0.5;
/// At this temperature no score rounds to 1, so each gives its logits back.
const WIDE: f64 = 8.0;

/// A fact's logit above the threshold's, and whether the fact is right.
type Margin = (f64, bool);

/// Moves the threshold to the best F1. The temperature then makes the scores of the reported facts
/// likeliest, as chances that they are right. It changes no fact and no order.
pub fn calibrate(mut model: ModelFile, gold: &[Document]) -> Result<ModelFile> {
    let facts: usize = gold.iter().map(|document| document.facts.len()).sum();
    ensure!(facts >= LEAST_FACTS, "calibrating needs {LEAST_FACTS} facts, and there are {facts}");
    let margins = margins(&model, gold)?;
    ensure!(margins.iter().any(|it| it.1), "the model finds none of the facts");

    let soft_f1 = |shift: f64| {
        let shares = margins.iter().map(|&(it, right)| (sigmoid((it - shift) / SOFTNESS), right));
        let (reported, right) =
            shares.fold((0.0, 0.0), |sums, it| (sums.0 + it.0, sums.1 + it.0 * f64::from(it.1)));
        right / (reported + facts as f64)
    };
    let shift = best_of(-MAX_SHIFT, MAX_SHIFT, soft_f1);
    let likelihood = |temperature: f64| {
        let reported = margins.iter().filter(|&&(margin, _)| margin > shift);
        let signed = reported.map(|&(it, right)| if right { it - shift } else { shift - it });
        signed.map(|margin| sigmoid(margin / temperature).ln()).sum()
    };
    model.config.temperature = best_of(0.5, WIDE, likelihood) as f32;
    let biases = model.weights.get_mut(CLASS_BIASES).context("the model has no classifier")?;
    biases.as_mut_slice::<f32>()?[THRESHOLD_CLASS] += shift as f32;
    eprintln!(
        "the threshold moves by {shift:.2}, and the temperature is {:.2}",
        model.config.temperature
    );
    Ok(model)
}

fn margins(model: &ModelFile, gold: &[Document]) -> Result<Vec<Margin>> {
    let mut model = model.clone();
    model.config.temperature = WIDE as f32;
    let extractor = Extractor::<Cpu>::new(model, Precision::Int8, &Default::default())?;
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

/// In steps of 0.05.
fn best_of(least: f64, most: f64, merit: impl Fn(f64) -> f64) -> f64 {
    let values = (0..).map(|step| least + f64::from(step) / 20.0).take_while(|&it| it <= most);
    let best = values.map(|value| (merit(value), value)).max_by(|a, b| a.0.total_cmp(&b.0));
    best.map_or(least, |(_, value)| value)
}

fn sigmoid(x: f64) -> f64 {
    1.0 / (1.0 + (-x).exp())
}
