//! Fits a model's threshold and calibration to labelled documents that it was not trained on.

use anyhow::{Context, Result, ensure};
use ncdre_document::{Document, Fact};
use ncdre_kernels::backend::Cpu;
use ncdre_model::ncdre::{CLASS_BIASES, THRESHOLD_CLASS};
use ncdre_model::{Calibration, ModelFile, Precision};
use ncdre_pipeline::{Margin, Options, Pipeline};
use pollster::block_on;

use crate::evaluate::par_map;
use crate::scoring::Scope;
use crate::scoring::shown::Judgement;
use crate::symmetry;

/// With fewer labelled facts than this, the fit would be mostly noise.
const MIN_FACTS: usize = 100;
/// The farthest that the threshold moves, in logits.
const MAX_SHIFT: f64 = 4.0;
/// The width, in logits, of the sigmoid that smooths the threshold. A fact near the threshold
/// counts in part, so that no single fact decides the best shift.
const SOFTNESS: f64 = 0.1;
/// The F-score is flat near its maximum, so giving up this much of it gains a good deal of
/// precision.
const F_SCORE_TOLERANCE: f64 = 0.002;
const KNEES: [f32; 5] = [0.0, 1.0, 2.0, 3.0, 4.0];
const MAX_TEMPERATURE: f64 = 8.0;

/// What the threshold and the scores are fitted for.
#[derive(Clone, Copy)]
pub struct Goal {
    /// Whether the model gets only the text, and its facts are judged as they are shown.
    pub find_entities: bool,
    /// The β of the F-score that is maximised. Below 1, precision counts for more than recall.
    pub beta: f64,
}

/// The model's margins on some documents. A margin is a relation's logit minus the logit of the
/// pair's threshold class.
#[derive(Default)]
struct Margins {
    candidates: Vec<Candidate>,
    /// For each labelled fact, the highest margin that the model gives it.
    gold: Vec<f64>,
}

/// A fact that the model reports if the threshold is low enough.
struct Candidate {
    margin: f64,
    /// If the threshold is below this margin, a fact that restates this one is shown in its place.
    restated_below: f64,
    is_right: bool,
}

/// Moves the threshold to the highest value whose F-score is close to the best. Then fits the
/// calibration by maximum likelihood, so that a reported fact's score estimates the probability
/// that the fact is right.
pub fn calibrate(mut model: ModelFile, gold: &[Document], goal: Goal) -> Result<ModelFile> {
    ensure!(goal.beta > 0.0 && goal.beta.is_finite(), "beta must be above 0");
    let facts: usize = gold.iter().map(|document| document.facts.len()).sum();
    ensure!(facts >= MIN_FACTS, "calibrating needs {MIN_FACTS} facts, and there are {facts}");
    let margins = Margins::measure(&model, gold, goal)?;
    ensure!(margins.candidates.iter().any(|it| it.is_right), "the model finds none of the facts");

    let shift = margins.best_shift(goal.beta);
    model.config.calibration = margins.fit_calibration(shift);
    let biases = model.weights.get_mut(CLASS_BIASES).context("the model has no classifier")?;
    biases.as_mut_slice::<f32>()?[THRESHOLD_CLASS] += shift as f32;
    let Calibration { temperature, knee } = model.config.calibration;
    let [precision, recall] = margins.precision_and_recall(shift).map(|ratio| 100.0 * ratio);
    eprintln!(
        "the threshold moves by {shift:.2}, for precision {precision:.1} and recall {recall:.1}; \
         temperature {temperature:.2}, knee {knee}"
    );
    Ok(model)
}

impl Margins {
    fn measure(model: &ModelFile, gold: &[Document], goal: Goal) -> Result<Self> {
        let pipeline = Pipeline::<Cpu>::new(model.clone(), Precision::Int8, &Default::default())?;
        let scope = Scope::of(gold);
        let parts = par_map::<Cpu, _, _>(gold, |gold| {
            let input = if goal.find_entities { gold.raw() } else { gold.unlabelled() };
            let mut predicted = block_on(candidates(&pipeline, input))
                .with_context(|| format!("the document {:?}", gold.id))?;
            predicted.facts.retain(|fact| scope.covers(fact, gold));
            let gold = &mut gold.clone();
            symmetry::orient(gold, &model.config);
            symmetry::orient(&mut predicted, &model.config);
            Ok(match goal.find_entities {
                true => Self::as_shown(&predicted, gold),
                false => Self::between_given_entities(&predicted, gold),
            })
        })?;
        Ok(parts.into_iter().fold(Self::default(), |mut all, part| {
            all.candidates.extend(part.candidates);
            all.gold.extend(part.gold);
            all
        }))
    }

