//! What reaches a script from `--each`, `--arg` and `--env-file`.

use crate::output::run_script;
use crate::support::test_directory::TestDirectory;

#[test]
fn a_list_without_a_header_is_rejected_or_keeps_its_first_row() {
    let directory = TestDirectory::new();
    directory.write("emails.csv", "ada@example.com\ngrace@example.com\n").write("names.csv", "Ada\nGrace\n");
    let print_all = "for _, value in pairs(args) do print(value) end";
    run_script(&directory, print_all, "--each emails.csv").exits(2).prints("").says("not like a header");
    let outcome = run_script(&directory, "print(args.column_1)", "--each emails.csv --csv header=false");
    outcome.exits(0).prints("ada@example.com\ngrace@example.com\n");

    let print_name = "print(args.name or 'nobody')";
    run_script(&directory, print_name, "--each names.csv").exits(2).prints("").says("if the file has no header");
    run_script(&directory, print_name, "--each names.csv --csv header=false --csv columns=['name']")
        .prints("Ada\nGrace\n");
}

#[test]
fn a_misspelt_argument_raises_at_its_line() {
    let directory = TestDirectory::new();
    directory.write("rows.csv", "name,Email\nAda,ada@example.com\n");
    run_script(&directory, "emit(args.emial)", "--each rows.csv").exits(2).says("did you mean the column");
    for source in [
        "print(args.name)\nemit({ email = args.emial })",
        "print(args.name)\npage:get_by_label('Email'):fill(args.emails)",
        "print(args.name)\nemit(args.emial or 'none')",
    ] {
        for flags in ["--each rows.csv", "--arg name=Ada --arg email=x", "--each rows.csv --sandbox"] {
            let outcome = run_script(&directory, source, flags);
            assert!(!outcome.says("is not set, but the script never reads").says("script.lua:2").status.success());
        }
    }
}

#[test]
fn an_optional_argument_is_nil() {
    let directory = TestDirectory::new();
    directory.write("rows.json", r#"[{ "name": "Ada", "age": 36, "phone1": "1", "note": null, "notes": "" }]"#);
    directory.write("module.lua", "return args.name");
    let source = "require('module') print(args.limit or 10, args.page or 1, args.phone2, args.names, args.note)";
    run_script(&directory, source, "--each rows.json").exits(0).prints("10\t1\tnil\tnil\tnil\n");
}

#[test]
fn a_worksheet_is_read_like_a_csv_file() {
    let directory = TestDirectory::new();
    let mut workbook = rust_xlsxwriter::Workbook::new();
    let sheet = workbook.add_worksheet().set_name("Users").unwrap();
    sheet.write(0, 0, "Customers").unwrap().write_row(2, 0, ["First Name", "zip", "age"]).unwrap();
    sheet
        .write_row(3, 0, ["Ada", "02134"])
        .unwrap()
        .write(3, 2, 36)
        .unwrap()
        .write_row(5, 0, ["Grace", "10001"])
        .unwrap();
    workbook.save(directory.path("one.XLSX")).unwrap();
    workbook.add_worksheet().set_name("Notes").unwrap().write(0, 0, "note").unwrap();
    workbook.save(directory.path("two.xlsx")).unwrap();

    let source = "print(args.first_name, args.zip, args.age)";
    for flags in ["--each one.XLSX", "--each two.xlsx --sheet Users"] {
        run_script(&directory, source, flags).exits(0).prints("Ada\t02134\t36\nGrace\t10001\t\n");
    }
    run_script(&directory, source, "--each two.xlsx").exits(2).says("--sheet");
}

#[test]
fn the_values_of_an_env_file_are_literal_with_any_line_ending() {
    let directory = TestDirectory::new();
    for line_ending in ["\n", "\r\n", "\r"] {
        directory.write(".env", &["\u{feff}# Login", "FIRST=pa$$word1", r#"SECOND="a\n${HOME}""#].join(line_ending));
        let outcome = run_script(&directory, "print(os.getenv('FIRST'), os.getenv('SECOND'))", "--env-file .env");
        outcome.exits(0).prints("pa$$word1\ta\\n${HOME}\n");
    }
}
