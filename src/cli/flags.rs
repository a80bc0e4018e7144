//! The flags that every command which runs scripts has, and how they become a runtime.

use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::Args;
use clap::builder::FalseyValueParser;
use moonhand::base::files::read_text;
use moonhand::base::{DomainRule, Millis};
use moonhand::browser::{Provider, RelayUse};
use moonhand::{Error, Result, Runtime, RuntimeBuilder, Settings};

use super::grants::Grants;
use super::output::Output;
use super::preflight::NamedPath;

pub type Argument = (String, String);

/// The flags that mean something beside `--server`.
pub const FOR_SERVER: [&str; 4] = ["args", "env_file", "timeout", "verbose"];

#[derive(Args)]
pub struct Flags {
    /// Set args.NAME for the script
    #[arg(long = "arg", value_name = "NAME=VALUE", value_parser = name_and_value)]
    args: Vec<Argument>,
    /// Mask this environment variable's value from the start, and grant it to a sandbox
    #[arg(long = "secret", value_name = "NAME")]
    secrets: Vec<String>,
    /// Read environment variables from this file
    #[arg(long, value_name = "FILE")]
    env_file: Option<PathBuf>,
    /// Stop the whole run after this long
    #[arg(long, help_heading = "Limits", value_name = "SECONDS", value_parser = seconds)]
    timeout: Option<Duration>,
    /// Also show each step and log.debug
    #[arg(short, long)]
    verbose: bool,

    /// Show the browser's window
    #[arg(long, help_heading = "Browser", env = "MOONHAND_HEADED", value_parser = FalseyValueParser::new())]
    headed: bool,
    /// Show no window (the default, but for the REPL where there is a display)
    #[arg(long, help_heading = "Browser")]
    headless: bool,
    /// The browser to launch
    #[arg(long, help_heading = "Browser", value_name = "PATH", env = "MOONHAND_BROWSER")]
    browser: Option<PathBuf>,
    /// One more argument for the browser
    #[arg(long = "browser-arg", help_heading = "Browser", value_name = "ARG", allow_hyphen_values = true)]
    browser_args: Option<Vec<String>>,
    /// Use the running browser at this ws(s):// or http(s):// address
    #[arg(long, help_heading = "Browser", value_name = "URL")]
    cdp: Option<String>,
    /// A header for that connection
    #[arg(long = "cdp-header", help_heading = "Browser", value_name = "NAME: VALUE")]
    cdp_headers: Option<Vec<String>>,
    /// local, cdp, browserbase, lambdatest, browserstack or selenium
    #[arg(long, help_heading = "Browser", value_name = "NAME", env = "MOONHAND_PROVIDER", value_parser = word::<Provider>)]
    provider: Option<Provider>,
    /// More for the provider's order, in its own terms
    #[arg(long, help_heading = "Browser", value_name = "JSON", value_parser = object)]
    provider_options: Option<serde_json::Map<String, serde_json::Value>>,
    /// Whether actions go through the relay: auto (if the browser is far), on or off
    #[arg(long, help_heading = "Browser", value_name = "WHEN", env = "MOONHAND_RELAY", value_parser = word::<RelayUse>)]
    relay: Option<RelayUse>,
    /// Keep the browser's cookies and storage in this folder
    #[arg(long, help_heading = "Browser", value_name = "DIR", conflicts_with = "cdp")]
    profile: Option<PathBuf>,
    /// A saved login: loaded if it is there, and saved after a pass
    #[arg(long, help_heading = "Browser", value_name = "FILE")]
    state: Option<PathBuf>,
    /// Send requests through http://[USER:PASSWORD@]HOST:PORT, https://... or socks5://...
    #[arg(long, help_heading = "Browser", value_name = "URL", env = "MOONHAND_PROXY", hide_env_values = true)]
    proxy: Option<String>,
    /// Play a phone or a tablet, such as "Pixel 7"
    #[arg(long, help_heading = "Browser", value_name = "NAME")]
    device: Option<String>,
    /// Load pages whose certificate is wrong
    #[arg(long, help_heading = "Browser")]
    ignore_https_errors: bool,
    /// Where downloads go [default: downloads]
    #[arg(long, help_heading = "Browser", value_name = "DIR")]
    downloads: Option<PathBuf>,
    /// Reach this host, or with *. its subdomains, and none that is not named
    #[arg(long = "allow-domain", help_heading = "Limits", value_name = "DOMAIN", value_delimiter = ',')]
    allow_domains: Option<Vec<DomainRule>>,
    /// Never reach this host, or with *. its subdomains
    #[arg(long = "block-domain", help_heading = "Limits", value_name = "DOMAIN", value_delimiter = ',')]
    block_domains: Option<Vec<DomainRule>>,
    /// What relative addresses are relative to
    #[arg(long, help_heading = "Browser", value_name = "URL")]
    base_url: Option<url::Url>,

