//! Which module `require` loads, with and without a sandbox.

use std::os::unix::fs::symlink;

use moonhand::{ErrorKind, Result, Runtime, Sandbox, Script};
use serde_json::Value;

use crate::sandbox::builder;
use crate::support::test_directory::TestDirectory;

async fn run_file(runtime: &Runtime, directory: &TestDirectory, path: &str, source: &str) -> Result<Value> {
    runtime.run(&Script::from_file(directory.write(path, source).path(path))?).await
}

#[tokio::test]
async fn sandboxed_script_loads_only_own_and_granted_modules() {
    let directory = TestDirectory::new();
    directory
        .write("plugins/sibling.lua", "return 'sibling'")
        .write("plugins/other/init.lua", "return 'other'")
        .write("plugins/shop/cart.lua", "return 'cart'");
    symlink(directory.path("plugins/other"), directory.path("plugins/linked")).unwrap();
    symlink(directory.path("plugins/sibling.lua"), directory.path("plugins/shop/link.lua")).unwrap();
    let runtime = builder().build().unwrap();
    for (path, name) in [("plugins/shop.lua", "shop.cart"), ("plugins/shop/init.lua", "cart")] {
        let source = format!("return require('{name}')");
        assert_eq!(run_file(&runtime, &directory, path, &source).await.unwrap(), "cart");
    }
    for (path, name) in [
        ("plugins/shop.lua", "sibling"),
        ("plugins/shop.lua", "./sibling.lua"),
        ("plugins/shop.lua", "missing"),
        ("plugins/shop.lua", "other"),
        ("plugins/shop.lua", "shop.link"),
        ("plugins/shop/init.lua", "../sibling"),
        ("plugins/shop/init.lua", "../other"),
        ("plugins/linked.lua", "linked.init"),
        ("plugins/..lua", "sibling"),
        ("plugins/...lua", "sibling"),
    ] {
        let error = run_file(&runtime, &directory, path, &format!("return require('{name}')")).await.unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Permission, "{path} requires {name}: {error}");
    }
    let runtime = builder().sandbox(Sandbox::new().read(directory.path("plugins/sibling.lua"))).build().unwrap();
    let result = run_file(&runtime, &directory, "plugins/shop.lua", "return require('sibling')").await;
    assert_eq!(result.unwrap(), "sibling");
}

#[test]
fn sandbox_error_suggests_fixes_that_work() {
    let directory = TestDirectory::new();
    directory.write("main.lua", "return require('helper')").write("helper.lua", "return 1");
    directory
        .run(&["run", "main.lua", "--sandbox"])
        .exits(1)
        .says("--allow-read helper.lua, or move it into main/ and write require(\"main.NAME\")");
    directory.run(&["run", "main.lua", "--sandbox", "--allow-read", "helper.lua"]).exits(0).prints("1\n");
    directory.write("main.lua", "return require('main.helper')").write("main/helper.lua", "return 2");
    directory.run(&["run", "main.lua", "--sandbox"]).exits(0).prints("2\n");
}

#[tokio::test]
async fn name_of_both_file_and_provided_module_is_ambiguous() {
    let host_builder =
        || builder().function("shop.encode", || Ok(())).module("tax", Script::new("tax", "return { encode = print }"));
    for runtime in [host_builder().build().unwrap(), host_builder().trusted().build().unwrap()] {
        for name in ["csv", "json", "schema", "shop", "tax"] {
            let directory = TestDirectory::new();
            let source = format!("return require('{name}') == require('moonhand.{name}')");
            assert_eq!(run_file(&runtime, &directory, "init.lua", &source).await.unwrap(), true);

            directory.write(&format!("{name}.lua"), "return 'file'");
            let source = format!("require('moonhand.{name}') return require('{name}')");
            let error = run_file(&runtime, &directory, "init.lua", &source).await.unwrap_err();
            assert_eq!(error.kind(), ErrorKind::Usage, "{error}");
            assert!(error.summary().ends_with(directory.path(&format!("{name}.lua")).to_str().unwrap()), "{error}");

            let source = format!("return require('./{name}') .. ' ' .. type(require('moonhand.{name}'))");
            assert_eq!(run_file(&runtime, &directory, "init.lua", &source).await.unwrap(), "file table");
        }
    }
}

#[test]
fn file_on_package_path_is_ambiguous_too() {
    let directory = TestDirectory::new();
    directory.write("lib/csv.lua", "return 1");
    let run_with_path = |source| directory.run(&["run", "-e", &format!("package.path = 'lib/?.lua' {source}")]);
    run_with_path("require('csv')").exits(2).says("lib/csv.lua").says("require(\"./csv\")");
    run_with_path("return require('./csv')").exits(0).prints("1\n");
}

#[tokio::test]
async fn running_or_unreadable_file_does_not_conflict_with_built_in_module() {
    let directory = TestDirectory::new();
    let source = "return type(require('csv').encode)";
    let trusted_runtime = builder().trusted().build().unwrap();
    assert_eq!(run_file(&trusted_runtime, &directory, "csv.lua", source).await.unwrap(), "function");
    let result = run_file(&trusted_runtime, &directory, "main.lua", "return require('./csv')").await;
    assert_eq!(result.unwrap(), "function");
    let sandboxed_runtime = builder().build().unwrap();
    assert_eq!(run_file(&sandboxed_runtime, &directory, "main.lua", source).await.unwrap(), "function");
}
