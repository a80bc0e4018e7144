//! Tables in CSV, as people and spreadsheets save them.
//!
//! A file that can be read only one way is read that way. Any other is refused, with its line and the option that
//! settles it.

mod append;
mod columns;
mod delimiter;
mod formula;
mod header;
mod read;
mod records;
mod stream;
mod write;

pub use append::{ExistingFile, append};
pub use columns::Columns;
pub use delimiter::Delimiter;
pub use header::{Header, loose_name};
pub use read::{ReadOptions, RowReader, Table, decode, read};
pub use records::Record;
use stream::RecordStream;
pub use write::{TableWriter, WriteOptions, encode, write};

#[cfg(test)]
mod tests;
