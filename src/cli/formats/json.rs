//! Streams the records of a JSON list or a JSON Lines file as source text, which keeps every digit of a number.

use std::fs::File;
use std::io::{BufRead, BufReader, Write};
use std::path::Path;

use encoding_rs_io::DecodeReaderBytesBuilder;
use moonhand::{Error, Result};
use serde::de::{Deserializer, SeqAccess, Visitor};
use serde_json::Value;
use serde_json::value::RawValue;

use super::{Format, to_error};

/// Calls `visit` with the text of each record in the file at `path`. Errors do not name the path.
pub fn read_records(path: &Path, format: Format, mut visit: impl FnMut(&str) -> Result<()>) -> Result<()> {
    let file = File::open(path).map_err(to_error)?;
    let reader = BufReader::new(DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(file));
    if format == Format::Json {
        let mut deserializer = serde_json::Deserializer::from_reader(reader);
        let mut visit_error = None;
        let parsed = deserializer.deserialize_seq(ListVisitor { visit, error: &mut visit_error });
        return match (visit_error, parsed.and_then(|()| deserializer.end())) {
            (Some(error), _) => Err(error),
            (None, parsed) => parsed.map_err(|cause| Error::usage(format!("it is not a JSON list: {cause}"))),
        };
    }
    for (line_number, line) in (1..).zip(reader.lines()) {
        let line = line.map_err(|cause| Error::usage(format!("line {line_number}: {cause}")))?;
        for text in line.split('\r').filter(|text| !text.trim().is_empty()) {
            let record: &RawValue = serde_json::from_str(text)
                .map_err(|_| Error::usage(format!("line {line_number} is not one JSON value")))?;
            visit(record.get())?;
        }
    }
    Ok(())
}

struct ListVisitor<'a, F> {
    visit: F,
    error: &'a mut Option<Error>,
}

impl<'de, F: FnMut(&str) -> Result<()>> Visitor<'de> for ListVisitor<'_, F> {
    type Value = ();

    fn expecting(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str("a list of records")
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut items: A) -> Result<(), A::Error> {
        while self.error.is_none()
            && let Some(record) = items.next_element::<Box<RawValue>>()?
        {
            *self.error = (self.visit)(record.get()).err();
        }
        Ok(())
    }
}

/// Writes a JSON list, indented, or JSON Lines.
pub struct RecordWriter<W> {
    output: W,
    is_list: bool,
    is_empty: bool,
}

impl<W: Write> RecordWriter<W> {
    pub fn new(output: W, format: Format) -> Self {
        Self { output, is_list: format == Format::Json, is_empty: true }
    }

    pub fn write_record(&mut self, record: &Value) -> Result<()> {
        let text = if self.is_list { serde_json::to_string_pretty(record) } else { serde_json::to_string(record) };
        self.write_text(&text.map_err(to_error)?.replace('\n', "\n  "))
    }

    /// Writes the source text of a record unchanged.
    pub fn write_text(&mut self, text: &str) -> Result<()> {
        let is_first = std::mem::take(&mut self.is_empty);
        let written = if self.is_list {
            write!(self.output, "{}\n  {text}", if is_first { '[' } else { ',' })
        } else {
            writeln!(self.output, "{text}")
        };
        written.map_err(to_error)
    }

    pub fn finish(mut self) -> Result<()> {
        if self.is_list {
            self.output.write_all(if self.is_empty { b"[]\n" } else { b"\n]\n" }).map_err(to_error)?;
        }
        self.output.flush().map_err(to_error)
    }
}
