//! An open workbook: sheet selection and cell search, shared by reading and appending.

use std::fs::File;
use std::io::{self, BufReader};
use std::path::Path;

use calamine::{DataRef, Reader, SheetType, SheetVisible, Style, Xlsx, XlsxCellFormulaMetadataRecord, XlsxError};

use super::cell::Position;
use super::package::{Package, get_attribute, not_a_workbook};
use super::{invalid_data, sheet_error};

pub struct Workbook {
    pub reader: Xlsx<BufReader<File>>,
    pub package: Package,
    /// The name of the workbook part, usually `xl/workbook.xml`.
    pub part_name: String,
}

impl Workbook {
    pub fn open(path: &Path) -> io::Result<Self> {
        let mut package = Package::open(path)?;
        let part_name = package
            .read_relationships("")?
            .into_iter()
            .find(|relationship| relationship.type_uri.ends_with("/officeDocument"))
            .ok_or_else(|| not_a_workbook("the zip archive has no workbook part"))?
            .part_name;
        let reader = calamine::open_workbook(path).map_err(|error: XlsxError| not_a_workbook(error))?;
        Ok(Self { reader, package, part_name })
    }

    /// Returns `requested_name` if it exists, else the only visible sheet that has data, else the first visible sheet.
    pub fn select_sheet(&mut self, requested_name: Option<&str>) -> io::Result<String> {
        let sheets = self.reader.sheets_metadata().iter().filter(|sheet| sheet.typ == SheetType::WorkSheet);
        if let Some(requested_name) = requested_name {
            let names: Vec<&str> = sheets.map(|sheet| sheet.name.as_str()).collect();
            if !names.contains(&requested_name) {
                return Err(invalid_data(format!("sheet {requested_name:?} does not exist; the sheets are {names:?}")));
            }
            return Ok(requested_name.to_owned());
        }
        let visible_names: Vec<String> =
            sheets.filter(|sheet| sheet.visible == SheetVisible::Visible).map(|sheet| sheet.name.clone()).collect();
        let mut names_with_data = Vec::new();
        for name in &visible_names {
            if self.find_data_cell(name, |_, _| true)?.is_some() {
                names_with_data.push(name);
            }
        }
        match names_with_data[..] {
            [] => visible_names.first().cloned().ok_or_else(|| not_a_workbook("it has no visible worksheet")),
            [name] => Ok(name.clone()),
            _ => Err(invalid_data(format!(
                "several sheets have data: {names_with_data:?}; --each reads the one that --sheet names, and --out appends only to a workbook with one"
            ))),
        }
    }

    /// Returns the first cell that has a value or a formula and satisfies `predicate`. Fails if a cell before it is out
    /// of order or outside the limits of a sheet.
    pub fn find_data_cell(
        &mut self,
        sheet_name: &str,
        mut predicate: impl FnMut(Position, &XlsxCellFormulaMetadataRecord<'_>) -> bool,
    ) -> io::Result<Option<Position>> {
        let convert_error = |error| sheet_error(sheet_name, error);
        let mut cells = self.reader.worksheet_cells_reader(sheet_name).map_err(convert_error)?;
        let mut previous_position = None;
        while let Some(cell) = cells.next_cell_with_formula_metadata().map_err(convert_error)? {
            let position = Position::from_indexes(cell.pos);
            position.check_limits().map_err(|error| sheet_error(sheet_name, error))?;
            if previous_position.replace(position) >= Some(position) {
                return Err(sheet_error(sheet_name, format!("cell {position} is duplicated or out of order")));
            }
            if (cell.formula.is_some() || !is_blank(&cell.value)) && predicate(position, &cell) {
                return Ok(Some(position));
            }
        }
        Ok(None)
    }

    /// Returns the cell styles, in the order of their indexes.
    pub fn get_styles(&mut self, sheet_name: &str) -> io::Result<Vec<Style>> {
        let cells = self.reader.worksheet_cells_reader(sheet_name).map_err(|error| sheet_error(sheet_name, error))?;
        Ok(cells.styles().to_vec())
    }

    pub fn find_sheet_part(&mut self, sheet_name: &str) -> io::Result<String> {
        let mut relationship_id = None;
        let elements = self.package.find_elements(&self.part_name, "sheet")?;
        for element in &elements {
            if get_attribute(element, "name")?.as_deref() == Some(sheet_name) {
                relationship_id = get_attribute(element, "id")?;
            }
        }
        let relationships = self.package.read_relationships(&self.part_name)?;
        let relationship =
            relationships.into_iter().find(|relationship| Some(&relationship.id) == relationship_id.as_ref());
        Ok(relationship.ok_or_else(|| sheet_error(sheet_name, "its worksheet part is missing"))?.part_name)
    }

    /// Returns true if the workbook asks the application to calculate every formula when it opens the file.
    pub fn requires_calculation(&mut self) -> io::Result<bool> {
        let Some(element) = self.package.find_elements(&self.part_name, "calcPr")?.pop() else { return Ok(false) };
        Ok(matches!(get_attribute(&element, "fullCalcOnLoad")?.as_deref(), Some("1" | "true")))
    }
}

fn is_blank(value: &DataRef<'_>) -> bool {
    match value {
        DataRef::String(text) => text.is_empty(),
        DataRef::SharedString(text) => text.is_empty(),
        other => *other == DataRef::Empty,
    }
}
