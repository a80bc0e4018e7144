//! `--each` and `--out`.

use std::fs;

use rustix::process::{Pid, Signal, kill_process_group};

use crate::support::running::Outcome;
use crate::support::site::Site;
use crate::support::test_directory::TestDirectory;
use crate::support::{processes, repository, wait_until};

fn run(directory: &TestDirectory, source: &str, flags: &str) -> Outcome {
    directory.start_script(source, &flags.split(' ').collect::<Vec<_>>()).finish()
}

fn read(directory: &TestDirectory, name: &str) -> String {
    fs::read_to_string(directory.path(name)).unwrap()
}

#[test]
fn a_file_gives_the_same_rows_however_it_was_saved() {
    let directory = TestDirectory::new();
    let utf16: Vec<u8> =
        "\u{feff}Zip Code\tName\r\n007\tZoë\r\n010\tA, B\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    for (name, content) in [
        ("a.csv", "zip_code,name\n007,Zoë\n010,\"A, B\"\n".as_bytes()),
        ("b.CSV", "\u{feff}Customers\r\n\r\nZIP CODE;Name\r\n007;Zoë\r\n;\r\n010;A, B\r\n".as_bytes()),
        ("c.txt", &utf16),
        (
            "d.json",
            "\u{feff}[{\"Zip Code\":\"007\",\"name\":\"Zoë\"},{\"zip_code\":\"010\",\"name\":\"A, B\"}]".as_bytes(),
        ),
        (
            "e.jsonl",
            "{\"zip_code\":\"007\",\"name\":\"Zoë\"}\r\n\r\n{\"zip_code\":\"010\",\"name\":\"A, B\"}".as_bytes(),
        ),
    ] {
        fs::write(directory.path(name), content).unwrap();
        let outcome =
            run(&directory, "emit({ args.zip_code, args.name, args.extra })", &format!("--each {name} --arg extra=1"));
        outcome.exits(0).prints("[\"007\",\"Zoë\",\"1\"]\n[\"010\",\"A, B\",\"1\"]\n");
    }
    fs::write(directory.path("old.csv"), b"name,age\nZo\xeb,1\n").unwrap();
    run(&directory, "return args.name", "--each old.csv").exits(2).says("old.csv").says("--csv");
    run(&directory, "return args.name", "--each old.csv --csv encoding='windows-1252'").exits(0).prints("\"Zoë\"\n");
    run(directory.write("bad.jsonl", "{}\n{"), "", "--each bad.jsonl").exits(2).says("line 2");
    for flags in ["--each a.csv --arg name=x", "--each b.CSV --arg zip_code=x"] {
        run(&directory, "", flags).exits(2).says("both set");
    }
}

#[test]
fn each_row_has_a_fresh_vm_and_context_and_the_shared_login() {
    let (site, directory) = (Site::start(), TestDirectory::new());
    let flags = format!("--state login.json --base-url {}", site.url("/"));
    run(directory.write("rows.csv", "n\n1\n2\n3\n"), "", &format!("{flags} --each rows.csv"))
        .exits(2)
        .says("login.json");
    run(&directory, "page:navigate('/markup') page:evaluate('document.cookie = `user=ada`')", &flags).exits(0);
    let source = "page:navigate('/markup') count = (count or 0) + 1
        emit({ n = args.n, count = count, cookies = page:evaluate('(n) => (document.cookie = `row${n}=1`, document.cookie)', args.n) })";
    run(&directory, source, &format!("{flags} --each rows.csv --jobs 2 --out out.csv --columns n")).exits(0);
    let row = |n| format!("{n},\"user=ada; row{n}=1\",1\n");
    assert_eq!(read(&directory, "out.csv"), format!("\"n\",\"cookies\",\"count\"\n{}{}{}", row(1), row(2), row(3)));
}

#[test]
fn failed_rows_are_listed_write_nothing_and_are_all_that_a_resume_runs() {
    let directory = TestDirectory::new();
    let source = "require('fs').append('ran', args.n) emit({ n = args.n })\nassert(tonumber(args.n), 'not a number')";
    let outcome = run(directory.write("rows.csv", "n\n1\nx\n3\n3\n"), source, "--each rows.csv --out out.csv");
    outcome
        .exits(1)
        .says("failed: row 2 (n = \"x\"): script at script.lua:2: not a number")
        .says("4 rows: 3 passed, 1 failed");
    assert_eq!(read(&directory, "out.csv"), "n\n1\n3\n3\n");
    run(directory.write("rows.csv", "n\n1\n2\n3\n3\n"), source, "--each rows.csv --out out.csv --resume")
        .exits(0)
        .says("1 passed, 3 had passed before");
    assert_eq!((read(&directory, "out.csv"), read(&directory, "ran")), ("n\n1\n2\n3\n3\n".into(), "1x332".into()));

    run(&directory, "assert(args.n == '1') return { n = 9 }", "--each rows.csv --out out.csv")
        .exits(1)
        .says("out.partial.csv");
    assert_eq!(
        (read(&directory, "out.csv"), read(&directory, "out.partial.csv")),
        ("n\n1\n2\n3\n3\n".into(), "n\n9\n".into())
    );
    run(&directory, "if", "--each rows.csv").exits(2).says("4 not run");
}

