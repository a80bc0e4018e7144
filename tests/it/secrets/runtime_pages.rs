//! Pages and verbs that a Rust program gets from a `Runtime` follow that runtime's secret rules and settings.

use moonhand::browser::{ActionOptions, ContextOptions, NavigateOptions, WaitOptions};
use moonhand::verbs::{Instruction, VerbOptions};
use moonhand::{ErrorKind, Result, Runtime, Sandbox, Script, Settings};
use serde_json::Value;

use crate::support::chat::Chat;
use crate::support::site::Site;

const FORM_PATH: &str = "markup?html=<label>Voucher <input></label><button>Send</button>";

fn create_settings(site: &Site) -> Settings {
    Settings {
        browser: std::env::var_os("MOONHAND_BROWSER").map(Into::into),
        model: Some("none".into()),
        base_url: site.url("/").parse().ok(),
        ..Settings::default()
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn every_page_of_a_runtime_has_its_settings_and_its_domain_restrictions() -> Result<()> {
    let site = Site::start();
    let settings = Settings { device: Some("Pixel 7".into()), ..create_settings(&site) };
    let runtime = Runtime::builder().settings(settings).build()?;
    runtime.secrets().add("TOKEN", "hunter2x", vec!["shop.example".parse()?])?;
    for page in [
        runtime.new_page().await?,
        runtime.new_context(ContextOptions::default()).await?.new_page().await?,
        runtime.browser().await?.default_context(ContextOptions::default()).new_page().await?,
    ] {
        page.navigate(FORM_PATH, NavigateOptions::default()).await?;
        let user_agent = page.evaluate("navigator.userAgent", &Value::Null, WaitOptions::default()).await?;
        assert!(user_agent.to_string().contains("Pixel 7"), "{user_agent}");
        let field = page.locator("input")?;
        assert_eq!(field.fill("hunter2x", ActionOptions::default()).await.unwrap_err().kind(), ErrorKind::Permission);
        assert_eq!(field.input_value(WaitOptions::default()).await?, "");
    }
    runtime.close().await;
    Ok(())
}

#[tokio::test(flavor = "multi_thread")]
async fn a_sandboxed_script_cannot_widen_the_domains_that_its_host_has_set() -> Result<()> {
    let site = Site::start();
    let sandbox = Sandbox::new().domain("127.0.0.1").secret("TOKEN", "hunter2x");
    let runtime = Runtime::builder().settings(create_settings(&site)).sandbox(sandbox).build()?;
    let source = format!(
        "page:navigate('{FORM_PATH}') locator('input'):fill(secret('TOKEN', {{ domains = {{ '127.0.0.1' }} }}))"
    );
    let script = Script::new("login.lua", source);
    runtime.run(&script).await?;
    runtime.secrets().add("TOKEN", "hunter2x", vec!["shop.example".parse()?])?;
    for runtime in [runtime.clone(), runtime.child().build()?] {
        let error = runtime.run(&script).await.unwrap_err();
        assert!(error.summary().starts_with("the secret TOKEN may not go to"), "{error}");
    }
    runtime.close().await;
    Ok(())
}

#[tokio::test(flavor = "multi_thread")]
async fn a_typed_variable_is_hidden_from_the_model_in_later_calls() -> Result<()> {
    let site = Site::start();
    let chat = Chat::clicking("Send");
    let settings =
        Settings { model: Some("openai/mock".into()), model_url: Some(chat.url().into()), ..create_settings(&site) };
    let runtime = Runtime::builder().settings(settings).build()?;
    let page = runtime.new_page().await?;
    page.navigate(FORM_PATH, NavigateOptions::default()).await?;
    let options = VerbOptions { variables: [("code".into(), "zq73".into())].into(), ..VerbOptions::default() };
    runtime.verbs().act(&page, &Instruction::Text("type %code% into the text field".into()), &options).await?;
    runtime.verbs().act(&page, &Instruction::Text("pass it on".into()), &VerbOptions::default()).await?;
    assert_eq!(page.locator("input")?.input_value(WaitOptions::default()).await?, "zq73");
    runtime.close().await;
    let prompt = chat.requests()[0].prompt();
    assert!(prompt.contains("%code%") && !prompt.contains("zq73"), "{prompt}");
    Ok(())
}
