//! `moonhand run`: where a script comes from, what it is given and what it prints.

use std::fs::File;

use crate::support::running::Running;
use crate::support::test_directory::{TestDirectory, run_script};

#[test]
fn a_file_drives_the_browser() {
    let script = r#"
        page:navigate("data:text/html,<button onclick='document.title = event.isTrusted'>Go</button>")
        page:get_by_role("button", { name = "Go" }):click()
        print(page:title())
    "#;
    run_script(script, &[]).exits(0).prints("true\n");
}

#[test]
fn a_dash_reads_standard_input() {
    let directory = TestDirectory::new();
    let input = File::open(directory.write("input", "print('piped')").path("input")).unwrap();
    let running = Running::start_with(&mut directory.command(&["run", "-"]), |command| {
        command.stdin(input);
    });
    running.finish().exits(0).prints("piped\n");
}

#[test]
fn code_can_be_given_inline() {
    TestDirectory::new().run(&["run", "-e", "return 6 * 7"]).exits(0).prints("42\n");
}

#[test]
fn output_keeps_its_order_and_ends_with_the_returned_value() {
    let script = r#"
        print("one", 1)
        emit({ row = 2 })
        print("three")
        emit({ row = 4.5 })
        return { lines = { "a\nb", true } }
    "#;
    let expected = ["one\t1", r#"{"row":2}"#, "three", r#"{"row":4.5}"#, r#"{"lines":["a\nb",true]}"#, ""];
    run_script(script, &[]).exits(0).prints(&expected.join("\n"));
}

#[test]
fn logs_go_to_standard_error_and_debug_needs_verbose() {
    let script = "log.debug('whisper') log.info('progress', 1) log.warn('careful') log.error('trouble')";
    run_script(script, &[]).exits(0).prints("").says("progress").says("careful").says("trouble").never_says("whisper");
    run_script(script, &["--verbose"]).exits(0).prints("").says("whisper");
}

#[test]
fn arguments_arrive_as_text() {
    let flags = ["--arg", "count=3", "--arg", "query=a=b ü", "--arg", "empty="];
    let outcome = run_script("return { args.count, args.query, args.empty, args.absent == nil }", &flags);
    outcome.exits(0).prints("[\"3\",\"a=b ü\",\"\",true]\n");
}

#[test]
fn require_looks_beside_the_script_and_loads_once() {
    let directory = TestDirectory::new();
    directory.write("helper.lua", "return 'from the working folder'");
    directory.write("job/helper.lua", "print('loading') return 'beside'");
    directory.write("job/lib/deep.lua", "return require('helper') .. ' and below'");
    directory
        .write("job/main.lua", "local helper = require('helper') local deep = require('lib.deep') print(helper, deep)");
    directory.run(&["run", "job/main.lua"]).exits(0).prints("loading\nbeside\tbeside and below\n");
}

#[test]
fn a_module_can_use_the_browser_while_it_loads() {
    let directory = TestDirectory::new();
    directory
        .write("login.lua", "page:navigate('data:text/html,<title>Inside</title>') return { title = page:title() }");
    directory.start_script("print(require('login').title)", &[]).finish().exits(0).prints("Inside\n");
}

#[test]
fn browser_calls_work_inside_coroutines() {
    let script = r#"
        local function visit(name)
          page:navigate("data:text/html,<title>" .. name .. "</title>")
          return page:title()
        end

        for title in coroutine.wrap(function()
          coroutine.yield(visit("one"))
          coroutine.yield(coroutine.wrap(visit)("two"))
        end) do
          print(title)
        end

        local co = coroutine.create(function(name)
          return visit(coroutine.yield(visit(name)))
        end)
        print(coroutine.resume(co, "three"))
        print(coroutine.resume(co, "four"))
        print(coroutine.status(co))

        local ok, err = coroutine.resume(coroutine.create(function()
          page:evaluate("nothing.here")
        end))
        print(ok, err.kind)
    "#;
    run_script(script, &[]).exits(0).prints("one\ntwo\ntrue\tthree\ntrue\tfour\ndead\nfalse\tjavascript\n");
}

#[test]
fn a_bom_crlf_or_shebang_changes_neither_the_script_nor_its_line_numbers() {
    for source in [
        "\u{feff}-- saved by Notepad\nprint('ran')\nerror('stop')\n",
        "-- saved on Windows\r\nprint('ran')\r\nerror('stop')\r\n",
        "#!/usr/bin/env -S moonhand run\nprint('ran')\nerror('stop')\n",
        "\u{feff}#!/usr/bin/env -S moonhand run\r\nprint('ran')\r\nerror('stop')\r\n",
    ] {
        run_script(source, &[]).exits(1).prints("ran\n").says("script.lua:3").says("error('stop')");
    }
}

#[test]
fn a_module_may_have_a_bom() {
    let directory = TestDirectory::new();
    directory.write("helper.lua", "\u{feff}return 'loaded'\r\n");
    directory.start_script("return (require('helper'))", &[]).finish().exits(0).prints("\"loaded\"\n");
}

#[test]
fn a_script_that_uses_no_browser_needs_none() {
    run_script("print('fine')", &["--browser", "/missing"]).exits(0).prints("fine\n");
}

#[test]
fn a_browser_that_floods_its_standard_error_neither_freezes_nor_is_heard() {
    use std::os::unix::fs::PermissionsExt;

    let (directory, real) = (TestDirectory::new(), crate::support::chromium::executable());
    // Its name tells the shell from a full browser. It writes far more than a pipe holds.
    let name = real.file_name().unwrap().to_str().unwrap();
    let real = which::which(&real).unwrap();
    directory.write(name, &format!("#!/bin/sh\nyes chatter | head -c 4000000 >&2\nexec '{}' \"$@\"\n", real.display()));
    std::fs::set_permissions(directory.path(name), PermissionsExt::from_mode(0o755)).unwrap();
    let flags = ["--browser", &format!("./{name}")];
    directory
        .start_script("print(page:evaluate('6 * 7'))", &flags)
        .finish()
        .exits(0)
        .prints("42\n")
        .never_says("chatter");
}
