//! The net that learns, and its optimiser step.

use std::ops::{Add, Range};

use burn::Tensor;
use xqrl_env::Batch;
use xqrl_net::{
    Cards, Device, JointPolicyValueNet, Optimizer, OptimizerKind, OptimizerStep,
    unless_out_of_memory,
};

use crate::TrainError;
use crate::ranks::Ranks;

/// A net with its optimiser. A step is [`Learner::backward`], [`Learner::reduce`] and then
/// [`Learner::step`].
pub(crate) struct Learner {
    pub net: JointPolicyValueNet,
    pub optimizer: Optimizer,
    pub ranks: Ranks,
    cards: Option<Cards>,
    /// The most positions in a backward pass, once the device has run out of memory.
    pass_size: usize,
}

/// One rank's backward pass, still on the device. In a sum of passes the gradients add up, and the
/// figures follow each other.
pub(crate) struct Backward {
    pub gradient: Tensor<1>,
    /// Whatever else the algorithm wants to read, such as the terms of its loss.
    pub figures: Tensor<1>,
}

/// The parameters that a step changes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Trained {
    All,
    ValueHead,
}

/// The gradient over all ranks.
pub(crate) struct Gradient {
    pub tensor: Tensor<1>,
    /// Before clipping.
    pub norm: f32,
    /// This rank's [`Backward::figures`]; none if it had no samples.
    pub figures: Vec<f32>,
}

/// How a gradient changes the net.
#[derive(Clone, Copy, Debug)]
pub(crate) struct StepSettings {
    pub optimizer: OptimizerKind,
    pub lr: f64,
    pub weight_decay: f64,
    /// 0 is no limit.
    pub max_grad_norm: f64,
}

impl Add for Backward {
    type Output = Backward;

    fn add(self, other: Backward) -> Backward {
        let figures = Tensor::cat(vec![self.figures, other.figures], 0);
        Backward { gradient: self.gradient + other.gradient, figures }
    }
}

impl Gradient {
    /// The sums over the passes, where each has `N` figures.
    pub fn sums<const N: usize>(&self) -> [f64; N] {
        let passes = self.figures.as_chunks::<N>().0;
        std::array::from_fn(|figure| passes.iter().map(|pass| f64::from(pass[figure])).sum())
    }
}

impl Learner {
    pub fn new(
        net: JointPolicyValueNet,
        optimizer: Optimizer,
        ranks: Ranks,
        cards: Option<Cards>,
    ) -> Learner {
        Learner { net, optimizer, ranks, cards, pass_size: usize::MAX }
    }

    /// Sums `pass` over a batch, which it gets in parts, with their rows, if the whole does not fit
    /// in the device's memory. `None` for an empty batch.
    pub fn backward(
        &mut self,
        batch: &Batch,
        pass: impl Fn(&mut JointPolicyValueNet, &Batch, Range<usize>) -> Backward,
    ) -> Option<Backward> {
        loop {
            let size = self.pass_size.min(batch.len()).max(1);
            let part = |first: usize| {
                let rows = first..batch.len().min(first + size);
                match rows.len() == batch.len() {
                    true => pass(&mut self.net, batch, rows),
                    false => {
                        pass(&mut self.net, &batch.select(&Vec::from_iter(rows.clone())), rows)
                    }
                }
            };
            let passes = (0..batch.len()).step_by(size).map(part);
            if size == 1 {
                return passes.reduce(Add::add);
            }
            if let Some(sum) = unless_out_of_memory(|| passes.reduce(Add::add)) {
                return sum;
            }
            self.pass_size = size.div_ceil(2);
            self.net.device().empty_cache();
            let size = self.pass_size;
            tracing::warn!("the GPU ran out of memory; going on with passes of {size} positions");
        }
    }

    /// Sums the ranks' gradients, and fails if any number is not finite. With one rank, this is
    /// the only time in a step that the device is read.
    pub fn reduce(&self, own: Option<Backward>, trained: Trained) -> Result<Gradient, TrainError> {
        let (gradient, figures) = match own {
            Some(Backward { gradient, figures }) => (gradient, Some(figures)),
            None => (self.net.parameters().zeros_like(), None),
        };
        let mut tensor =
            self.ranks.sum_gradient(gradient, self.net.device(), self.cards.as_ref())?;
        if trained == Trained::ValueHead {
            tensor = tensor * self.net.value_head_mask();
        }
        let parts = figures.into_iter().chain([tensor.clone().square().sum()]);
        let mut figures = Device::download(Tensor::cat(parts.collect(), 0));
        if self.ranks.any([!figures.iter().all(|figure| figure.is_finite())]) == [true] {
            return Err(TrainError::Diverged("the loss or its gradient"));
        }
        let norm = figures.pop().expect("the squared norm comes last").sqrt();
        Ok(Gradient { tensor, norm, figures })
    }

