//! Exporting a net to ONNX; docs/onnx.md describes the file.

mod builder;
mod layers;
mod proto;

use prost::Message;
use serde_json::{Value, json};
use xqrl_games::GameName;

use self::proto::{DataType, Entry, Model, OperatorSetId, ValueInfo};
use crate::model::architecture::Architecture;
use crate::model::config::NetConfig;
use crate::model::weights::Weights;

/// The version of the inputs, the outputs and the metadata.
const FORMAT: u64 = 1;
const PRODUCER: &str = "xqrl";
/// Those of ONNX 1.12.
const IR_VERSION: i64 = 8;
const OPSET: i64 = 17;

/// One of the arrays that an exported net takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "docs/onnx.md describes them")]
pub enum NetInput {
    Planes,
    Mask,
    FromSquares,
    ToSquares,
    PositionFeatures,
    SquareFeatures,
    SlotFeatures,
}

impl NetInput {
    /// Those that a net reads.
    pub fn of(config: &NetConfig) -> Vec<NetInput> {
        let trunk = Architecture::new(config).trunk;
        let (tables, head) = (trunk.embeddings, trunk.move_head);
        let inputs = [
            (NetInput::Planes, true),
            (NetInput::Mask, true),
            (NetInput::FromSquares, head.is_some()),
            (NetInput::ToSquares, head.is_some()),
            (NetInput::PositionFeatures, tables.is_some_and(|it| it.position_features.is_some())),
            (NetInput::SquareFeatures, tables.is_some_and(|it| it.square_features.is_some())),
            (NetInput::SlotFeatures, head.is_some_and(|it| it.features.is_some())),
        ];
        inputs.into_iter().filter_map(|(input, is_read)| is_read.then_some(input)).collect()
    }

    /// Its name in the file.
    pub fn name(self) -> &'static str {
        match self {
            NetInput::Planes => "planes",
            NetInput::Mask => "mask",
            NetInput::FromSquares => "from_squares",
            NetInput::ToSquares => "to_squares",
            NetInput::PositionFeatures => "position_features",
            NetInput::SquareFeatures => "square_features",
            NetInput::SlotFeatures => "slot_features",
        }
    }

    /// Its shape for one position.
    pub fn shape(self, config: &NetConfig, game: GameName) -> Vec<usize> {
        let features = config.encoding.shape(game).features;
        let slots = game.spec().slots;
        match self {
            NetInput::Planes => vec![config.planes, config.rows, config.columns],
            NetInput::Mask | NetInput::FromSquares | NetInput::ToSquares => vec![slots],
            NetInput::PositionFeatures => vec![features.position],
            NetInput::SquareFeatures => vec![config.squares(), features.square],
            NetInput::SlotFeatures => vec![slots, features.slot],
        }
    }

    fn data_type(self) -> DataType {
        match self {
            NetInput::Planes => DataType::Float,
            NetInput::Mask => DataType::Bool,
            _ => DataType::Int64,
        }
    }
}

impl Weights {
    /// The net, which plays `game`, as an ONNX file.
    pub fn to_onnx(&self, game: GameName) -> Vec<u8> {
        let config = &self.config;
        let mut graph =
            layers::graph(self, game.spec().slots, config.encoding.shape(game).features);
        let declare = |input: NetInput| {
            ValueInfo::batch(input.name(), input.data_type(), &input.shape(config, game))
        };
        graph.input = NetInput::of(config).into_iter().map(declare).collect();
        let metadata = [
            ("format", json!(FORMAT)),
            ("game", json!(game)),
            ("arch", json!(config.arch)),
            ("encoding", json!(config.encoding)),
            ("encoding_version", json!(config.encoding_version)),
            ("value_scale", json!(config.value_scale)),
            ("win_value", json!(config.win_value)),
            ("weights_sha256", json!(self.sha256())),
        ];
        let entry = |(key, value): (&str, Value)| Entry {
            key: key.to_owned(),
            value: value.as_str().map_or_else(|| value.to_string(), str::to_owned),
        };
        let model = Model {
            ir_version: IR_VERSION,
            producer_name: PRODUCER.to_owned(),
            producer_version: env!("CARGO_PKG_VERSION").to_owned(),
            graph: Some(graph),
            opset_import: vec![OperatorSetId { version: OPSET }],
            metadata_props: metadata.map(entry).into(),
        };
        model.encode_to_vec()
    }
}

/// Whether a file came from [`Weights::to_onnx`].
pub fn is_our_onnx(bytes: &[u8]) -> bool {
    Model::decode(bytes).is_ok_and(|model| model.producer_name == PRODUCER)
}
