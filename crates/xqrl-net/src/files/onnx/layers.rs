//! The net as ONNX operations. It follows `backend/reference.rs` and `model/heads.rs`.

use xqrl_env::Groups;

use super::NetInput;
use super::proto::{Attribute, DataType, Graph, ValueInfo};
use crate::model::architecture::Architecture;
use crate::model::heads::{EMPTY_SLOT, VALUE_LEAK};
use crate::model::layout::TensorId;
use crate::model::linear::Linear;
use crate::model::trunk::{
    Activation, BatchNorm, Convolution, Embeddings, MoveHead, NORM_EPSILON, SLOT_GAIN,
};
use crate::model::weights::Weights;

/// A graph that is being written, and the names of the net's tensors in it.
struct Writer<'a> {
    graph: Graph,
    net: &'a Architecture,
    parameters: Vec<String>,
    statistics: Vec<String>,
}

/// The graph for positions with this many `slots` and `features`.
pub(super) fn graph(weights: &Weights, slots: usize, features: Groups) -> Graph {
    let net = &Architecture::new(&weights.config);
    let mut graph = Graph { name: net.config.to_string(), ..Graph::default() };
    let tensors = weights.tensors().into_iter();
    let mut parameters: Vec<_> = tensors
        .map(|(spec, values)| graph.tensor(&format!("model.{}", spec.name), &spec.shape, values))
        .collect();
    let statistics = parameters.split_off(net.parameters.specs().len());
    let mut writer = Writer { graph, net, parameters, statistics };

    let Architecture { trunk, heads, .. } = net;
    let embeddings = trunk.embeddings.map(|tables| writer.embed(tables, features));
    let layer = |convolution: &_, input: &String, skip| writer.convolve(convolution, input, skip);
    let tower = trunk.run_tower(NetInput::Planes.name().to_owned(), embeddings, layer);
    let pooled = writer.graph.op("GlobalAveragePool", &[&tower]);
    let pooled = writer.graph.op("Flatten", &[&pooled]);
    let logits = match (trunk.move_head, heads.policy) {
        (Some(head), _) => writer.move_logits(head, &tower, features.slot),
        (None, layer) => writer.slot_logits(layer.expect("a net has a policy"), &pooled, slots),
    };
    writer.output_policy(&logits, slots);
    writer.output_value(&pooled);
    writer.graph
}