    /// Clips the gradient by its global norm, and moves the net against it.
    pub fn step(&mut self, gradient: Gradient, settings: StepSettings) {
        let step = OptimizerStep {
            kind: settings.optimizer,
            lr: settings.lr as f32,
            weight_decay: settings.weight_decay as f32,
            gradient_scale: OptimizerStep::clipping(gradient.norm, settings.max_grad_norm as f32),
        };
        self.optimizer.step(&mut self.net, gradient.tensor, step);
    }
}

#[cfg(test)]
mod tests {
    use std::cell::RefCell;

    use xqrl_env::Encoding;
    use xqrl_games::xiangqi::Xiangqi;
    use xqrl_games::{Game, GameName, Seed};
    use xqrl_net::{Arch, NetConfig, Weights};

    use super::*;

    /// One whose parameters are all 1.
    fn learner() -> Learner {
        let config = NetConfig::new(GameName::Xiangqi, Arch::Default, Encoding::Planes, 0, 1);
        let device = Device::open(Default::default()).unwrap();
        let mut net = JointPolicyValueNet::new(&Weights::random(config, Seed::new(0)), &device);
        net.set_parameters(net.parameters().ones_like());
        Learner::new(net.clone(), Optimizer::new(&net, None), Ranks::ALONE, None)
    }

    fn reduce(learner: &Learner, gradient: f32, figure: f32) -> Result<Gradient, TrainError> {
        let gradient = learner.net.parameters().ones_like() * gradient;
        let figures = learner.net.device().upload(vec![figure], [1]);
        learner.reduce(Some(Backward { gradient, figures }), Trained::All)
    }

    #[test]
    fn a_full_gpu_halves_the_passes_for_good_and_loses_no_position() {
        let samples = [Xiangqi::new(Default::default()).sample(); 7];
        let batch = Batch::of::<Xiangqi>(Encoding::Planes, &samples);
        let tried = RefCell::new(Vec::new());
        let pass = |net: &mut JointPolicyValueNet, part: &Batch, rows: Range<usize>| {
            tried.borrow_mut().push(part.len());
            assert!(part.len() <= 2, "CUDA out of memory at {rows:?}");
            let figures = net.device().upload(rows.map(|row| row as f32).collect(), [part.len()]);
            Backward { gradient: net.parameters() * part.len() as f32, figures }
        };
        let mut learner = learner();
        for sizes in [&[7, 4, 2, 2, 2, 1][..], &[2, 2, 2, 1]] {
            let Backward { gradient, figures } = learner.backward(&batch, pass).unwrap();
            assert_eq!(Device::download(figures), [0.0, 1.0, 2.0, 3.0, 4.0, 5.0, 6.0]);
            assert_eq!((Device::download(gradient)[0], &tried.take()[..]), (7.0, sizes));
        }
    }

    #[test]
    fn a_step_is_clipped_and_decays_the_weights() {
        let mut learner = learner();
        let max_grad_norm = reduce(&learner, 1.0, 0.0).unwrap().norm.into();
        let optimizer = OptimizerKind::Adam;
        let settings = StepSettings { optimizer, lr: 0.1, weight_decay: 0.5, max_grad_norm };
        for size in [1.0, 100.0] {
            learner.step(reduce(&learner, size, 0.0).unwrap(), settings);
        }
        // Clipped, the two gradients are equal, and so Adam's steps are both the whole rate.
        let expected = (0.95 - 0.1) * 0.95 - 0.1;
        assert!((Device::download(learner.net.parameters())[0] - expected).abs() < 1e-4);
    }

    #[test]
    fn a_gradient_or_a_figure_that_is_not_finite_ends_the_run() {
        assert_eq!(reduce(&learner(), 1.0, 7.0).unwrap().figures, [7.0]);
        for (gradient, figure) in [(f32::NAN, 0.0), (1.0, f32::INFINITY)] {
            assert!(matches!(reduce(&learner(), gradient, figure), Err(TrainError::Diverged(_))));
        }
    }
}
