//! A sandbox that the host has set bounds the sandboxes of all descendant runtimes.

use std::time::Duration;

use moonhand::{ErrorKind, RuntimeBuilder, Sandbox};

use super::{builder, under};
use crate::support::test_directory::TestDirectory;

#[track_caller]
fn assert_rejected(child: RuntimeBuilder, expected_text: &str) {
    let Err(error) = child.build() else { panic!("expected an error with {expected_text}") };
    assert_eq!(error.kind(), ErrorKind::Usage);
    assert!(error.summary().contains(expected_text), "expected {expected_text}, found {error}");
}

#[test]
fn descendant_cannot_add_a_grant() {
    let directory = TestDirectory::new();
    directory.write("input/a", "").write("output/a", "").write("private/a", "");
    std::os::unix::fs::symlink(directory.path("private"), directory.path("output/link")).unwrap();
    let sandbox = Sandbox::new()
        .domain("a.example")
        .domain("*.b.example")
        .read(directory.path("input"))
        .write(directory.path("output"))
        .secret("KEY", "moonlight");
    let parent = builder().sandbox(sandbox).build().unwrap();
    let child = parent.child().build().unwrap();
    for runtime in [parent, child] {
        assert_rejected(runtime.child().trusted(), "trusted()");
        for (sandbox, expected_text) in [
            (Sandbox::new().domain("c.example"), "domain(\"c.example\")"),
            (Sandbox::new().domain("*.a.example"), "domain(\"*.a.example\")"),
            (Sandbox::new().domain("b.example"), "domain(\"b.example\")"),
            (Sandbox::new().any_domain(), "any_domain()"),
            (Sandbox::new().private_addresses(), "private_addresses()"),
            (Sandbox::new().cdp(), "cdp()"),
            (Sandbox::new().clipboard(), "clipboard()"),
            (Sandbox::new().budget_tokens(1), "a model budget"),
            (Sandbox::new().read(directory.path("input/../private")), "read("),
            (Sandbox::new().read(directory.path("output/link")), "read("),
            (Sandbox::new().write(directory.path("input")), "write("),
            (Sandbox::new().secret("OTHER", "moonlight"), "secret(\"OTHER\")"),
            (Sandbox::new().secret("KEY", "sunlight"), "secret(\"KEY\")"),
        ] {
            assert_rejected(runtime.child().sandbox(sandbox), expected_text);
        }
        let subset = Sandbox::new()
            .domain("A.example")
            .domain("www.b.example")
            .domain("*.cdn.b.example")
            .read(directory.path("output/a"))
            .write(directory.path("output/new"))
            .secret("KEY", "moonlight");
        assert_rejected(under(&runtime, subset).child().sandbox(Sandbox::new().domain("*.b.example")), "domain(");
    }
}

#[test]
fn any_domain_covers_only_public_hosts() {
    let parent = builder().sandbox(Sandbox::new().any_domain()).build().unwrap();
    under(&parent, Sandbox::new().domain("*.a.example").domain("203.0.113.1"));
    let private_parent = builder().sandbox(Sandbox::new().any_domain().private_addresses()).build().unwrap();
    for rule in ["localhost", "*.localhost", "127.0.0.1", "::1"] {
        assert_rejected(parent.child().sandbox(Sandbox::new().domain(rule)), rule);
        under(&private_parent, Sandbox::new().domain(rule));
    }
}

#[test]
fn descendant_cannot_raise_a_limit() {
    let limits = Sandbox::new().time(Duration::from_secs(10)).memory(1000).output(1000).tabs(2);
    let parent = builder().sandbox(limits.clone().budget_usd(1.0).budget_tokens(100)).build().unwrap();
    for (sandbox, expected_text) in [
        (Sandbox::new(), "time is 60s, and the parent's is 10s"),
        (limits.clone().memory(1001), "memory is 1001"),
        (limits.clone().output(1001), "output is 1001"),
        (limits.clone().tabs(3), "tabs is 3"),
        (limits.clone().budget_usd(1.5).budget_tokens(100), "budget_usd is 1.5"),
        (limits.clone().budget_usd(1.0).budget_tokens(101), "budget_tokens is 101"),
        (limits.clone().budget_usd(1.0), "budget_tokens is not set"),
    ] {
        assert_rejected(parent.child().sandbox(sandbox), expected_text);
    }
    under(&parent, limits.clone().tabs(1));
    under(&parent, limits.budget_usd(0.5).budget_tokens(100));
}

#[test]
fn default_or_trusted_parent_does_not_bound_children() {
    for parent in [builder(), builder().trusted(), builder().sandbox(Sandbox::new()).trusted()] {
        let child = parent.build().unwrap().child().build().unwrap();
        assert!(under(&child, Sandbox::new().any_domain().tabs(100)).sandbox().is_some());
        assert!(child.child().trusted().build().unwrap().sandbox().is_none());
    }
}
