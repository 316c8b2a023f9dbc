use std::fmt::{self, Display};
use std::ops::RangeInclusive;

use xqrl_records::RecordsError;

type Cause = Box<dyn std::error::Error + Send + Sync>;

/// Why a call failed. Its message is written for the person who made the request.
///
/// ```
/// let error = xqrl::Game::new("chess").unwrap_err();
/// assert!(error.is_bad_input());
/// assert_eq!(error.to_string(), "`chess` is no game; there are xiangqi and renju");
/// ```
#[derive(Debug)]
pub struct Error {
    cause: Cause,
    /// The message, where the cause's own names a flag.
    reworded: Option<String>,
    is_bad_input: bool,
}

impl Error {
    pub(crate) fn bad_input(cause: impl Into<Cause>) -> Error {
        Error { cause: cause.into(), reworded: None, is_bad_input: true }
    }

    pub(crate) fn failed(cause: impl Into<Cause>) -> Error {
        Error { cause: cause.into(), reworded: None, is_bad_input: false }
    }

    pub(crate) fn of_training(cause: xqrl_train::TrainError) -> Error {
        Error { is_bad_input: cause.is_bad_input(), cause: Box::new(cause), reworded: None }
    }

    pub(crate) fn of_records(cause: RecordsError) -> Error {
        let reworded = match &cause {
            RecordsError::Unnamed => Some("the records have no path and no manifest".to_owned()),
            RecordsError::Strict { count, first } => {
                Some(format!("the records are strict, and {count} are bad; the first is {first}"))
            }
            _ => None,
        };
        Error { is_bad_input: cause.is_bad_input(), cause: Box::new(cause), reworded }
    }

    /// The message for someone who gave flags, and not arguments.
    #[doc(hidden)]
    pub fn command_line_message(&self) -> String {
        self.cause.to_string()
    }

    /// Whether an argument, a setting or a file was at fault, and not the machine or the run.
    pub fn is_bad_input(&self) -> bool {
        self.is_bad_input
    }
}

impl Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.reworded {
            Some(message) => f.write_str(message),
            None => self.cause.fmt(f),
        }
    }
}

impl std::error::Error for Error {}

/// Refuses an argument outside `range`, as NaN always is.
pub(crate) fn check_range<T>(name: &str, value: T, range: RangeInclusive<T>) -> Result<(), Error>
where
    T: PartialOrd + Display,
{
    if range.contains(&value) {
        return Ok(());
    }
    let (least, most) = range.into_inner();
    Err(Error::bad_input(format!("{name} must be from {least} to {most}, not {value}")))
}

/// Checks that a call was refused as bad input, in these words among others.
#[cfg(test)]
#[track_caller]
pub(crate) fn assert_refused<T>(result: Result<T, Error>, words: &str) {
    let error = result.err().expect("the call is refused");
    assert!(error.is_bad_input() && error.to_string().contains(words), "{error:?}");
}