#[test]
fn an_append_that_is_resumed_adds_each_row_once() {
    let directory = TestDirectory::new();
    directory.write("rows.csv", "n\n1\n2\n").write("out.csv", "\u{feff}N;note\r\n0;old\r\n");
    run(&directory, "assert(args.n == '1') return { n = args.n }", "--each rows.csv --out out.csv --append").exits(1);
    for _ in 0..2 {
        run(&directory, "return { n = args.n }", "--each rows.csv --out out.csv --append --resume --allow-changes")
            .exits(0);
        assert_eq!(read(&directory, "out.csv"), "\u{feff}N;note\r\n0;old\r\n1;\r\n2;\r\n");
    }
    run(&directory, "emit({ n = 3, new = 1 })", "--out out.csv --append").exits(0);
    assert_eq!(read(&directory, "out.csv"), "\u{feff}N;note;new\r\n0;old;\r\n1;;\r\n2;;\r\n3;;1\r\n");
}

#[test]
fn five_thousand_rows_killed_three_times_give_each_row_once() {
    let (directory, rows) =
        (TestDirectory::new(), (1..=5000).fold("n\n".to_owned(), |all, n| format!("{all}{n:05}\n")));
    let flags = ["--each", "rows.csv", "--out", "out.csv", "--jobs", "4", "--resume"];
    let (ledger, source) =
        (directory.write("rows.csv", &rows).path(".moonhand/resume/out.csv.jsonl"), "emit({ n = args.n })");
    for lines in [700, 2000, 3500] {
        let running = directory.start_script(source, &flags);
        wait_until(|| {
            (fs::read_to_string(&ledger).unwrap_or_default().lines().count() > lines)
                .then_some(())
                .ok_or_else(|| running.stderr())
        });
        running.signal(Signal::KILL);
        running.finish();
    }
    directory.start_script(source, &flags[..6]).finish().exits(2).says("did not finish").says("--resume");
    directory.start_script(source, &flags).finish().exits(0);
    assert_eq!(read(&directory, "out.csv"), rows);
}

#[test]
fn a_row_that_lost_its_browser_is_run_again_only_if_it_had_only_looked() {
    let (directory, site) = (TestDirectory::new(), Site::start());
    let source = "local fs = require('fs')
        page:navigate('data:text/html,<input>')
        if args.does == 'fill' then locator('input'):fill('a') end
        if args.does == 'evaluate' then page:evaluate('1') end
        if args.does == 'post' then require('http').post('/status/200') end
        if args.does == 'append' then io.open('log', 'a'):write('x'):close() end
        if not fs.exists(args.does) then
            fs.write(args.does, '')
            repeat sleep(10) until page:title() == 'never'
        end
        return args.does";
    directory.write("rows.csv", "does\nlook\nfill\nevaluate\npost\nappend\n");
    let running = directory.start_script(source, &["--each", "rows.csv", "--base-url", &site.url("/")]);
    for row in ["look", "fill", "evaluate", "post", "append"] {
        wait_until(|| directory.path(row).exists().then_some(()).ok_or_else(|| running.stderr()));
        let browser = processes::descendants(running.id()).remove(0);
        kill_process_group(Pid::from_raw(browser.id as i32).unwrap(), Signal::KILL).unwrap();
    }
    let outcome = running.finish();
    outcome.exits(1).prints("\"look\"\n").says("row 1 is run again").says("may have changed something");
    outcome.says("1 passed, 4 failed");
}

#[test]
fn out_has_every_field_no_formula_and_no_row_twice() {
    let directory = TestDirectory::new();
    let source = "emit({ id = 1, name = '=1+1' }) emit({ id = 2, tags = { 'a' } }) return 'done'";
    run(&directory, source, "--out deep/a.csv --columns name").exits(0).prints("\"done\"\n");
    assert_eq!(read(&directory, "deep/a.csv"), "name,id,tags\n'=1+1,1,\n,2,\"[\"\"a\"\"]\"\n");
    assert!(!directory.path("deep/.moonhand").exists());
    for name in ["deep/a.csv", "b.json", "c.jsonl", "d.tsv"] {
        run(&directory, source, &format!("--out {name} --key id")).exits(0);
        run(
            &directory,
            "emit({ id = '2' }) emit({ id = 3, late = true }) emit({ id = 3 })",
            &format!("--out {name} --key ID"),
        )
        .exits(0)
        .says("added 1 record");
        run(&directory, "return args.id", &format!("--each {name}")).exits(0).says("3 passed");
    }
    assert!(read(&directory, "deep/a.csv").starts_with("name,id,tags,late\n'=1+1,1,,\n"));
    run(&directory, "emit({ name = 1 })", "--out b.json --key id").exits(1).says("no \"id\"");
    run(&directory, "print('ran')", "--out a.ods").exits(2).prints("").says(".csv");

    let before = read(&directory, "b.json");
    run(&directory, "emit({ id = 9 }) error('no')", "--out b.json").exits(1).says("b.partial.json");
    assert_eq!(read(&directory, "b.json"), before);
}

