//! The figures of a row of metrics, read without building a map: a long run has millions.

use std::borrow::Cow;
use std::fmt;

use serde::de::{MapAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::Value;

#[derive(Deserialize)]
struct Key<'a>(#[serde(borrow)] Cow<'a, str>);

#[derive(Default)]
pub(crate) struct Row<'a>(Vec<(Key<'a>, f64)>);

impl<'a> Row<'a> {
    /// Unless the line is no JSON object.
    pub fn read(line: &'a [u8]) -> Option<Row<'a>> {
        let mut json = serde_json::Deserializer::from_str(str::from_utf8(line).ok()?);
        json.deserialize_map(Row::default()).ok().filter(|_| json.end().is_ok())
    }

    pub fn figures(&self) -> impl Iterator<Item = (&str, f64)> {
        self.0.iter().map(|(Key(key), figure)| (&**key, *figure))
    }
}

impl<'a> Visitor<'a> for Row<'a> {
    type Value = Row<'a>;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("an object")
    }

    fn visit_map<A: MapAccess<'a>>(mut self, mut entries: A) -> Result<Row<'a>, A::Error> {
        while let Some((key, value)) = entries.next_entry::<Key<'a>, Value>()? {
            self.0.extend(value.as_f64().map(|figure| (key, figure)));
        }
        Ok(self)
    }
}

#[test]
fn only_the_numbers_of_a_whole_object_are_figures() {
    let row = Row::read(br#"{"a": 1, "time": "x", "b\\c": 0.5, "d": null}"#).unwrap();
    assert!(row.figures().eq([("a", 1.0), ("b\\c", 0.5)]));
    assert!(["[1]", "{\"a\": 1", "{} x"].iter().all(|line| Row::read(line.as_bytes()).is_none()));
}
