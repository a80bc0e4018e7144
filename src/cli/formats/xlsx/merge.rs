//! Merges new rows into the XML of a worksheet, one event at a time.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, BufRead, BufWriter, Cursor, Read, Seek, Write};

use calamine::Style;
use quick_xml::events::{BytesStart, Event};
use quick_xml::{Reader, Writer};
use serde_json::Value;

use super::cell::{Content, Position};
use super::number_format::NumberFormat;
use super::package::{Replacement, get_attribute, get_prefix, not_a_workbook, read_event, set_attribute};

/// The ID of the built-in number format `0`.
const INTEGER_FORMAT_ID: u32 = 1;

/// Values for consecutive cells of a row.
pub struct NewRow {
    pub start: Position,
    pub values: Vec<Value>,
}

pub struct SheetMerger<'a> {
    /// In ascending order. The cells that they cover have no data in the original sheet.
    rows: &'a mut dyn Iterator<Item = io::Result<NewRow>>,
    /// The unwritten cells of the current new row.
    pending_cells: VecDeque<(Position, Content)>,
    output: BufWriter<File>,
    /// The namespace prefix of `sheetData`, with its colon.
    prefix: String,
    styles: &'a [Style],
    /// The index of the style for `Content::LongInteger`, which is `styles.len()` if the style does not exist yet.
    integer_style_index: usize,
    /// True if a cell refers to the integer style and the caller has to add that style.
    pub uses_new_style: bool,
    original_last_row_number: usize,
    /// The last row and the last column that have data so far.
    data_end: Position,
}

impl<'a> SheetMerger<'a> {
    pub fn new(
        rows: &'a mut dyn Iterator<Item = io::Result<NewRow>>,
        styles: &'a [Style],
        data_end: Position,
    ) -> io::Result<Self> {
        let is_plain_integer_style = |style: &Style| {
            style.number_format.as_ref().is_some_and(|format| format.format_id == Some(INTEGER_FORMAT_ID))
                && style.font == styles[0].font
                && style.fill == styles[0].fill
                && style.borders == styles[0].borders
        };
        Ok(Self {
            rows,
            pending_cells: VecDeque::new(),
            output: BufWriter::new(tempfile::tempfile()?),
            prefix: String::new(),
            styles,
            integer_style_index: styles.iter().position(is_plain_integer_style).unwrap_or(styles.len()),
            uses_new_style: false,
            original_last_row_number: data_end.row_number,
            data_end,
        })
    }

    /// Returns the merged worksheet. The `dimension` element precedes the rows but depends on them, so the XML up to
    /// that element stays in memory while the rest is written to a temporary file.
    pub fn merge(&mut self, reader: &mut Reader<impl BufRead>) -> io::Result<Replacement> {
        let mut buffer = Vec::new();
        let mut head = Vec::new();
        let mut dimension = None;
        let mut is_in_head = true;
        loop {
            let mut event = read_event(reader, &mut buffer)?;
            match &mut event {
                Event::Eof => break,
                Event::Start(element) if is_in_head && element.local_name().as_ref() == "dimension" => {
                    dimension = Some(element.to_owned());
                    is_in_head = false;
                    continue;
                }
                Event::Start(element) if element.local_name().as_ref() == "sheetData" => {
                    is_in_head = false;
                    self.prefix = get_prefix(element);
                    self.write_event(event)?;
                    self.merge_rows(reader)?;
                    continue;
                }
                Event::Start(element) if element.local_name().as_ref() == "autoFilter" => self.extend_range(element)?,
                _ => {}
            }
            if is_in_head { Writer::new(&mut head).write_event(event)? } else { self.write_event(event)? }
        }
        if let Some(mut dimension) = dimension {
            let original_end =
                parse_range(&dimension)?.map_or(Position { row_number: 1, column_index: 0 }, |(_, end)| end);
            set_attribute(&mut dimension, "ref", Some(&format!("A1:{}", original_end.extend_to(self.data_end))))?;
            Writer::new(&mut head).write_event(Event::Start(dimension))?;
        }
        let byte_count = head.len() as u64 + self.output.stream_position()?;
        self.output.rewind()?;
        Ok(Replacement { content: Box::new(Cursor::new(head).chain(self.output.get_ref().try_clone()?)), byte_count })
    }

    /// Extends the `ref` range of a table or filter over the new rows, if it contains the original last row.
    pub fn extend_range(&self, element: &mut BytesStart<'_>) -> io::Result<()> {
        if let Some((start, mut end)) = parse_range(element)?
            && (start.row_number..=end.row_number).contains(&self.original_last_row_number)
        {
            end.row_number = end.row_number.max(self.data_end.row_number);
            set_attribute(element, "ref", Some(&format!("{start}:{end}")))?;
        }
        Ok(())
    }

