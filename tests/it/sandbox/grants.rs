//! Each thing that a sandbox lacks until it is granted.

use std::fs;
use std::net::TcpListener;
use std::os::unix::fs::symlink;

use moonhand::ErrorKind::Permission;
use moonhand::{ErrorKind, Sandbox, Script};
use serde_json::json;

use super::{builder, fails, run, under};
use crate::support::site::Site;
use crate::support::test_directory::TestDirectory;

#[tokio::test]
async fn lua_has_no_way_to_the_machine() {
    let runtime = builder().build().unwrap();
    for source in [
        "io.open('a')",
        "os.getenv('HOME')",
        "debug.traceback()",
        "package.loadlib('a', 'b')",
        "dofile('a')",
        "loadfile('a')",
        "string.dump(print)",
        "require('io')",
        "require('os')",
        "require('debug')",
        "require('package')",
        "require('scripts.demo')",
        "load('io.read()')()",
        "secret('PATH')",
        "setmetatable({}, { __gc = print })",
    ] {
        let error = fails(&runtime, Permission, &format!("\n{source}")).await;
        assert_eq!(error.location().map(|at| at.line), Some(2), "{source}");
    }
    let bytecode = run(&runtime, r#"return select(2, load("\27Lua", "x", "b"))"#).await;
    assert!(bytecode.as_str().unwrap().contains("attempt to load a binary chunk"), "{bytecode}");
    let directory = TestDirectory::new();
    let source = format!(
        "package = {{ path = {:?} }} return require('x')",
        directory.write("closed/a.lua", "return 1").path("closed/a.lua")
    );
    let script = Script::from_file(directory.write("open/main.lua", &source).path("open/main.lua")).unwrap();
    assert!(runtime.run(&script).await.unwrap_err().summary().contains("no module"));
    let calendar = "return require('time').format('%F %R', 86400e3) .. require('base64').encode('\\255')";
    assert_eq!(run(&runtime, calendar).await, "1970-01-02 00:00/w==");
    assert_eq!(run(&runtime, "return select(2, pcall(secret, 'PATH')).kind").await, "permission");
}

#[tokio::test]
async fn the_guarded_functions_do_what_luas_own_do() {
    let source = r##"
        local list, words = { 3, 1, 2 }, {}
        table.sort(list) table.insert(list, 2, 9) table.insert(list, 4) table.remove(list, 1)
        for word in ("a b"):gmatch("%a") do words[#words + 1] = word end
        return { list, words, { ("a.b"):find(".", 1, true) }, { ("x=1"):match("(%w)=(%d)") }, { ("ab"):gsub("%a", "%0%0") },
            ("-"):rep(2, "+"), (""):rep(3), table.move({ 1, 2 }, 1, 2, 2), load("return x", "", "t", { x = 5 })(),
            select(2, pcall(function() local _ = ("a"):rep({}) end)), select(2, pcall(function() local _ = ("a"):find("[") end)),
            select(2, xpcall(function() sleep(1) error("a", 0) end, function(it) return it .. "b" end)),
            regex("^\\w+$"):test("é"), regex("^MO+n", "i"):test("moon") }"##;
    let (sandboxed, trusted) = (builder().build().unwrap(), builder().trusted().build().unwrap());
    assert_eq!(run(&sandboxed, source).await, run(&trusted, source).await);
}

#[tokio::test]
async fn every_path_obeys_the_folders() {
    let (site, directory) = (Site::start(), TestDirectory::new());
    for name in ["open", "shown", "closed"] {
        directory.write(&format!("{name}/a.json"), r#"{"cookies":[]}"#).write(&format!("{name}/m.lua"), "return 1");
    }
    symlink(directory.path("closed"), directory.path("open/link")).unwrap();
    let sandbox = Sandbox::new().domain("127.0.0.1").write(directory.path("open")).read(directory.path("shown"));
    let runtime = builder().sandbox(sandbox).arg("site", site.url("")).build().unwrap();
    let readers = [
        "fs.read(path)",
        "fs.stat(path)",
        "fs.exists(path)",
        "fs.list(folder)",
        "csv.read(path)",
        "fs.copy(path, open .. '/copy', { overwrite = true })",
        "context:add_init_script({ path = path })",
        "browser:new_context({ storage_state = path })",
        "go() locator('input'):set_input_files(path)",
        "go() page:expect_file_chooser(function() locator('input'):click() end):set_files(path)",
        "go() local step = observe('click File')[1] step.method, step.arguments = 'upload', { path } act(step)",
        "page:route('**', function(route) route:fulfill({ path = path }) end) go()",
    ];
    let writers = [
        "fs.write(folder .. '/1', '')",
        "fs.append(folder .. '/2', '')",
        "fs.mkdir(folder .. '/3')",
        "fs.copy(open .. '/m.lua', folder .. '/4')",
        "fs.write(open .. '/5', '') fs.rename(open .. '/5', folder .. '/moved')",
        "fs.rename(path, open .. '/6')",
        "fs.remove(path)",
        "csv.write(folder .. '/7', { { a = 1 } })",
        "page:screenshot({ path = folder .. '/8.png' })",
        "go() locator('a'):screenshot({ path = folder .. '/9.png' })",
        "page:pdf({ path = folder .. '/10.pdf' })",
        "context:storage_state({ path = folder .. '/11' })",
        "context:download(args.site .. 'attachment', folder .. '/12')",
        "go() page:expect_download(function() locator('a'):click() end):save_as(folder .. '/13')",
        "require('crawl').run(args.site .. 'markup', function() end, { state = folder .. '/14' })",
    ];
    let script = |place: &str, call: &str| {
        let (place, open) = (directory.path(place), directory.path("open"));
        format!(
            "local fs, csv, folder, open = require('fs'), require('csv'), {place:?}, {open:?} local path = folder .. '/a.json'
            local function go() page:navigate(args.site .. 'markup?html=<input type=file aria-label=File><a href=/attachment>Get</a>') end
            {call}"
        )
    };
    for call in readers {
        fails(&runtime, Permission, &script("open/link", call)).await;
        run(&runtime, &script("shown", call)).await;
    }
    for call in writers {
        fails(&runtime, Permission, &script("open/../shown", call)).await;
        run(&runtime, &script("open", call)).await;
    }
    fails(&runtime, Permission, &script("closed", "require(folder .. '/m')")).await;
    fails(&runtime, Permission, &script("open", "fs.remove(open, { recursive = true })")).await;
    for name in ["shown", "closed"] {
        assert_eq!(fs::read_dir(directory.path(name)).unwrap().count(), 2);
    }
    let without_folder = under(&runtime, Sandbox::new().domain("127.0.0.1"));
    fails(&without_folder, Permission, &script("open", writers[13])).await;

    // A new function that takes a path has to be added above.
    let definitions = fs::read_dir(crate::support::repository().join("stdlib/types")).unwrap();
    let definitions: String = definitions.map(|it| fs::read_to_string(it.unwrap().path()).unwrap()).collect();
    let is_path = |line: &&str| {
        matches!(line.split([' ', '?']).nth(1), Some("path" | "paths" | "folder" | "from" | "to"))
            && !line.starts_with("---@field from")
    };
    assert_eq!(definitions.lines().filter(is_path).count(), 25);
}

#[tokio::test]
async fn no_host_is_reached_until_it_is_named() {
    let (site, listener) = (Site::start(), TcpListener::bind("127.0.0.1:0").unwrap());
    let target = format!("http://{}/", listener.local_addr().unwrap());
    let near = format!("{}/markup", site.other_site());
    let runtime = builder().arg("target", &target).arg("near", &near).build().unwrap();
    for sandbox in [Sandbox::new(), Sandbox::new().any_domain(), Sandbox::new().any_domain().domain("localhost")] {
        let runtime = under(&runtime, sandbox);
        for source in [
            "page:navigate(args.target)",
            "page:navigate((args.target:gsub('127.0.0.1', '0x7f.1')))",
            "page:navigate((args.target:gsub('127.0.0.1', 'a.localhost')))",
            "require('http').get(args.target)",
            "require('http').get(args.near:gsub('markup', 'redirect?to=') .. args.target)",
            "context:set_domain_policy({ allow = { '127.0.0.1' } }) page:navigate(args.target)",
            "configure({ allow_domains = { '127.0.0.1' } }) page:navigate(args.target)",
            "browser:new_context({ proxy = args.target })",
        ] {
            fails(&runtime, Permission, source).await;
        }
        let from_page =
            "return page:evaluate('(url) => fetch(url, { mode: `no-cors` }).then(() => 1, () => 0)', args.target)";
        assert_eq!(run(&runtime, from_page).await, 0);
    }
    listener.set_nonblocking(true).unwrap();
    assert!(listener.accept().is_err(), "the listener was reached");

    let lacking = "page:navigate(args.near .. '?html=<script src=' .. args.target .. '></script>') return getmetatable(require('http').get(args.near))";
    let (sink, events) = moonhand::journal::stream();
    assert_eq!(
        run(&runtime.child().sandbox(Sandbox::new().domain("localhost")).on_event(sink).build().unwrap(), lacking)
            .await,
        false
    );
    let mut events = futures_util::StreamExt::map(events, |event| json!(event)["message"].take());
    while futures_util::StreamExt::next(&mut events).await.unwrap()
        != "a page asked for 127.0.0.1, which the sandbox may not reach"
    {}

    let both = "return { page:navigate(args.near).status, require('http').get(args.near).status }";
    for sandbox in [Sandbox::new().domain("localhost"), Sandbox::new().any_domain().private_addresses()] {
        assert_eq!(run(&under(&runtime, sandbox), both).await, json!([200, 200]));
    }
}

#[tokio::test]
async fn the_browser_is_no_way_round() {
    let (site, directory) = (Site::start(), TestDirectory::new());
    let file = format!("file://{}", directory.write("a.html", "<title>Private</title>").path("a.html").display());
    let sandbox = Sandbox::new().domain("127.0.0.1").read(directory.path(""));
    let parent = builder().arg("file", file).arg("site", site.url("markup")).build().unwrap();
    let runtime = under(&parent, sandbox);
    let with_cdp = ["page:cdp('Page.enable')", "browser:cdp('Browser.getVersion')"];
    let with_clipboard = [
        "context.clipboard:read_text()",
        "context.clipboard:write_text('a')",
        "page.keyboard:press('ControlOrMeta+v')",
        "locator('body'):press('Shift+Insert')",
        "page.mouse:click(1, 1, { button = 'middle' })",
        "locator('html'):click({ button = 'middle' })",
        "context:grant_permissions('clipboard-read')",
    ];
    let never = [
        "page:navigate(args.file)",
        "page:navigate('view-source:' .. args.file)",
        "page:navigate('chrome://version')",
        "page:navigate('about:version')",
        "page:route('**', function(route) route:continue({ url = args.file }) end) page:navigate(args.site)",
        "browser:endpoint()",
        "context:attach('**')",
        "browser:new_context({ permissions = { 'camera' } })",
        "browser:new_context({ ignore_https_errors = true })",
        "configure({ browser = '/bin/true' })",
        "configure({ state = 'a.json' })",
        "configure({ model_url = args.site })",
        "configure({ cache_dir = 'a' })",
    ];
    for source in never.iter().chain(&with_cdp).chain(&with_clipboard) {
        fails(&runtime, Permission, source).await;
    }
    run(&under(&parent, Sandbox::new().cdp()), &with_cdp.join("\n")).await;
    run(&under(&parent, Sandbox::new().clipboard()), &with_clipboard.join("\n")).await;

    let held_keys = "page:navigate('data:text/html,<input autofocus>') locator('input'):focus()
        page.keyboard:down('Control') page.keyboard:down('v') return locator('input'):input_value()";
    assert_eq!(run(&runtime, held_keys).await, "");
    let from_page = "page:navigate(args.site)
        page:evaluate('(url) => { open(url); document.body.innerHTML = `<iframe src=${url}></iframe>`; location = url }', args.file)
        sleep(300)
        local seen = ''
        for _, tab in ipairs(context:pages()) do seen = seen .. tab:title() .. tab:snapshot() end
        return seen:find('Private') ~= nil";
    assert_eq!(run(&runtime, from_page).await, false);
}

#[tokio::test]
async fn closing_the_browser_closes_only_ones_own_tabs() {
    let runtime = builder().build().unwrap();
    let source =
        "page:navigate('data:text/html,<title>Mine</title>') return { title = function() return page:title() end }";
    let other = runtime.load(&Script::new("other.lua", source)).await.unwrap();
    fails(&runtime, ErrorKind::Closed, "page:title() browser:close() page:title()").await;
    assert_eq!(other.call::<String>("title", ()).await.unwrap(), "Mine");
}
