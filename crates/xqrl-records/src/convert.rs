//! The folder that converted records go to.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

/// Leaves room for a number and an extension in a name of 255 bytes.
const LONGEST_STEM: usize = 230;

/// Names each output after its source, and never writes over a file. A .cbf or a .psq holds one
/// game, and the other formats all of a source's.
pub struct OutputFolder<'a> {
    root: &'a Path,
    format: &'a str,
    /// The last source, and its output.
    open: Option<(PathBuf, File)>,
    /// For each name, the number of its last copy.
    copies: HashMap<String, u32>,
}

impl<'a> OutputFolder<'a> {
    /// The folder is made when the first game is written.
    pub fn new(root: &'a Path, format: &'a str) -> OutputFolder<'a> {
        OutputFolder { root, format, open: None, copies: HashMap::new() }
    }

    /// Writes the text of a game that was read from `source`.
    pub fn write(&mut self, source: &Path, text: &str) -> io::Result<()> {
        let mut file = match self.open.take() {
            Some((open, file)) if open == source && !matches!(self.format, "cbf" | "psq") => file,
            _ => self.create(&source.file_stem().unwrap_or_default().to_string_lossy())?,
        };
        file.write_all(text.as_bytes())?;
        self.open = Some((source.to_owned(), file));
        Ok(())
    }

    fn create(&mut self, stem: &str) -> io::Result<File> {
        fs::create_dir_all(self.root)?;
        let stem = &stem[..stem.floor_char_boundary(LONGEST_STEM)];
        let copy = self.copies.entry(stem.to_owned()).or_default();
        loop {
            *copy += 1;
            let number = if *copy > 1 { format!("-{copy}") } else { String::new() };
            match File::create_new(self.root.join(format!("{stem}{number}.{}", self.format))) {
                Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {}
                created => return created,
            }
        }
    }
}
