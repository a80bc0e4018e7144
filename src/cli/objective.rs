//! `moonhand do`: a goal in plain English, as a script of one `agent` call.

use std::num::NonZeroU32;
use std::path::{Path, PathBuf};

use clap::Args;
use moonhand::base::files::{self, Readers};
use moonhand::{Error, Result, Script};
use serde_json::json;

use super::flags::Flags;
use super::output::tell;
use super::views::{self, ViewFlags, Views};
use super::{PASSED, drive, exit_code, report};

const SOURCE: &str = r#"local task, variables = args["(task)"], {}
for name, value in pairs(args) do variables[name] = value ~= task and value or nil end
for _, name in ipairs(task.secrets) do variables[name] = secret(name) end
if task.url then page:navigate(task.url) end
return agent(task.goal, { variables = variables, engine = task.engine, max_steps = task.max_steps, execution_model = task.execution_model })
"#;

#[derive(Args)]
pub struct Arguments {
    /// What to do. It can type an --arg or a --secret as %NAME%
    objective: String,
    /// The address to start at
    #[arg(long)]
    url: Option<String>,
    /// How the model names its steps: in words, by refs, or by points in a picture
    #[arg(long, value_parser = ["verbs", "tools", "vision"], default_value = "verbs")]
    engine: String,
    /// The most steps that the model may try [default: 40]
    #[arg(long, value_name = "N")]
    max_steps: Option<NonZeroU32>,
    /// A cheaper model for the steps themselves
    #[arg(long, value_name = "PROVIDER/NAME")]
    execution_model: Option<String>,
    /// After a pass, write the route as a script. The cache and moonhand.toml are then those beside it
    #[arg(long, value_name = "FILE", conflicts_with = "no_cache")]
    save_script: Option<PathBuf>,
    #[command(flatten)]
    flags: Flags,
    #[command(flatten)]
    views: ViewFlags,
}

pub fn run(arguments: Arguments) -> u8 {
    views::watch(arguments.views.clone(), "do", |views| pursue(arguments, views))
}

fn pursue(
    Arguments { objective, url, engine, max_steps, execution_model, save_script, flags, .. }: Arguments,
    views: &Views,
) -> Result<u8> {
    if let Some(path) = save_script.as_ref().filter(|path| path.exists()) {
        return Err(Error::file("write", path, "it is there already").with_hint("remove it, or choose another name"));
    }
    views.check_paths(&[("--save-script", save_script.as_deref())], &flags.list_input_paths())?;
    let folder = save_script.as_deref().and_then(Path::parent).unwrap_or(Path::new(""));
    let mut task = json!({
        "goal": objective, "url": url, "engine": engine, "max_steps": max_steps, "execution_model": execution_model,
        "secrets": flags.secret_names(),
    });
    task.as_object_mut().into_iter().for_each(|fields| fields.retain(|_, value| !value.is_null()));
    let (runtime, output) =
        flags.runtime_with(folder, false, |builder, _| builder.arg("(task)", task).on_event(views.clone()))?;
    runtime.secrets().add_passwords_from_instruction(&objective)?;
    views.begin(&runtime, &objective, None, true)?;
    let outcome = drive(&runtime, async {
        let outcome = runtime.run(&Script::unseen(SOURCE, folder)).await;
        runtime.report_verdict(outcome.as_ref().err()).await;
        views.note_browser(&runtime);
        outcome
    })?;
    let result = match outcome {
        Ok(result) => result,
        Err(error) => {
            if error.get_stop_reason().is_none() {
                report::print(&error, None);
            }
            views.note_error(&error);
            return Ok(runtime.stop().exit_code().unwrap_or_else(|| exit_code(&error)));
        }
    };
    let [message, script] =
        ["message", "script"].map(|field| runtime.secrets().mask(result[field].as_str().unwrap_or_default()));
    views.note_result(&message, &result["output"]);
    if result["output"].as_object().is_some_and(|values| !values.is_empty()) {
        output.result(&result["output"]);
    }
    if let Some(path) = save_script {
        files::replace(&path, script.as_bytes(), Readers::Usual)?;
        tell(&format!("the script is in {}", path.display()));
    }
    Ok(PASSED)
}
