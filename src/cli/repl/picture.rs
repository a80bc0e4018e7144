//! Showing a picture in the terminals that can.

use base64::Engine;

/// What makes this terminal draw a PNG, if it is one that can.
pub fn inline(png: &[u8]) -> Option<String> {
    let variable = |name| std::env::var(name).unwrap_or_default();
    let (term, program) = (variable("TERM"), variable("TERM_PROGRAM"));
    let data = base64::engine::general_purpose::STANDARD.encode(png);
    // A multiplexer passes neither kind on, and its sessions inherit the terminal's variables.
    if term.starts_with("screen") || term.starts_with("tmux") {
        None
    } else if matches!(&*program, "iTerm.app" | "WezTerm" | "mintty") || variable("LC_TERMINAL") == "iTerm2" {
        Some(format!("\x1b]1337;File=inline=1;size={}:{data}\x07", png.len()))
    } else if matches!(&*term, "xterm-kitty" | "xterm-ghostty") {
        const LONGEST_PIECE: usize = 4096;
        let piece = |start: usize| {
            let end = data.len().min(start + LONGEST_PIECE);
            let head = if start == 0 { "a=T,f=100,q=2," } else { "" };
            format!("\x1b_G{head}m={};{}\x1b\\", u8::from(end < data.len()), &data[start..end])
        };
        Some((0..data.len()).step_by(LONGEST_PIECE).map(piece).collect())
    } else {
        None
    }
}
