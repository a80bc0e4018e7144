//! Access to the XML parts of a workbook's zip archive, for what calamine does not expose.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use quick_xml::events::{BytesStart, Event};
use quick_xml::{Reader, XmlVersion};
use zip::ZipArchive;

use super::invalid_data;

/// Limits on the uncompressed size of a part in MiB, by a substring of its lowercase name. The first match applies.
/// Worksheets are streamed; the other parts are loaded into memory.
const MAX_PART_SIZES: [(&str, u64); 7] = [
    (".rels", 32),
    ("sharedstrings.xml", 256),
    ("styles.xml", 32),
    ("workbook.xml", 32),
    ("theme/", 32),
    ("tables/", 32),
    ("worksheets/", 2048),
];
/// The signature of a Compound File, the container of .xls files and of encrypted workbooks.
const COMPOUND_FILE_SIGNATURE: &[u8] = b"\xD0\xCF\x11\xE0";

pub struct Package {
    pub archive: ZipArchive<BufReader<File>>,
}

/// The new content of a part.
pub struct Replacement {
    pub content: Box<dyn Read>,
    pub byte_count: u64,
}

pub struct Relationship {
    pub id: String,
    pub type_uri: String,
    pub part_name: String,
}

impl Package {
    pub fn open(path: &Path) -> io::Result<Self> {
        let mut file = BufReader::new(File::open(path)?);
        if file.fill_buf()?.starts_with(COMPOUND_FILE_SIGNATURE) {
            return Err(invalid_data(
                "the file is an .xls workbook or is encrypted; save it as .xlsx without a password",
            ));
        }
        let archive = ZipArchive::new(file).map_err(not_a_workbook)?;
        let mut package = Self { archive };
        package.check_part_sizes()?;
        Ok(package)
    }

    /// Checks the declared sizes. The zip reader fails when a part exceeds its declared size.
    fn check_part_sizes(&mut self) -> io::Result<()> {
        for index in 0..self.archive.len() {
            let part = self.archive.by_index_raw(index)?;
            let part_name = part.name()?.replace('\\', "/");
            let lowercase_name = part_name.to_ascii_lowercase();
            let Some((_, max_mebibytes)) = MAX_PART_SIZES.iter().find(|(pattern, _)| lowercase_name.contains(pattern))
            else {
                continue;
            };
            if part.size() > max_mebibytes << 20 {
                return Err(invalid_data(format!("{part_name} exceeds the limit of {max_mebibytes} MiB uncompressed")));
            }
        }
        Ok(())
    }

    /// Returns the index of a part in the archive. Part names are case-insensitive.
    pub fn find_part(&self, part_name: &str) -> io::Result<usize> {
        self.archive
            .file_names()
            .position(|name| name.is_ok_and(|name| name.replace('\\', "/").eq_ignore_ascii_case(part_name)))
            .ok_or_else(|| not_a_workbook(format!("{part_name} is missing")))
    }

    /// Opens a part. The reader reports an empty element as a start event and an end event.
    pub fn open_part(&mut self, part_name: &str) -> io::Result<Reader<impl BufRead>> {
        let index = self.find_part(part_name)?;
        let mut reader = Reader::from_reader(BufReader::new(self.archive.by_index(index)?));
        reader.config_mut().expand_empty_elements = true;
        Ok(reader)
    }

    /// Returns the start tags in a part that have `local_name`.
    pub fn find_elements(&mut self, part_name: &str, local_name: &str) -> io::Result<Vec<BytesStart<'static>>> {
        let mut reader = self.open_part(part_name)?;
        let mut buffer = Vec::new();
        let mut elements = Vec::new();
        loop {
            match read_event(&mut reader, &mut buffer)? {
                Event::Start(element) if element.local_name().as_ref() == local_name => {
                    elements.push(element.into_owned())
                }
                Event::Eof => return Ok(elements),
                _ => {}
            }
        }
    }

    /// Returns the relationships of a part, or of the package if `part_name` is empty.
    pub fn read_relationships(&mut self, part_name: &str) -> io::Result<Vec<Relationship>> {
        let (directory, file_name) = part_name.split_at(part_name.rfind('/').map_or(0, |index| index + 1));
        let relationships_name = format!("{directory}_rels/{file_name}.rels");
        if self.find_part(&relationships_name).is_err() {
            return Ok(Vec::new());
        }
        let parse_relationship = |element: &BytesStart<'_>| {
            Ok(Relationship {
                id: get_attribute(element, "Id")?.unwrap_or_default(),
                type_uri: get_attribute(element, "Type")?.unwrap_or_default(),
                part_name: resolve_target(part_name, &get_attribute(element, "Target")?.unwrap_or_default()),
            })
        };
        self.find_elements(&relationships_name, "Relationship")?.iter().map(parse_relationship).collect()
    }
}

/// Resolves `target`, which is absolute or relative to the part `source_name`, to a part name.
pub fn resolve_target(source_name: &str, target: &str) -> String {
    let mut segments: Vec<&str> = if target.starts_with('/') { Vec::new() } else { source_name.split('/').collect() };
    segments.pop();
    for segment in target.split('/') {
        match segment {
            "" | "." => {}
            ".." => _ = segments.pop(),
            _ => segments.push(segment),
        }
    }
    segments.join("/")
}

pub fn not_a_workbook(cause: impl std::fmt::Display) -> io::Error {
    invalid_data(format!("the file is not a valid .xlsx workbook: {cause}"))
}

pub fn read_event<'a>(reader: &mut Reader<impl BufRead>, buffer: &'a mut Vec<u8>) -> io::Result<Event<'a>> {
    buffer.clear();
    reader.read_event_into(buffer).map_err(not_a_workbook)
}

pub fn get_attribute(element: &BytesStart<'_>, local_name: &str) -> io::Result<Option<String>> {
    for attribute in element.attributes() {
        let attribute = attribute.map_err(not_a_workbook)?;
        if attribute.key.local_name().as_ref() == local_name && attribute.key.as_namespace_binding().is_none() {
            return Ok(Some(attribute.normalized_value(XmlVersion::Implicit1_0).map_err(not_a_workbook)?.into_owned()));
        }
    }
    Ok(None)
}

/// Sets the attribute `name` to `value`, or removes it if `value` is `None`.
pub fn set_attribute(element: &mut BytesStart<'_>, name: &str, value: Option<&str>) -> io::Result<()> {
    let original = element.to_owned();
    element.clear_attributes();
    for attribute in original.attributes() {
        let attribute = attribute.map_err(not_a_workbook)?;
        if attribute.key.as_ref() != name {
            let retained_value = attribute.normalized_value(XmlVersion::Implicit1_0).map_err(not_a_workbook)?;
            element.push_attribute((attribute.key.into_inner(), retained_value));
        }
    }
    element.extend_attributes(value.map(|value| (name, value)));
    Ok(())
}

/// Returns the namespace prefix of `element` with its colon, or an empty string.
pub fn get_prefix(element: &BytesStart<'_>) -> String {
    element.name().prefix().map(|prefix| format!("{prefix}:")).unwrap_or_default()
}
