//! Keeping a spreadsheet from running a cell. Text from a web page is anybody's text.

/// `cell`, behind an apostrophe if it would be run.
pub(super) fn guard(cell: String) -> String {
    if needs_guard(&cell) { format!("'{cell}") } else { cell }
}

/// Undoes [`guard`].
pub(super) fn unguard(cell: &str) -> &str {
    cell.strip_prefix('\'').filter(|rest| needs_guard(rest)).unwrap_or(cell)
}

/// Text that looks guarded already is guarded again, so that it reads back as it was.
fn needs_guard(cell: &str) -> bool {
    let mut chars = cell.trim_start_matches('\'').trim_start().chars();
    match chars.next() {
        Some('=' | '@' | '＝' | '＠') => true,
        Some('+' | '-' | '＋' | '－') => !is_figure(chars.as_str()),
        _ => false,
    }
}

fn is_figure(text: &str) -> bool {
    let is_grouped = text.strip_suffix('%').unwrap_or(text).chars().all(|c| matches!(c, '0'..='9' | '.' | ','));
    is_grouped || text.parse::<f64>().is_ok_and(f64::is_finite)
}
