//! Masks a stored run again, for the secrets that became known after some of its events were written.

use std::fs::File;
use std::io::{self, BufRead, BufReader, BufWriter, Write};
use std::path::Path;

use moonhand::base::files::{Readers, Replacement};
use moonhand::secrets::SecretRegistry;
use serde_json::Value;

/// The fields with text from a script, a page or a model. Masking the others could corrupt the format.
const TEXT_FIELDS: [&str; 20] = [
    "answer",
    "console",
    "description",
    "hint",
    "message",
    "messages",
    "name",
    "notes",
    "outline",
    "parameters",
    "record",
    "request_headers",
    "response_headers",
    "result",
    "stack",
    "subject",
    "system",
    "text",
    "url",
    "evidence",
];

/// Rewrites the events file at `path` if it contains a secret.
pub fn remask_events(path: &Path, secrets: &SecretRegistry) -> io::Result<()> {
    let read_lines = || File::open(path).map(|file| BufReader::new(file).lines());
    if !read_lines()?.map_while(Result::ok).any(|line| secrets.contains_secret(&line)) {
        return Ok(());
    }
    let mut replacement = Replacement::create(path, Readers::Owner)?;
    let mut output = BufWriter::new(replacement.get_file());
    for line in read_lines()? {
        let line = line?;
        match secrets.contains_secret(&line).then(|| serde_json::from_str(&line)) {
            Some(Ok(mut event)) => {
                mask_text_fields(&mut event, secrets);
                writeln!(output, "{event}")?;
            }
            Some(Err(_)) => writeln!(output, "{}", secrets.mask(&line))?,
            None => writeln!(output, "{line}")?,
        }
    }
    output.flush()?;
    drop(output);
    replacement.commit()
}

fn mask_text_fields(value: &mut Value, secrets: &SecretRegistry) {
    let Value::Object(fields) = value else { return };
    for (name, field) in fields {
        if TEXT_FIELDS.contains(&name.as_str()) || (name == "error" && field.is_string()) {
            secrets.mask_json(field);
        } else {
            mask_text_fields(field, secrets);
        }
    }
}