    /// Copies the content and the end tag of `sheetData`.
    fn merge_rows(&mut self, reader: &mut Reader<impl BufRead>) -> io::Result<()> {
        let mut buffer = Vec::new();
        let mut row_number = 0;
        loop {
            match read_event(reader, &mut buffer)? {
                Event::Start(mut row) if row.local_name().as_ref() == "row" => {
                    row_number = parse_index(&row, "r")?.unwrap_or(row_number + 1);
                    self.write_rows_before(row_number)?;
                    if self.peek_row_number()? == Some(row_number) {
                        // `spans` is an optional hint about the row's columns, which the new cells would invalidate.
                        set_attribute(&mut row, "spans", None)?;
                    }
                    self.write_event(Event::Start(row))?;
                    self.merge_cells(reader, row_number)?;
                }
                Event::End(element) if element.local_name().as_ref() == "sheetData" => {
                    self.write_rows_before(usize::MAX)?;
                    return self.write_event(Event::End(element));
                }
                event => self.write_event(event)?,
            }
        }
    }

    /// Copies the content and the end tag of a row. A new cell replaces the blank cell at its position.
    fn merge_cells(&mut self, reader: &mut Reader<impl BufRead>, row_number: usize) -> io::Result<()> {
        let has_new_cells = self.peek_row_number()? == Some(row_number);
        let mut buffer = Vec::new();
        let mut next_column_index = 0;
        loop {
            let event = read_event(reader, &mut buffer)?;
            match &event {
                Event::Start(cell) if has_new_cells && cell.local_name().as_ref() == "c" => {
                    let position = get_attribute(cell, "r")?
                        .and_then(|reference| Position::parse(&reference))
                        .unwrap_or(Position { row_number, column_index: next_column_index });
                    next_column_index = position.column_index + 1;
                    self.write_cells_before(position.column_index)?;
                    if let Some((_, content)) = self.pending_cells.pop_front_if(|pending| pending.0 == position) {
                        self.write_cell(position, content, parse_index(cell, "s")?.unwrap_or(0))?;
                        reader.read_to_end_into(cell.name(), &mut Vec::new()).map_err(not_a_workbook)?;
                        continue;
                    }
                }
                Event::End(element) if element.local_name().as_ref() == "row" => {
                    if has_new_cells {
                        self.write_cells_before(usize::MAX)?;
                    }
                    return self.write_event(event);
                }
                _ => {}
            }
            self.write_event(event)?;
        }
    }

    /// Returns the number of the next new row that has a cell, and loads its cells into `pending_cells`.
    fn peek_row_number(&mut self) -> io::Result<Option<usize>> {
        while self.pending_cells.is_empty()
            && let Some(NewRow { start, values }) = self.rows.next().transpose()?
        {
            for (value, column_index) in values.into_iter().zip(start.column_index..) {
                let position = Position { column_index, ..start };
                position.check_limits()?;
                self.pending_cells.extend(Content::from_json(value).map(|content| (position, content)));
            }
        }
        Ok(self.pending_cells.front().map(|(position, _)| position.row_number))
    }

    fn write_rows_before(&mut self, end_row_number: usize) -> io::Result<()> {
        while let Some(row_number) = self.peek_row_number()?.filter(|&number| number < end_row_number) {
            write!(self.output, r#"<{}row r="{row_number}">"#, self.prefix)?;
            self.write_cells_before(usize::MAX)?;
            write!(self.output, "</{}row>", self.prefix)?;
        }
        Ok(())
    }

    fn write_cells_before(&mut self, end_column_index: usize) -> io::Result<()> {
        while let Some((position, content)) =
            self.pending_cells.pop_front_if(|(position, _)| position.column_index < end_column_index)
        {
            self.write_cell(position, content, 0)?;
        }
        Ok(())
    }

    /// Retains `style_index`, the style of the replaced blank cell, unless it would misrepresent a number.
    fn write_cell(&mut self, position: Position, mut content: Content, mut style_index: usize) -> io::Result<()> {
        match content {
            Content::LongInteger(number) if self.styles.is_empty() => content = Content::Text(number.to_string()),
            Content::LongInteger(_) => {
                style_index = self.integer_style_index;
                self.uses_new_style = style_index == self.styles.len();
            }
            Content::Number(_)
                if style_index != 0
                    && self
                        .styles
                        .get(style_index)
                        .is_some_and(|style| NumberFormat::from_style(style).changes_number()) =>
            {
                style_index = 0;
            }
            _ => {}
        }
        self.data_end = self.data_end.extend_to(position);
        content.write_xml(&mut self.output, &self.prefix, position, style_index)
    }

    fn write_event(&mut self, event: Event<'_>) -> io::Result<()> {
        if event == Event::Eof {
            return Err(not_a_workbook("the worksheet ends inside sheetData"));
        }
        Writer::new(&mut self.output).write_event(event)
    }
}

fn parse_index(element: &BytesStart<'_>, attribute_name: &str) -> io::Result<Option<usize>> {
    let index = get_attribute(element, attribute_name)?.map(|text| text.parse::<u32>());
    Ok(index.transpose().map_err(not_a_workbook)?.map(|index| index as usize))
}

/// Parses the `ref` attribute, which is a range or a single cell.
fn parse_range(element: &BytesStart<'_>) -> io::Result<Option<(Position, Position)>> {
    let range = get_attribute(element, "ref")?.unwrap_or_default();
    let (start, end) = range.split_once(':').unwrap_or((&range, &range));
    Ok(Position::parse(start).zip(Position::parse(end)))
}
