//! The one way in which the model picks, pads and averages rows.

use burn::prelude::*;

use crate::transfer::floats;

/// A sparse matrix. Each row of its product with `x` is a weighted sum of a few rows of `x`.
#[derive(Clone, Debug)]
pub struct SparseRows {
    /// Where each sum starts in `terms`, and where the last one ends.
    pub(crate) starts: Vec<usize>,
    /// A row of `x`, and its weight.
    pub(crate) terms: Vec<(usize, f32)>,
}

impl SparseRows {
    pub fn new(sums: impl IntoIterator<Item = impl IntoIterator<Item = (usize, f32)>>) -> Self {
        let (mut starts, mut terms) = (vec![0], Vec::new());
        for sum in sums {
            terms.extend(sum);
            starts.push(terms.len());
        }
        Self { starts, terms }
    }

    /// The mean of each group of rows. So a lone row is copied, and no row gives zeros.
    pub fn means(groups: impl IntoIterator<Item = impl IntoIterator<Item = usize>>) -> Self {
        let unweighted = |row| (row, 0.0);
        let mut sums = Self::new(groups.into_iter().map(|it| it.into_iter().map(unweighted)));
        for ends in sums.starts.windows(2) {
            let share = 1.0 / (ends[1] - ends[0]) as f32;
            sums.terms[ends[0]..ends[1]].iter_mut().for_each(|term| term.1 = share);
        }
        sums
    }

    /// A copy of each of `rows`.
    pub fn gather(rows: impl IntoIterator<Item = usize>) -> Self {
        Self::new(rows.into_iter().map(|row| [(row, 1.0)]))
    }

    pub(crate) fn count(&self) -> usize {
        self.starts.len() - 1
    }

    pub(crate) fn each(&self) -> impl Iterator<Item = &[(usize, f32)]> {
        self.starts.windows(2).map(|ends| &self.terms[ends[0]..ends[1]])
    }

    /// What takes the product's gradient to that of an `x` with so many `rows`.
    #[cfg(feature = "autodiff")]
    pub(crate) fn transposed(&self, rows: usize) -> Self {
        let mut sums = vec![Vec::new(); rows];
        for (index, terms) in self.each().enumerate() {
            terms.iter().for_each(|&(row, weight)| sums[row].push((index, weight)));
        }
        Self::new(sums)
    }

    /// The product in plain Burn.
    pub(crate) fn plain<B: Backend>(&self, x: Tensor<B, 2>) -> Tensor<B, 2> {
        let device = x.device();
        let indices = |values: Vec<i32>| Tensor::<B, 1, Int>::from_data(&values[..], &device);
        let zeros = Tensor::zeros([self.count(), x.dims()[1]], &device);
        if self.terms.is_empty() {
            return zeros;
        }
        let (rows, weights) = self.terms.iter().map(|&(row, weight)| (row as i32, weight)).unzip();
        let owners = (0..).zip(self.each()).flat_map(|(sum, terms)| terms.iter().map(move |_| sum));
        let terms = x.select(0, indices(rows)) * floats(weights, [self.terms.len(), 1], &device);
        zeros.select_assign(
            0,
            indices(owners.collect()),
            terms,
            burn::tensor::IndexingUpdateOp::Add,
        )
    }
}
