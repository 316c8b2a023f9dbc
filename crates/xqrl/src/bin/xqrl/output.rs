//! Results, on standard output.

use std::fmt::Display;
use std::io::{self, Write};

use clap::Args;
use serde::Serialize;
use serde_json::Value;

use crate::failure::Failure;

/// Prints a line. Unlike `println!`, it does not panic when the reader has gone.
pub fn line(line: impl Display) -> Result<(), Failure> {
    text(&format!("{line}\n"))
}

/// Prints text as it is, at once.
pub fn text(text: &str) -> Result<(), Failure> {
    let mut stdout = io::stdout().lock();
    let written = stdout.write_all(text.as_bytes()).and_then(|()| stdout.flush());
    written.map_err(|error| match error.kind() {
        io::ErrorKind::BrokenPipe => Failure::OutputClosed,
        _ => Failure::failed(anyhow::anyhow!("cannot write the result: {error}")),
    })
}

/// Prints one line of JSON.
pub fn json(value: &impl Serialize) -> Result<(), Failure> {
    line(serde_json::to_string(value).map_err(Failure::failed)?)
}

#[derive(Args)]
pub struct Format {
    /// Print one JSON object
    #[arg(long)]
    pub json: bool,
}

impl Format {
    /// Prints an object as JSON, or for people a key a line.
    pub fn print(&self, object: &impl Serialize) -> Result<(), Failure> {
        if self.json {
            return json(object);
        }
        print_fields(&serde_json::to_value(object).map_err(Failure::failed)?, 0)
    }
}

fn print_fields(object: &Value, indent: usize) -> Result<(), Failure> {
    for (key, value) in object.as_object().into_iter().flatten() {
        let text = match value {
            Value::Null => continue,
            Value::Object(_) => String::new(),
            Value::String(text) => text.clone(),
            Value::Number(number) => match number.as_f64() {
                Some(float) if number.is_f64() && float.abs() >= 0.01 => {
                    format!("{}", (float * 1e3).round() / 1e3)
                }
                _ => number.to_string(),
            },
            other => other.to_string(),
        };
        line(format!("{:indent$}{key}: {text}", "").trim_end())?;
        print_fields(value, indent + 2)?;
    }
    Ok(())
}