#[test]
fn a_resume_file_of_version_1_opens_and_one_of_a_later_release_is_left_alone() {
    let directory = TestDirectory::new();
    let stored = fs::read_to_string(repository().join("tests/stored/resume-v1.jsonl")).unwrap();
    directory.write("rows.csv", "n\n1\n2\n").write(".moonhand/resume/out.csv.jsonl", &stored);
    run(&directory, "return { n = 'new ' .. args.n }", "--each rows.csv --out out.csv --resume").exits(0);
    assert_eq!(read(&directory, "out.csv"), "n\nstored 1\nnew 2\n");
    directory.write(".moonhand/resume/out.csv.jsonl", "{\"moonhand_resume\":3}\n");
    run(&directory, "", "--each rows.csv --out out.csv").exits(2).says("a later release");
}

#[test]
fn a_resume_that_would_lose_or_double_records_is_refused() {
    let directory = TestDirectory::new();
    directory.write("rows.csv", "n\n1\n2\n").write("out.csv", "n\n0\n");
    let source = "assert(args.n ~= '2') return { n = args.n }";
    run(&directory, source, "--each rows.csv --out out.csv --append").exits(1);
    run(&directory, source, "--each rows.csv --out out.csv --resume").exits(2).says("--append");
    run(directory.write("rows.csv", "n\n9\n3\n"), source, "--each rows.csv --out out.csv --append --resume")
        .exits(2)
        .says("lost or changed 1 row");
    run(directory.write("rows.csv", "n,why\n1,\n3,typo\n"), source, "--each rows.csv --out out.csv --append --resume")
        .exits(0);
    assert_eq!(read(&directory, "out.csv"), "n\n0\n1\n3\n");
}

#[test]
fn what_a_script_returns_is_its_records_if_it_emits_none() {
    let directory = TestDirectory::new();
    directory.write("rows.csv", "a\n1\n");
    for flags in ["--out out.csv", "--out out.csv --each rows.csv"] {
        run(&directory, "return { { n = 1 }, { n = 2 } }", flags).exits(0);
        assert_eq!(read(&directory, "out.csv"), "n\n1\n2\n");
        run(&directory, "emit({ n = 3 }) return 'done'", flags).exits(0);
        assert_eq!(read(&directory, "out.csv"), "n\n3\n");
    }
    run(&directory, "emit({ n = 3 })", "--out out.csv --key id").exits(2).says("error[usage]");
}

#[test]
fn a_crawl_in_portions_keeps_every_portion() {
    let (site, directory) = (Site::start(), TestDirectory::new());
    let source = "require('crawl').run({ 'markup?html=1', 'markup?html=2', 'markup?html=3' },
        function() emit({ seen = 'a page' }) end, { max_pages = 2, state = 'crawl.jsonl' })";
    let flags = format!("--base-url {} --out out.csv", site.url("/"));
    run(&directory, source, &flags).exits(0);
    run(&directory, source, &flags).exits(2).says("--resume");
    run(&directory, source, &format!("{flags} --resume")).exits(0);
    assert_eq!(read(&directory, "out.csv"), "seen\na page\na page\na page\n");
}

#[test]
fn an_append_leaves_the_earlier_lines_as_they_are() {
    let (directory, line) = (TestDirectory::new(), "{ \"n\": 123456789012345678901234567890 }");
    run(directory.write("out.jsonl", line), "emit({ n = 1 })", "--out out.jsonl --append").exits(0);
    assert_eq!(read(&directory, "out.jsonl"), format!("{line}\n{{\"n\":1}}\n"));
}

#[test]
fn a_program_hears_only_the_records_of_rows_that_passed_and_no_row_is_named_by_its_password() {
    let directory = TestDirectory::new();
    directory.write("rows.csv", "password,user\nhunter2,ada\nhunter3,bob\n");
    let outcome =
        run(&directory, "emit({ args.user }) assert(args.user == 'ada')", "--each rows.csv --retries 1 --agent");
    let emitted: Vec<_> = outcome.exits(1).events().into_iter().filter(|event| event["type"] == "emit").collect();
    assert_eq!(emitted, [serde_json::json!({ "type": "emit", "record": ["ada"], "row": "row 1 (user = \"ada\")" })]);
    assert!(!outcome.never_says("hunter").stdout.contains("hunter"));
}
