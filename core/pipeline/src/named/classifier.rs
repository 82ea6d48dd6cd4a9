//! A linear classifier for one relation, which starts from its name and is fitted to its examples.
//!
//! The fit is a support vector machine with the squared hinge loss, whose prior is what the name
//! says. The constants were chosen on the training part of CORE and on the corpus's free relations.

use std::sync::Arc;

use ncdre_document::Meaning;
use ncdre_model::Calibration;
use ncdre_model::ncdre::margins;

use super::examples::ReadExample;
use super::pair::{Pair, add_scaled, dot};

/// A new name's margin is `16 × (its vector · the pair's) + 15 × (its words · the clues) − 6`.
const NAME_VECTOR_SCALE: f32 = 16.0;
const NAME_WORDS_SCALE: f32 = 15.0;
const NAME_BIAS: f32 = -6.0;
/// Many suggestions are wrong, and a pair that misses is very unlikely to be right. So their
/// margins are scaled by these to give log odds, above the threshold and below it.
const SUGGESTION_SLOPES: [f32; 2] = [0.4, 2.5];

/// Once there are examples, the name's margin is scaled by this and then lowered by that.
const PRIOR_SCALE: f32 = 0.25;
const PRIOR_BIAS: f32 = -0.5;
/// The log odds that the fit asks of an example.
const HINGE: f32 = 3.0;
/// The weights of the clue words and of the bias in the kernel, where the pair's vector has 1.
const WORDS_IN_KERNEL: f32 = 2.25;
const BIAS_IN_KERNEL: f32 = 0.25;
const PASSES: usize = 40;

/// A few examples would be outweighed by the negatives, so together they weigh at least this much,
/// and each at most that.
const LEAST_TOTAL_WEIGHT: f32 = 7.0;
const MAX_EXAMPLE_WEIGHT: f32 = 4.0;
/// The weights of the negatives that nobody marked, where a marked one has 1. They are small because
/// such a pair may have the relation after all.
const BYSTANDER_WEIGHT: f32 = 0.2;
const RIVAL_WEIGHTS: [f32; 2] = [0.3, 0.2];
const BACKGROUND_TOTAL_WEIGHT: f32 = 36.0;
/// At most this many examples of the other relations serve as negatives.
const MAX_RIVALS: usize = 300;
/// With no example to hold a relation up, a counterexample weighs only this much.
const LONE_COUNTEREXAMPLE_WEIGHT: f32 = 0.3;

/// What the name alone says.
pub(super) enum Prior {
    /// It is one of the model's own relations.
    Class(Meaning),
    /// It is new, and this pair would express it best.
    Name(Pair),
}

/// All that is known about one relation.
pub(super) struct Lesson {
    pub prior: Prior,
    pub symmetric: bool,
    pub examples: Vec<Arc<ReadExample>>,
    pub counterexamples: Vec<Arc<ReadExample>>,
}

/// A pair's margin is `class margin × weight + vector · w + words · u + bias`.
#[derive(Default)]
pub(crate) struct Classifier {
    class: Option<(Meaning, f32)>,
    /// `w` and `u`. Both are empty for one of the model's classes that has no examples.
    vector: Vec<f32>,
    pub words: Vec<f32>,
    bias: f32,
    has_examples: bool,
}

/// A pair to fit: `sign` is 1 if it has the relation, and otherwise -1.
struct Row<'a> {
    pair: &'a Pair,
    sign: f32,
    weight: f32,
}

impl Classifier {
    /// Fits `lesson`, which is one of `all`. `background` has pairs from unrelated text.
    pub(super) fn fit(lesson: &Lesson, all: &[Lesson], background: &[Pair]) -> Self {
        let has_examples = !lesson.examples.is_empty();
        let (scale, bias) = if has_examples { (PRIOR_SCALE, PRIOR_BIAS) } else { (1.0, 0.0) };
        let scaled = |values: &[f32], by| values.iter().map(|it| it * by * scale).collect();
        let mut classifier = match &lesson.prior {
            Prior::Class(meaning) => {
                Self { class: Some((*meaning, scale)), bias, has_examples, ..Self::default() }
            }
            Prior::Name(name) => Self {
                class: None,
                vector: scaled(&name.vector, NAME_VECTOR_SCALE),
                words: scaled(&name.words, NAME_WORDS_SCALE),
                bias: NAME_BIAS * scale + bias,
                has_examples,
            },
        };

        let weight = if has_examples { 1.0 } else { LONE_COUNTEREXAMPLE_WEIGHT };
        let mut rows: Vec<_> =
            lesson.counterexamples.iter().map(|it| Row::negative(&it.pair, weight)).collect();
        if has_examples {
            let weight = BACKGROUND_TOTAL_WEIGHT / background.len() as f32;
            let unlikely = background.iter().filter(|pair| classifier.margin(pair) < bias);
            rows.extend(unlikely.map(|pair| Row::negative(pair, weight)));
            rows.extend(lesson.rivals(all).chain(lesson.own_rows()));
        }
        classifier.descend(&rows);
        classifier
    }

