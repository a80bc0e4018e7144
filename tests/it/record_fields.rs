//! The warning for a field of `records` or `scroll_records` that matches in no row.

use crate::support::test_directory::run_script;

#[test]
fn field_without_any_match_logs_one_warning() {
    for method in ["records", "scroll_records"] {
        let source = format!(
            "page:navigate('data:text/html,<li><b>Lamp</b><i>Sale</i></li><li><b>Desk</b></li>')
            local fields = {{ name = 'b', badge = 'i', price = '.prise', link = 'b@href' }}
            locator('li'):{method}(fields)
            return locator('li'):{method}(fields)[2]"
        );
        let outcome = run_script(&source, &[]);
        outcome
            .exits(0)
            .prints("{\"link\":null,\"name\":\"Desk\",\"price\":null}\n")
            .says("field \"price\" is missing from every record: \".prise\" matched nothing")
            .says("field \"link\" is missing from every record: \"b@href\" matched nothing");
        assert_eq!(outcome.stderr.matches("is missing from every record").count(), 2, "{outcome}");
    }
}