    fn as_shown(predicted: &Document, gold: &Document) -> Self {
        let highest = |indices: Vec<usize>| highest(indices.iter().map(|&at| &predicted.facts[at]));
        let Judgement { right, matches } = Judgement::new(predicted, gold);
        let candidates = predicted.facts.iter().zip(right).zip(predicted.restatements());
        let candidates = candidates.map(|((fact, is_right), restated)| Candidate {
            margin: margin(fact),
            restated_below: highest(restated).min(margin(fact)),
            is_right,
        });
        Self { candidates: candidates.collect(), gold: matches.into_iter().map(highest).collect() }
    }

    fn between_given_entities(predicted: &Document, gold: &Document) -> Self {
        let same = |a: &Fact, b: &Fact| {
            (a.head, a.tail, &a.relation.id) == (b.head, b.tail, &b.relation.id)
        };
        let is_counted = |fact: &&Fact| !gold.ignored_pairs.contains(&[fact.head, fact.tail]);
        let candidates = predicted.facts.iter().filter(is_counted).map(|fact| Candidate {
            margin: margin(fact),
            restated_below: f64::NEG_INFINITY,
            is_right: gold.facts.iter().any(|label| same(label, fact)),
        });
        let best = |label| highest(predicted.facts.iter().filter(|fact| same(label, fact)));
        Self {
            candidates: candidates.collect(),
            gold: gold.facts.iter().filter(is_counted).map(best).collect(),
        }
    }

    fn precision_and_recall(&self, shift: f64) -> [f64; 2] {
        let above = |margin: f64| sigmoid((margin - shift) / SOFTNESS);
        let (mut reported, mut right) = (f64::MIN_POSITIVE, 0.0);
        for candidate in &self.candidates {
            let weight = above(candidate.margin) - above(candidate.restated_below);
            reported += weight;
            right += weight * f64::from(candidate.is_right);
        }
        [
            right / reported,
            self.gold.iter().copied().map(above).sum::<f64>() / self.gold.len() as f64,
        ]
    }

    fn best_shift(&self, beta: f64) -> f64 {
        let f_score = |shift: f64| {
            let [precision, recall] = self.precision_and_recall(shift);
            (1.0 + beta * beta) * precision * recall / (beta * beta * precision + recall)
        };
        let shifts = || grid(-MAX_SHIFT, MAX_SHIFT);
        let enough = shifts().map(f_score).fold(0.0, f64::max) - F_SCORE_TOLERANCE;
        shifts().filter(|&shift| f_score(shift) >= enough).fold(-MAX_SHIFT, f64::max)
    }

    fn fit_calibration(&self, shift: f64) -> Calibration {
        let log_likelihood = |calibration: Calibration| -> f64 {
            let reported =
                self.candidates.iter().filter(|it| it.restated_below <= shift && shift < it.margin);
            let likelihood = |candidate: &Candidate| {
                let log_odds = f64::from(calibration.log_odds((candidate.margin - shift) as f32));
                sigmoid(if candidate.is_right { log_odds } else { -log_odds })
            };
            reported.map(|candidate| likelihood(candidate).ln()).sum()
        };
        let all = grid(0.25, MAX_TEMPERATURE)
            .flat_map(|it| KNEES.map(|knee| Calibration { temperature: it as f32, knee }));
        let best = all.map(|it| (log_likelihood(it), it)).max_by(|a, b| a.0.total_cmp(&b.0));
        best.expect("there are calibrations to try").1
    }
}

/// The document with every fact that some threshold would report. Each fact's `score` holds its
/// margin.
async fn candidates(pipeline: &Pipeline<Cpu>, input: Document) -> ncdre_model::Result<Document> {
    let mut reading = pipeline.read(input, Options::default(), |_| ()).await?;
    let margins = pipeline.margins(&mut reading, -(MAX_SHIFT + 6.0 * SOFTNESS) as f32).await?;
    let fact = |Margin { head, tail, relation, margin }| Fact {
        score: Some(margin),
        ..Fact::confirmed(head, tail, pipeline.config().relations[relation].clone())
    };
    Ok(Document { facts: margins.into_iter().map(fact).collect(), ..reading.into_document() })
}

fn margin(fact: &Fact) -> f64 {
    fact.score.map_or(f64::NEG_INFINITY, f64::from)
}

fn highest<'a>(facts: impl Iterator<Item = &'a Fact>) -> f64 {
    facts.map(margin).fold(f64::NEG_INFINITY, f64::max)
}

/// The values from `min` to `max`, in steps of 0.05.
fn grid(min: f64, max: f64) -> impl Iterator<Item = f64> {
    (0..).map(move |step| min + f64::from(step) / 20.0).take_while(move |&it| it <= max)
}

fn sigmoid(x: f64) -> f64 {
    1.0 / (1.0 + (-x).exp())
}