    pub fn needs_vectors(&self) -> bool {
        !self.vector.is_empty()
    }

    /// Whether only a name that the model does not know speaks for its facts.
    pub fn suggests(&self) -> bool {
        self.class.is_none() && !self.has_examples
    }

    /// The log odds for a margin. `calibration` is that of the model's own classes.
    pub fn log_odds(&self, margin: f32, calibration: Calibration) -> f32 {
        match (self.has_examples, self.class) {
            (true, _) => margin,
            (false, Some(_)) => calibration.log_odds(margin),
            (false, None) => margin * SUGGESTION_SLOPES[usize::from(margin < 0.0)],
        }
    }

    /// A pair's margin without the clue words' term. `logits` are the pair's and its reverse's, and
    /// the result is `None` if the one that is needed is empty.
    pub fn pair_term(&self, vector: &[f32], logits: [&[f32]; 2]) -> Option<f32> {
        let of_class = match self.class {
            Some((Meaning { relation, reversed }, weight)) => {
                let logits = Some(logits[usize::from(reversed)]).filter(|it| !it.is_empty())?;
                weight * margins(logits).nth(relation)?
            }
            None => 0.0,
        };
        Some(of_class + dot(&self.vector, vector) + self.bias)
    }

    fn margin(&self, pair: &Pair) -> f32 {
        let of_pair = self.pair_term(&pair.vector, pair.logits.each_ref().map(Vec::as_slice));
        of_pair.unwrap_or(-HINGE) + dot(&self.words, &pair.words)
    }

    /// Dual coordinate descent, as in Hsieh et al. 2008. The order is fixed, and so is the result.
    fn descend(&mut self, rows: &[Row]) {
        let Some(Row { pair, .. }) = rows.first() else { return };
        self.vector.resize(pair.vector.len(), 0.0);
        self.words.resize(pair.words.len(), 0.0);
        let (mut duals, mut order) = (vec![0.0f32; rows.len()], Vec::from_iter(0..rows.len()));
        let mut random = fastrand::Rng::with_seed(0);
        for _ in 0..PASSES {
            random.shuffle(&mut order);
            for &at in &order {
                let Row { pair, sign, weight } = rows[at];
                let gradient = sign * self.margin(pair) - HINGE + duals[at] / weight;
                if duals[at] == 0.0 && gradient >= 0.0 {
                    continue;
                }
                let kernel = 1.0 + WORDS_IN_KERNEL * dot(&pair.words, &pair.words) + BIAS_IN_KERNEL;
                let step = (-gradient / (kernel + 1.0 / weight)).max(-duals[at]);
                duals[at] += step;
                add_scaled(&mut self.vector, &pair.vector, sign * step);
                add_scaled(&mut self.words, &pair.words, sign * step * WORDS_IN_KERNEL);
                self.bias += sign * step * BIAS_IN_KERNEL;
            }
        }
    }
}

impl Lesson {
    /// Each example, its reversed pair, and its pairs with bystanders.
    fn own_rows(&self) -> impl Iterator<Item = Row<'_>> {
        let weight =
            (LEAST_TOTAL_WEIGHT / self.examples.len() as f32).clamp(1.0, MAX_EXAMPLE_WEIGHT);
        self.examples.iter().flat_map(move |example| {
            let positive = |pair| Row { pair, sign: 1.0, weight };
            let reversed = match self.symmetric {
                true => positive(&example.reversed),
                false => Row::negative(&example.reversed, 1.0),
            };
            let others = example.others.iter().map(|pair| Row::negative(pair, BYSTANDER_WEIGHT));
            [positive(&example.pair), reversed].into_iter().chain(others)
        })
    }

    /// An even sample of the other relations' examples, in both directions, as negatives.
    fn rivals<'a>(&self, all: &'a [Self]) -> impl Iterator<Item = Row<'a>> {
        let is_own = |example| self.examples.iter().any(|own| Arc::ptr_eq(own, example));
        let others = all.iter().flat_map(|lesson| &lesson.examples);
        let rivals: Vec<_> = others.filter(|example| !is_own(*example)).collect();
        let stride = rivals.len().div_ceil(MAX_RIVALS).max(1);
        rivals.into_iter().step_by(stride).flat_map(|example| {
            let [forward, backward] = RIVAL_WEIGHTS;
            [Row::negative(&example.pair, forward), Row::negative(&example.reversed, backward)]
        })
    }
}

impl<'a> Row<'a> {
    fn negative(pair: &'a Pair, weight: f32) -> Self {
        Self { pair, sign: -1.0, weight }
    }
}
