//! Which processes are alive, as `ps` sees them.

use std::process::Command;

#[derive(Debug, PartialEq)]
pub struct Process {
    pub id: u32,
    pub command: String,
}

/// Each live process with its parent's id. Zombies are left out: a container may have nothing that reaps them.
fn table() -> Vec<(u32, Process)> {
    let output = Command::new("ps").args(["-A", "-ww", "-o", "ppid=,pid=,stat=,command="]).output().expect("ps runs");
    assert!(output.status.success(), "{output:?}");
    let parse = |line: &str| {
        let mut fields = line.split_whitespace();
        let (parent, id) = (fields.next()?.parse().ok()?, fields.next()?.parse().ok()?);
        let alive = !fields.next()?.starts_with('Z');
        alive.then(|| (parent, Process { id, command: fields.collect::<Vec<_>>().join(" ") }))
    };
    String::from_utf8_lossy(&output.stdout).lines().filter_map(parse).collect()
}

pub fn all() -> Vec<Process> {
    table().into_iter().map(|(_, process)| process).collect()
}

pub fn descendants(ancestor: u32) -> Vec<Process> {
    let (mut rest, mut found, mut parents) = (table(), Vec::new(), vec![ancestor]);
    while let Some(id) = parents.pop() {
        for (_, child) in rest.extract_if(.., |(parent, _)| *parent == id) {
            parents.push(child.id);
            found.push(child);
        }
    }
    found
}
