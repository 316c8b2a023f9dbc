//! Named tensors that lie end to end in one vector.
//!
//! That makes the optimiser, the gradient norm and a sum across machines a few operations each,
//! however deep the net is.

use burn::Tensor;

/// How a tensor starts.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Init {
    Constant(f32),
    /// Uniform around 0, with this standard deviation.
    Random(f32),
}

/// Which losses a tensor learns from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    /// The policy's, or an auxiliary one. It is frozen while only the value head learns.
    General,
    /// Only the value's.
    ValueHead,
}

/// One named tensor, shaped as PyTorch would shape it.
#[derive(Clone, Debug)]
pub(crate) struct TensorSpec {
    pub name: String,
    pub shape: Vec<usize>,
    pub init: Init,
    pub role: Role,
    /// The outputs and inputs of a linear map that has several of each: what Muon updates.
    pub matrix: Option<[usize; 2]>,
}

impl TensorSpec {
    /// A table, a gain or the like, whose numbers are each on their own.
    pub fn new(name: impl Into<String>, shape: &[usize], init: Init) -> TensorSpec {
        let name = name.into();
        TensorSpec { name, shape: shape.to_vec(), init, role: Role::General, matrix: None }
    }

    /// A weight whose outputs have `gain` times the deviation of its inputs.
    pub fn weight(layer: &str, shape: &[usize], gain: f32) -> TensorSpec {
        let inputs: usize = shape[1..].iter().product();
        let init = Init::Random(gain / (inputs as f32).sqrt());
        let matrix = Some([shape[0], inputs]).filter(|sides| !sides.contains(&1));
        TensorSpec { matrix, ..TensorSpec::new(format!("{layer}.weight"), shape, init) }
    }

    pub fn bias(layer: &str, size: usize) -> TensorSpec {
        TensorSpec::new(format!("{layer}.bias"), &[size], Init::Constant(0.0))
    }

    pub fn len(&self) -> usize {
        self.shape.iter().product()
    }
}

/// A tensor's place in its [`Layout`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct TensorId {
    index: usize,
    start: usize,
    len: usize,
}

impl TensorId {
    /// This one of a layout's tensors.
    pub fn of<T>(self, tensors: &[T]) -> &T {
        &tensors[self.index]
    }

    pub fn of_mut<T>(self, tensors: &mut [T]) -> &mut T {
        &mut tensors[self.index]
    }

    /// This tensor's part of a layout's numbers.
    pub fn slice(self, flat: &[f32]) -> &[f32] {
        &flat[self.start..][..self.len]
    }

    pub fn slice_mut(self, flat: &mut [f32]) -> &mut [f32] {
        &mut flat[self.start..][..self.len]
    }
}

/// Tensors, in the order that they were declared.
#[derive(Debug, Default)]
pub(crate) struct Layout {
    specs: Vec<TensorSpec>,
    numbers: usize,
}

impl Layout {
    /// Puts a tensor after the others.
    pub fn declare(&mut self, spec: TensorSpec) -> TensorId {
        let id = TensorId { index: self.specs.len(), start: self.numbers, len: spec.len() };
        // A damaged checkpoint can describe a net of any size.
        self.numbers = self.numbers.saturating_add(id.len);
        self.specs.push(spec);
        id
    }

    pub fn specs(&self) -> &[TensorSpec] {
        &self.specs
    }

    /// For each number, its tensor.
    pub fn spec_of_each_number(&self) -> impl Iterator<Item = &TensorSpec> {
        self.specs.iter().flat_map(|spec| std::iter::repeat_n(spec, spec.len()))
    }

    /// Each tensor with its part of `flat`.
    pub fn slices<'a>(
        &self,
        mut flat: &'a [f32],
    ) -> impl Iterator<Item = (&TensorSpec, &'a [f32])> {
        self.specs.iter().map(move |spec| {
            let (part, rest) = flat.split_at(spec.len());
            flat = rest;
            (spec, part)
        })
    }

    /// Cuts `flat` into its tensors, each of which stays flat.
    pub fn split(&self, flat: Tensor<1>) -> Vec<Tensor<1>> {
        flat.split_with_sizes(self.specs.iter().map(TensorSpec::len).collect(), 0)
    }
}