    /// auto (the default), none or PROVIDER/NAME
    #[arg(long, help_heading = "Model", env = "MOONHAND_MODEL")]
    model: Option<String>,
    /// The provider's address, or that of any Chat Completions server
    #[arg(long, help_heading = "Model", value_name = "URL")]
    model_url: Option<String>,
    /// Model ids, prices and context sizes of your own
    #[arg(long, help_heading = "Model", value_name = "FILE")]
    model_catalog: Option<PathBuf>,
    /// Stop before model calls cost more than this
    #[arg(long, help_heading = "Model", value_name = "N")]
    budget_usd: Option<f64>,
    /// Stop before model calls use more tokens than this
    #[arg(long, help_heading = "Model", value_name = "N")]
    budget_tokens: Option<u64>,
    /// Where cached steps are kept [default: .moonhand/cache beside the script]
    #[arg(long, help_heading = "Model", value_name = "DIR")]
    cache_dir: Option<PathBuf>,
    /// Neither read nor write cached steps
    #[arg(long, help_heading = "Model", conflicts_with = "frozen_cache")]
    no_cache: bool,
    /// Call no model and write nothing to the cache, for CI
    #[arg(long, help_heading = "Model")]
    frozen_cache: bool,

    #[command(flatten)]
    grants: Grants,
}

fn name_and_value(text: &str) -> Result<(String, String), &'static str> {
    let (name, value) = text.split_once('=').filter(|(name, _)| !name.is_empty()).ok_or("expected NAME=VALUE")?;
    Ok((name.to_owned(), value.to_owned()))
}

fn word<T: serde::de::DeserializeOwned>(text: &str) -> Result<T, String> {
    T::deserialize(serde_json::Value::from(text.to_lowercase()))
        .map_err(|cause| cause.to_string().replace("unknown variant", "there is no"))
}

fn object(text: &str) -> Result<serde_json::Map<String, serde_json::Value>, String> {
    serde_json::from_str(text).map_err(|cause| format!("expected a JSON object: {cause}"))
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    let time = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    time.filter(|time| !time.is_zero()).ok_or("expected a number of seconds above 0")
}

impl Flags {
    /// A runtime for scripts in `folder`. It must be called before any thread starts, since it may set variables.
    pub fn runtime(self, folder: &Path) -> Result<(Runtime, Output)> {
        self.runtime_with(folder, false, |builder, _| builder)
    }

    pub fn get_args(&self) -> &[Argument] {
        &self.args
    }

    pub fn list_input_paths(&self) -> [NamedPath<'_>; 2] {
        [("--env-file", self.env_file.as_deref()), ("--state", self.state.as_deref())]
    }

    pub fn secret_names(&self) -> &[String] {
        &self.secrets
    }

    pub fn is_verbose(&self) -> bool {
        self.verbose
    }

    pub fn base_url(&self) -> Option<&url::Url> {
        self.base_url.as_ref()
    }

