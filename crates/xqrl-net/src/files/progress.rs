//! How far a net was trained, and by what.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

/// Which algorithm made a checkpoint, and its last finished round.
///
/// It is stored as `{"kind": KIND, "counter": COUNTER, COUNTER: ROUND}`, among the other keys of the header.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "Stored", into = "Stored")]
pub struct Progress {
    /// The algorithm's name.
    pub kind: String,
    /// Its word for a round, which must be no other key of the header.
    pub counter: String,
    /// 0 is the first, and -1 none.
    pub round: i64,
}

impl Progress {
    /// The algorithm `kind` has finished this `round`, which it calls a `counter`.
    pub fn new(kind: &str, counter: &str, round: i64) -> Progress {
        Progress { kind: kind.to_owned(), counter: counter.to_owned(), round }
    }
}

#[derive(Serialize, Deserialize)]
struct Stored {
    kind: String,
    /// Format 1 lacks it.
    counter: Option<String>,
    #[serde(flatten)]
    others: Map<String, Value>,
}

impl From<Progress> for Stored {
    fn from(Progress { kind, counter, round }: Progress) -> Stored {
        let others = Map::from_iter([(counter.clone(), round.into())]);
        Stored { kind, counter: Some(counter), others }
    }
}

impl TryFrom<Stored> for Progress {
    type Error = &'static str;

    fn try_from(Stored { kind, counter, others }: Stored) -> Result<Progress, &'static str> {
        let of_format_1 =
            || if others.contains_key("epoch") { "epoch" } else { "update" }.to_owned();
        let counter = counter.unwrap_or_else(of_format_1);
        let round = others.get(&counter).and_then(Value::as_i64);
        let round = round.ok_or("its header does not say how many rounds it was trained for")?;
        Ok(Progress { kind, counter, round })
    }
}

#[cfg(test)]
mod tests {
    use super::Progress;

    #[test]
    fn the_counter_is_stored_as_a_key() {
        let progress = Progress::new("zero", "generation", -1);
        let text = serde_json::to_string(&progress).unwrap();
        assert_eq!(text, r#"{"kind":"zero","counter":"generation","generation":-1}"#);
        assert_eq!(serde_json::from_str::<Progress>(&text).unwrap(), progress);
    }

    #[test]
    fn no_other_number_is_taken_for_the_round() {
        let read = |text| serde_json::from_str::<Progress>(text).unwrap();
        assert_eq!(read(r#"{"kind":"a","elo":1500,"update":3}"#), Progress::new("a", "update", 3));
        let named = read(r#"{"kind":"a","counter":"n","epoch":9,"n":3}"#);
        assert_eq!(named, Progress::new("a", "n", 3));
    }

    #[test]
    fn a_missing_kind_or_round_is_an_error() {
        for (text, expected) in [
            (r#"{"epoch":3}"#, "missing field `kind`"),
            (r#"{"kind":"zero"}"#, "how many rounds"),
            (r#"{"kind":"zero","epoch":"3"}"#, "how many rounds"),
        ] {
            let message = serde_json::from_str::<Progress>(text).unwrap_err().to_string();
            assert!(message.contains(expected), "{text}: {message}");
        }
    }
}
