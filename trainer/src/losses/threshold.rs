//! The losses that put a pair's true relations above its threshold class, and the others below.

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
    /// The adaptive-threshold loss of the paper's eq. 6.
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
    /// The scores of the classes that were predicted but neither confirmed nor rejected. Only
    /// [`soft_label_loss`] uses them; [`Loss::per_pair`] masks these classes.
    pub undecided: BTreeMap<usize, f32>,
}

/// The targets for one row of logits. A class that nothing here mentions is negative.
#[derive(Clone, Copy)]
pub struct Targets<'a> {
    /// This is `None` for a pair that has no fact.
    pub classes: Option<&'a Classes>,
    /// The classes that the document was not labelled for, which the loss masks.
    pub unjudged: &'a [usize],
}

impl Loss {
    /// The loss of each row of `logits`: `[pairs, 1]`.
    pub fn per_pair<B: Backend>(self, logits: Tensor<B, 2>, labels: &[Targets]) -> Tensor<B, 2> {
        let ([pairs, classes], device) = (logits.dims(), logits.device());
        let [mut positive, mut mask] = [(); 2].map(|()| vec![0.0; pairs * classes]);
        for (mask, targets) in mask.chunks_mut(classes).zip(labels) {
            targets.unjudged.iter().for_each(|&class| mask[class] = MASKED);
        }
        for (row, labels) in labelled_rows(labels, classes) {
            labels
                .positive
                .iter()
                .chain(&labels.rejected)
                .for_each(|class| mask[row + class] = 0.0);
            labels.positive.iter().for_each(|class| positive[row + class] = 1.0);
            labels.undecided.keys().for_each(|class| mask[row + class] = MASKED);
        }
        let [positive, mask] =
            [positive, mask].map(|values| floats(values, [pairs, classes], &device));
        let threshold_column = |rows: Tensor<B, 2>| rows.narrow(1, THRESHOLD_CLASS, 1);
        match self {
            Self::AdaptiveThreshold => {
                let margins = logits.clone() - threshold_column(logits.clone());
                let l1 = -(log_sigmoid(margins) * positive.clone()).sum_dim(1);
                let l2 = -threshold_column(log_softmax(logits + (positive * MASKED + mask), 1));
                l1 + l2
            }
            Self::Atgl { alpha } => {
                let log_probs = log_softmax(logits + mask, 1);
                -(log_probs.clone() * positive).sum_dim(1) * alpha - threshold_column(log_probs)
            }
        }
    }
}

/// Binary cross-entropy between each undecided class's `σ(logit − threshold)` and its stored score.
pub fn soft_label_loss<B: Backend>(logits: Tensor<B, 2>, labels: &[Targets]) -> Tensor<B, 1> {
    let ([pairs, classes], device) = (logits.dims(), logits.device());
    let [mut above, mut below] = [(); 2].map(|()| vec![0.0; pairs * classes]);
    for (row, labels) in labelled_rows(labels, classes) {
        for (class, score) in &labels.undecided {
            (above[row + class], below[row + class]) = (*score, 1.0 - score);
        }
    }
    let [above, below] = [above, below].map(|values| floats(values, [pairs, classes], &device));
    let margins = logits.clone() - logits.narrow(1, THRESHOLD_CLASS, 1);
    -total(log_sigmoid(margins.clone()) * above + log_sigmoid(-margins) * below)
}

/// For each row that has labels, its offset in the flattened logits and its labels.
fn labelled_rows<'a>(
    labels: &[Targets<'a>],
    classes: usize,
) -> impl Iterator<Item = (usize, &'a Classes)> {
    (0..).step_by(classes).zip(labels).filter_map(|(row, labels)| Some((row, labels.classes?)))
}
