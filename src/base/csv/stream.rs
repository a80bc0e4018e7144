//! Reads the records of a CSV file in bounded memory.

use std::io::Read;

use encoding_rs::{Decoder, Encoding, UTF_8};

use super::records::{Record, Records, SAMPLE_RECORD_COUNT, line_breaks};
use super::{Header, ReadOptions, delimiter};
use crate::base::{Error, Result};

const CHUNK_BYTES: usize = 128 << 10;

/// Also bounds how much is read in search of a closing quote.
const MAX_RECORD_BYTES: usize = 64 << 20;

pub(super) const CODE_FENCE: &str = "```";

/// An iterator over the non-empty records of CSV text. It ends after its first error.
pub(super) struct RecordStream<R> {
    reader: R,
    decoder: Decoder,
    is_at_end: bool,
    text: String,
    /// The byte offset in `text` of the next record, and its line number.
    offset: usize,
    line: usize,
    pub delimiter: char,
}

impl<R: Read> RecordStream<R> {
    /// Reads enough of `reader` to detect the delimiter, and skips the lines before `options.header`.
    pub fn new(reader: R, options: &ReadOptions) -> Result<Self> {
        let encoding = match &options.encoding {
            Some(label) => Encoding::for_label(label.as_bytes())
                .ok_or_else(|| Error::usage(format!("unknown encoding {label:?}")))?,
            None => UTF_8,
        };
        let decoder = encoding.new_decoder();
        let mut stream =
            Self { reader, decoder, is_at_end: false, text: String::new(), offset: 0, line: 1, delimiter: ',' };
        let mut first_line = if let Header::Line(line) = options.header { line.get() } else { 1 };
        while !stream.is_at_end
            && stream.text.len() < MAX_RECORD_BYTES
            && (line_breaks(&stream.text).saturating_sub(first_line) < SAMPLE_RECORD_COUNT
                || stream.text.starts_with(CODE_FENCE))
        {
            stream.read_chunk()?;
        }
        // A table that is copied from a chat or a README is inside a code fence.
        if stream.text.starts_with(CODE_FENCE)
            && let Some(table) = stream.text.trim_end().strip_suffix("\n```")
        {
            stream.text.truncate(table.len());
            first_line = first_line.max(2);
        }
        let records = delimiter::split(&stream.text, options.delimiter, first_line)?;
        stream.offset = stream.text.len() - records.rest.len();
        stream.line = records.line;
        stream.delimiter = records.delimiter;
        Ok(stream)
    }

    pub fn get_encoding(&self) -> &'static Encoding {
        self.decoder.encoding()
    }

    /// Returns the buffered text before and after the current position.
    pub fn split_buffer(&self) -> (&str, &str) {
        self.text.split_at(self.offset)
    }

    /// Returns the next record and its source text, which includes preceding empty rows and the line ending.
    pub fn read_record(&mut self) -> Result<Option<(Record, &str)>> {
        loop {
            let unread = &self.text[self.offset..];
            let mut records = Records { rest: unread, line: self.line, delimiter: self.delimiter };
            let record = records.next().transpose();
            // A record or an error that reaches the end of the buffer may be due to the chunk boundary.
            if self.is_at_end || !records.rest.is_empty() {
                let Some(record) = record? else { return Ok(None) };
                let start = self.offset;
                self.offset = self.text.len() - records.rest.len();
                self.line = records.line;
                return Ok(Some((record, &self.text[start..self.offset])));
            }
            if unread.len() > MAX_RECORD_BYTES {
                record?;
                let limit = MAX_RECORD_BYTES >> 20;
                return Err(Error::usage(format!("line {}: the row is longer than {limit} MiB", self.line)));
            }
            self.read_chunk()?;
        }
    }

    /// Discards consumed text, and at least doubles the rest so that reparsing a long record takes linear time.
    fn read_chunk(&mut self) -> Result<()> {
        self.text.drain(..std::mem::take(&mut self.offset));
        let start = self.text.len();
        let byte_count = CHUNK_BYTES.max(start);
        let mut bytes = Vec::new();
        let mut chunk = self.reader.by_ref().take(byte_count as u64);
        chunk.read_to_end(&mut bytes).map_err(|cause| Error::usage(cause.to_string()))?;
        self.is_at_end = bytes.len() < byte_count;
        self.text.reserve(self.decoder.max_utf8_buffer_length(bytes.len()).unwrap_or_default());
        let (_, _, is_malformed) = self.decoder.decode_to_string(&bytes, &mut self.text, self.is_at_end);
        let is_invalid = |character| character == '\0' || (is_malformed && character == char::REPLACEMENT_CHARACTER);
        let Some(index) = self.text[start..].find(is_invalid) else { return Ok(()) };
        let line = self.line + line_breaks(&self.text[..start + index]);
        Err(Error::usage(format!("line {line}: this is not {} text", self.get_encoding().name()))
            .with_hint("save it as CSV in UTF-8, or set `encoding`, such as \"windows-1252\" or \"utf-16le\""))
    }
}

impl<R: Read> Iterator for RecordStream<R> {
    type Item = Result<Record>;

    fn next(&mut self) -> Option<Self::Item> {
        let record = self.read_record().map(|record| record.map(|(record, _)| record));
        if record.is_err() {
            self.offset = self.text.len();
            self.is_at_end = true;
        }
        record.transpose()
    }
}
