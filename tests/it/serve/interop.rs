//! The clients in docs/serving.md that need another language's toolchain.

use super::assert_documented_client_runs;

#[test]
#[ignore = "needs Python: run make test-interop"]
fn the_documented_python_client_runs() {
    assert_documented_client_runs("python", "client.py", "python3 client.py");
}

#[test]
#[ignore = "needs Go: run make test-interop"]
fn the_documented_go_client_runs() {
    assert_documented_client_runs("go", "client.go", "go run client.go");
}
