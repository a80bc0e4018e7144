//! `moonhand completions`.

use std::process::Command;

use crate::support::running::Running;
use crate::support::test_directory::TestDirectory;

/// Sources the script, and calls the function that it registered as bash does at a Tab after these words.
const PRESS_TAB: &str = r#"
source completions.bash
[[ $(complete -p moonhand) =~ -F\ ([^ ]+) ]] || exit 1
COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
"${BASH_REMATCH[1]}" moonhand "${COMP_WORDS[COMP_CWORD]}" "${COMP_WORDS[COMP_CWORD - 1]}"
echo "${COMPREPLY[*]}"
"#;

#[test]
fn bash_completes_a_subcommand_and_a_flag() {
    let directory = TestDirectory::new();
    directory.write("completions.bash", &directory.run(&["completions", "bash"]).exits(0).stdout);
    for (typed, offered) in [("moonhand doc", "doctor\n"), ("moonhand run --base", "--base-url\n")] {
        let mut bash = Command::new("bash");
        bash.args(["-c", PRESS_TAB, "bash"]).args(typed.split(' ')).current_dir(directory.path(""));
        Running::start(&mut bash).finish().exits(0).prints(offered);
    }
}

#[test]
fn every_shell_gets_a_script_and_an_unknown_one_is_refused() {
    let directory = TestDirectory::new();
    for shell in ["zsh", "fish", "elvish", "powershell"] {
        assert!(directory.run(&["completions", shell]).exits(0).stdout.contains("base-url"), "{shell}");
    }
    directory.run(&["completions", "csh"]).exits(2).says("bash");
}
