//! The losses that teach a pair's logits to lie on the right sides of its threshold.

use std::collections::{BTreeMap, BTreeSet};

use burn::prelude::*;
use burn::tensor::activation::{log_sigmoid, log_softmax};
use ncdre_kernels::{MASKED, floats};
use ncdre_model::ncdre::THRESHOLD_CLASS;
use serde::{Deserialize, Serialize};

use super::total::total;

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
pub enum Loss {
    /// Eq. 6.
    #[default]
    AdaptiveThreshold,
    /// `−log p_TH − α Σ log p_r` over the true relations, with one softmax over all classes.
    Atgl { alpha: f32 },
}

/// What is known about one pair's classes.
#[derive(Default)]
pub struct Classes {
    pub positive: BTreeSet<usize>,
    pub rejected: BTreeSet<usize>,
    /// Predicted, and neither confirmed nor rejected, with their scores. They are no labels.
    pub undecided: BTreeMap<usize, f32>,
}

/// The targets for one row of logits. A class that nothing here mentions is negative.
#[derive(Clone, Copy)]
pub struct Targets<'a> {
    /// This is `None` for a pair that has no fact.
    pub classes: Option<&'a Classes>,
    /// The classes that nobody looked for in this document, which the loss masks.
    pub unjudged: &'a [usize],
}

impl Loss {
    /// The loss of each row of `logits`: `[pairs, 1]`.
    pub fn of<B: Backend>(self, logits: Tensor<B, 2>, labels: &[Targets]) -> Tensor<B, 2> {
        let ([pairs, classes], device) = (logits.dims(), logits.device());
        let [mut positive, mut hidden] = [(); 2].map(|()| vec![0.0; pairs * classes]);
        for (hidden, targets) in hidden.chunks_mut(classes).zip(labels) {
            targets.unjudged.iter().for_each(|&class| hidden[class] = MASKED);
        }
        for (row, labels) in labelled(labels, classes) {
            labels
                .positive
                .iter()
                .chain(&labels.rejected)
                .for_each(|class| hidden[row + class] = 0.0);
            labels.positive.iter().for_each(|class| positive[row + class] = 1.0);
            labels.undecided.keys().for_each(|class| hidden[row + class] = MASKED);
        }
        let [positive, hidden] =
            [positive, hidden].map(|mask| floats(mask, [pairs, classes], &device));
        let of_threshold = |rows: Tensor<B, 2>| rows.narrow(1, THRESHOLD_CLASS, 1);
        match self {
            Self::AdaptiveThreshold => {
                let margins = logits.clone() - of_threshold(logits.clone());
                let l1 = -(log_sigmoid(margins) * positive.clone()).sum_dim(1);
                let l2 = -of_threshold(log_softmax(logits + (positive * MASKED + hidden), 1));
                l1 + l2
            }
            Self::Atgl { alpha } => {
                let log_shares = log_softmax(logits + hidden, 1);
                -(log_shares.clone() * positive).sum_dim(1) * alpha - of_threshold(log_shares)
            }
        }
    }
}

/// Binary cross-entropy against the scores that undecided classes had, which is least if they stay.
pub fn drift<B: Backend>(logits: Tensor<B, 2>, labels: &[Targets]) -> Tensor<B, 1> {
    let ([pairs, classes], device) = (logits.dims(), logits.device());
    let [mut above, mut below] = [(); 2].map(|()| vec![0.0; pairs * classes]);
    for (row, labels) in labelled(labels, classes) {
        for (class, score) in &labels.undecided {
            (above[row + class], below[row + class]) = (*score, 1.0 - score);
        }
    }
    let [above, below] = [above, below].map(|shares| floats(shares, [pairs, classes], &device));
    let margins = logits.clone() - logits.narrow(1, THRESHOLD_CLASS, 1);
    -total(log_sigmoid(margins.clone()) * above + log_sigmoid(-margins) * below)
}

/// Where each row that has labels starts, and those.
fn labelled<'a>(
    labels: &[Targets<'a>],
    classes: usize,
) -> impl Iterator<Item = (usize, &'a Classes)> {
    (0..).step_by(classes).zip(labels).filter_map(|(row, labels)| Some((row, labels.classes?)))
}
