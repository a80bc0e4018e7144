//! Runs a sandboxed script from Rust: `cargo run --example embed`.
use moonhand::{Runtime, Script};

#[tokio::main(flavor = "current_thread")]
async fn main() -> moonhand::Result<()> {
    let runtime = Runtime::builder().arg("name", "Moon").build()?;
    let source = r#"page:navigate("data:text/html,<input>") return locator("input"):fill(args.name)"#;
    let typed: String = runtime.run_as(&Script::new("hello.lua", source)).await?;
    println!("{typed}");
    Ok(())
}
