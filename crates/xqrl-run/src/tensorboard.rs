//! TensorBoard's event files: protocol buffers in checksummed records.

use prost::Message;

use crate::{Chart, Row, figure};

#[derive(Clone, PartialEq, Message)]
struct Event {
    #[prost(double, tag = "1")]
    wall_time: f64,
    #[prost(int64, tag = "2")]
    step: i64,
    #[prost(string, optional, tag = "3")]
    file_version: Option<String>,
    #[prost(message, optional, tag = "5")]
    summary: Option<Summary>,
}

#[derive(Clone, PartialEq, Message)]
struct Summary {
    #[prost(message, repeated, tag = "1")]
    values: Vec<Scalar>,
}

#[derive(Clone, PartialEq, Message)]
struct Scalar {
    #[prost(string, tag = "1")]
    tag: String,
    /// Optional, or a zero would be left out and TensorBoard would see no value at all.
    #[prost(float, optional, tag = "2")]
    simple_value: Option<f32>,
}

/// The record that opens a file.
pub(crate) fn file_start() -> Vec<u8> {
    record(&Event { file_version: Some("brain.Event:2".to_owned()), ..Event::default() })
}

/// A record of every figure in `row`. Its step is the number of samples, which runs with rounds
/// of different sizes have in common.
pub(crate) fn scalars(chart: &Chart, row: &Row) -> Vec<u8> {
    let figures =
        row.iter().filter(|(key, _)| ![chart.samples, "time", "format"].contains(&&***key));
    let values = figures.filter_map(|(key, value)| {
        let tag = format!("{}/{key}", group(key, chart));
        Some(Scalar { tag, simple_value: Some(value.as_f64()? as f32) })
    });
    record(&Event {
        wall_time: figure(row, "time").unwrap_or_default(),
        step: figure(row, chart.samples).unwrap_or_default() as i64,
        file_version: None,
        summary: Some(Summary { values: values.collect() }),
    })
}

/// The heading that TensorBoard shows a figure under, by the first or the last word of its key.
fn group(key: &str, chart: &Chart) -> &'static str {
    match (key.split('_').next(), key.rsplit('_').next()) {
        (_, Some("s" | "mb" | "bytes")) => "machine",
        (Some("elo" | "ladder" | "score"), _) => "strength",
        (Some("games" | "ended" | "draw"), _) => "games",
        (Some("val"), _) => "validation",
        (Some("lr" | "step"), _) | (_, Some("weight")) => "schedule",
        _ if key == chart.counter => "schedule",
        _ => "training",
    }
}

fn record(event: &Event) -> Vec<u8> {
    let data = event.encode_to_vec();
    let length = (data.len() as u64).to_le_bytes();
    [&length[..], &masked_crc(&length), &data, &masked_crc(&data)].concat()
}

fn masked_crc(bytes: &[u8]) -> [u8; 4] {
    const CASTAGNOLI: crc::Crc<u32> = crc::Crc::<u32>::new(&crc::CRC_32_ISCSI);
    CASTAGNOLI.checksum(bytes).rotate_right(15).wrapping_add(0xA282_EAD8).to_le_bytes()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tags_are_grouped_and_steps_count_samples() {
        let chart = Chart { counter: "update", samples: "plies", panels: &[] };
        let record = scalars(&chart, &crate::row! { "update": 1, "plies": 64, "elo": 5, "kl": 0 });
        let event = Event::decode(&record[12..record.len() - 4]).unwrap();
        let tags: Vec<_> = event.summary.unwrap().values.into_iter().map(|one| one.tag).collect();
        assert_eq!(tags, ["schedule/update", "strength/elo", "training/kl"]);
        assert_eq!(event.step, 64);
    }
}