impl Writer<'_> {
    fn parameter(&self, id: TensorId) -> String {
        id.of(&self.parameters).clone()
    }

    fn convolve(&mut self, layer: &Convolution, input: &str, skip: Option<String>) -> String {
        let [weight, bias] = [layer.weight, layer.bias].map(|id| self.parameter(id));
        let same_size =
            [Attribute::ints("kernel_shape", &[3, 3]), Attribute::ints("pads", &[1; 4])];
        let mut output = match layer.norm {
            None => self.graph.op_with("Conv", &[input, &weight, &bias], same_size),
            Some(BatchNorm { gain, mean, variance }) => {
                let raw = self.graph.op_with("Conv", &[input, &weight], same_size);
                let [mean, variance] = [mean, variance].map(|id| id.of(&self.statistics));
                let inputs: [&str; 5] = [&raw, &self.parameter(gain), &bias, mean, variance];
                let epsilon = Attribute::float("epsilon", NORM_EPSILON as f32);
                self.graph.op_with("BatchNormalization", &inputs, [epsilon])
            }
        };
        if let Some(skip) = skip {
            output = self.graph.op("Add", &[&output, &skip]);
        }
        match self.net.trunk.activation {
            Activation::Relu => self.graph.op("Relu", &[&output]),
            Activation::Elu => self.graph.op("Elu", &[&output]),
        }
    }

    fn linear(&mut self, layer: Linear, input: &str) -> String {
        let weight = self.graph.transpose(&self.parameter(layer.weight), &[1, 0]);
        let product = self.graph.op("MatMul", &[input, &weight]);
        self.graph.op("Add", &[&product, &self.parameter(layer.bias)])
    }

    /// The sum of the rows that an input's features pick. They are added one by one, since all
    /// at once would take many times the memory of a layer.
    fn sum_rows(&mut self, table: &str, input: NetInput, features: usize) -> String {
        let mut sum = None::<String>;
        for feature in 0..features {
            let feature = self.graph.int(feature);
            let last_axis = Attribute::int("axis", -1);
            let picks = self.graph.op_with("Gather", &[input.name(), &feature], [last_axis]);
            let rows = self.graph.op("Gather", &[table, &picks]);
            sum = Some(sum.map_or(rows.clone(), |sum| self.graph.op("Add", &[&sum, &rows])));
        }
        sum.expect("a table has features")
    }

    fn embed(&mut self, layer: Embeddings, features: Groups) -> String {
        let config = &self.net.config;
        let [rows, columns, filters] =
            [config.rows, config.columns, config.filters].map(|n| n as i64);
        let mut sum = self.parameter(layer.square_bias);
        if let Some(table) = layer.square_features {
            let table = self.graph.reshape(&self.parameter(table), &[-1, filters]);
            let rows = self.sum_rows(&table, NetInput::SquareFeatures, features.square);
            sum = self.graph.op("Add", &[&sum, &rows]);
        }
        if let Some(table) = layer.position_features {
            let table = self.parameter(table);
            let rows = self.sum_rows(&table, NetInput::PositionFeatures, features.position);
            let rows = self.graph.reshape(&rows, &[0, 1, filters]);
            sum = self.graph.op("Add", &[&sum, &rows]);
        }
        let sum = self.graph.reshape(&sum, &[-1, rows, columns, filters]);
        self.graph.transpose(&sum, &[0, 3, 1, 2])
    }

    fn move_logits(&mut self, head: MoveHead, tower: &str, features: usize) -> String {
        let config = &self.net.config;
        let size = config.key_size();
        let [from, to] = [NetInput::FromSquares, NetInput::ToSquares].map(NetInput::name);
        let by_square = self.graph.reshape(tower, &[0, 0, config.squares() as i64]);
        let by_square = self.graph.transpose(&by_square, &[0, 2, 1]);
        let both = self.linear(head.query_key, &by_square);
        let [queries, keys] = [(0, from), (size, to)].map(|(start, squares)| {
            let vectors = self.graph.narrow(&both, start, size);
            let squares = self.graph.reshape(squares, &[0, 0, 1]);
            self.graph.op_with("GatherND", &[&vectors, &squares], [Attribute::int("batch_dims", 1)])
        });
        let products = self.graph.op("Mul", &[&queries, &keys]);
        let last_axis = self.graph.ints(&[-1]);
        let no_axis = Attribute::int("keepdims", 0);
        let products = self.graph.op_with("ReduceSum", &[&products, &last_axis], [no_axis]);
        let products = self.graph.scale(&products, head.scale);
        let stride = self.graph.int(config.move_bias_stride());
        let moves = self.graph.op("Mul", &[from, &stride]);
        let moves = self.graph.op("Add", &[&moves, to]);
        let biases = self.graph.op("Gather", &[&self.parameter(head.move_bias), &moves]);
        let logits = self.graph.op("Add", &[&products, &biases]);
        let Some(tables) = head.features else { return logits };

        let [rows, direct] = [tables.hidden, tables.logits]
            .map(|table| self.sum_rows(&self.parameter(table), NetInput::SlotFeatures, features));
        let rows = self.graph.scale(&rows, SLOT_GAIN);
        let hidden = self.graph.op("Sum", &[&queries, &keys, &rows]);
        let hidden = self.graph.op("Relu", &[&hidden]);
        let output = self.graph.op("MatMul", &[&hidden, &self.parameter(tables.output)]);
        let added = self.graph.op("Add", &[&direct, &output]);
        let added = self.graph.scale(&added, SLOT_GAIN);
        self.graph.op("Add", &[&logits, &added])
    }

    /// Moves past a narrow net's last slot get the lowest logit of the others.
    fn slot_logits(&mut self, layer: Linear, pooled: &str, slots: usize) -> String {
        let logits = self.linear(layer, pooled);
        let missing = slots.saturating_sub(self.net.config.slots);
        if missing == 0 {
            return self.graph.narrow(&logits, 0, slots);
        }
        let lowest = self.graph.op_with("ReduceMin", &[&logits], [Attribute::ints("axes", &[1])]);
        let repeats = self.graph.ints(&[1, missing as i64]);
        let rest = self.graph.op("Tile", &[&lowest, &repeats]);
        self.graph.op_with("Concat", &[&logits, &rest], [Attribute::int("axis", 1)])
    }

    fn output_policy(&mut self, logits: &str, slots: usize) {
        let mask = NetInput::Mask.name();
        let [empty, zero] = [EMPTY_SLOT, 0.0].map(|value| self.graph.float(value));
        let logits = self.graph.op("Where", &[mask, logits, &empty]);
        let policy = self.graph.op("Softmax", &[&logits]);
        // For a position without any legal move.
        self.graph.op("Where", &[mask, &policy, &zero]);
        self.output("policy", &[slots]);
    }

    fn output_value(&mut self, pooled: &str) {
        let heads = &self.net.heads;
        let hidden = heads.value_hidden.map_or(pooled.to_owned(), |layer| {
            let hidden = self.linear(layer, pooled);
            let leak = Attribute::float("alpha", VALUE_LEAK as f32);
            self.graph.op_with("LeakyRelu", &[&hidden], [leak])
        });
        let value = self.linear(heads.value, &hidden);
        let value = self.graph.op("Tanh", &[&value]);
        let value = self.graph.scale(&value, self.net.config.value_scale);
        self.graph.reshape(&value, &[-1]);
        self.output("value", &[]);
    }

    fn output(&mut self, name: &str, shape: &[usize]) {
        self.graph.name_last(name);
        self.graph.output.push(ValueInfo::batch(name, DataType::Float, shape));
    }
}