    /// The same, with a window if it `prefers_window` and no setting says otherwise, and as `finish` leaves it.
    pub fn runtime_with(
        self,
        folder: &Path,
        prefers_window: bool,
        finish: impl FnOnce(RuntimeBuilder, &Output) -> RuntimeBuilder,
    ) -> Result<(Runtime, Output)> {
        let (output, secrets) = (Output::new(self.verbose), self.secrets.clone());
        // Whoever wrote a sandboxed script may have written the file beside it, which can name any program.
        let project = if self.grants.sandbox { Settings::default() } else { project_settings(folder)? };
        let defaults = Settings { headed: prefers_window.then_some(true), ..Settings::default() };
        let builder = self.builder(project.or(defaults), true)?.on_event(output.clone());
        let runtime = finish(builder, &output).build()?;
        output.stop_on_closed_pipe(runtime.stop().clone());
        for name in &secrets {
            runtime.secrets().add_from_environment(name)?;
        }
        Ok((runtime, output))
    }

    /// A sandboxed runtime that serves until it is stopped, so that the time limit is each run's.
    pub fn service(mut self) -> Result<Runtime> {
        self.grants.sandbox = true;
        self.builder(Settings::default(), false)?.build()
    }

    /// What goes to a server with a script: its arguments and its time limit. The rest is the server's to set.
    pub fn for_server(self) -> (Vec<Argument>, Option<Duration>, Output) {
        (self.args, self.timeout, Output::new(self.verbose))
    }

    fn builder(self, fallback: Settings, is_one_run: bool) -> Result<RuntimeBuilder> {
        let settings = Settings {
            headed: (self.headed || self.headless).then_some(!self.headless),
            browser: self.browser,
            browser_args: self.browser_args,
            cdp: self.cdp,
            cdp_headers: self.cdp_headers,
            provider: self.provider,
            provider_options: self.provider_options,
            relay: self.relay,
            profile: self.profile,
            state: self.state,
            // Parsed here, because the parser's own messages would quote its password.
            proxy: self.proxy.filter(|address| !address.is_empty()).map(|address| address.parse()).transpose()?,
            device: self.device,
            ignore_https_errors: self.ignore_https_errors.then_some(true),
            downloads: self.downloads,
            allow_domains: self.allow_domains,
            block_domains: self.block_domains,
            base_url: self.base_url,
            model: self.model,
            model_url: self.model_url,
            model_catalog: self.model_catalog,
            budget_usd: self.budget_usd,
            budget_tokens: self.budget_tokens,
            cache: self.no_cache.then_some(false),
            cache_dir: self.cache_dir,
            frozen_cache: self.frozen_cache.then_some(true),
            timeout: self.timeout.map(Millis),
        };
        let mut settings = settings.or(fallback);
        let sandbox = self.grants.into_sandbox(&mut settings, &self.secrets)?;
        settings.timeout.take_if(|_| !is_one_run);
        let builder =
            sandbox.into_iter().fold(Runtime::builder().trusted().settings(settings), RuntimeBuilder::sandbox);
        Ok(self.args.into_iter().fold(builder, |builder, (name, value)| builder.arg(name, value)))
    }
}

/// The settings in the `moonhand.toml` of a folder. Its paths are relative to that folder.
pub fn project_settings(folder: &Path) -> Result<Settings> {
    let path = folder.join("moonhand.toml");
    if !path.exists() {
        return Ok(Settings::default());
    }
    let mut settings: Settings =
        toml::from_str(&read_text(&path)?).map_err(|cause| Error::file("read", &path, cause))?;
    for path in [
        &mut settings.cache_dir,
        &mut settings.model_catalog,
        &mut settings.profile,
        &mut settings.state,
        &mut settings.downloads,
    ]
    .into_iter()
    .flatten()
    {
        *path = folder.join(&*path);
    }
    // A bare name is looked for on the PATH.
    settings.browser =
        settings.browser.map(|path| if path.components().count() > 1 { folder.join(path) } else { path });
    // The file counts in seconds, as the command line does.
    settings.timeout = settings.timeout.map(|Millis(number)| Millis(number.saturating_mul(1000)));
    Ok(settings)
}
