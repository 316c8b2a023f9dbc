//! Puts a hand-written forward and backward pass into Burn's graph.

use burn::Tensor;
use burn::backend::autodiff::checkpoint::base::Checkpointer;
use burn::backend::autodiff::checkpoint::strategy::NoCheckpointing;
use burn::backend::autodiff::grads::Gradients;
use burn::backend::autodiff::ops::{Backward, Ops};
use burn::backend::tensor::FloatTensor;
use burn::backend::{Autodiff, Backend, DispatchKindConversion, DispatchTensor};

/// From the gradient of the output to that of the input.
#[derive(derive_more::Debug)]
#[debug("Pullback")]
struct Pullback<B: Backend>(Box<dyn FnOnce(FloatTensor<B>) -> FloatTensor<B> + Send>);

impl<B: Backend> Backward<B, 1> for Pullback<B> {
    type State = ();

    fn backward(self, ops: Ops<(), 1>, gradients: &mut Gradients, _: &mut Checkpointer) {
        let of_output = gradients.consume::<B>(&ops.node);
        if let [Some(input)] = ops.parents {
            gradients.register::<B>(input.id, self.0(of_output));
        }
    }
}

/// Applies `forward`, which returns its output and its own backward pass, to a tracked tensor
/// of back end `B`.
pub(crate) fn custom_op<B, P>(
    input: Tensor<1>,
    forward: impl FnOnce(FloatTensor<B>) -> (FloatTensor<B>, P),
) -> Tensor<2>
where
    B: Backend,
    P: FnOnce(FloatTensor<B>) -> FloatTensor<B> + Send + 'static,
    DispatchTensor: DispatchKindConversion<Autodiff<B>>,
{
    let input =
        input.try_into_primitive::<Autodiff<B>>().expect("a tracked tensor of this back end");
    let (input, node) = input.into_parts();
    let (output, pullback) = forward(input);
    let step = Pullback::<B>(Box::new(pullback)).prepare::<NoCheckpointing>([node]);
    Tensor::from_primitive::<Autodiff<B>>(step.compute_bound().stateless(output))
}
