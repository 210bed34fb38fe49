//! The copy of this program in the home folder, which no sandbox lets an agent write. All repositories share it.

use agent_board_host::disk::Keep;
use agent_board_host::{Error, Host, Patience, Result, Spawn, paths};

use super::spelling::COPIED;

const VERSION: &str = env!("CARGO_PKG_VERSION");

fn path(host: Host) -> Result<String> {
    let home = host.environment.home_folder();
    let home =
        home.ok_or_else(|| Error::usage("there is no home folder to keep the program in", "set HOME"))?;
    Ok(paths::join(&home, COPIED.trim_start_matches("~/")))
}

fn numbers(version: &str) -> Vec<u32> {
    version.trim().split([' ', '.']).filter_map(|part| part.parse().ok()).collect()
}

/// How the copy's version compares with this program's. `None` where there is no copy that runs.
pub async fn age(host: Host<'_>) -> Option<std::cmp::Ordering> {
    let program = path(host).ok()?;
    let spawn = Spawn {
        folder: paths::parent(&program)?.to_owned(),
        program,
        arguments: vec!["--version".to_owned()],
        variables: Vec::new(),
        patience: Patience::new(30_000, 30_000),
        output_limit: 1 << 10,
    };
    let finished = host.run(spawn, b"").await.ok().filter(|finished| finished.status == Some(0))?;
    Some(numbers(&String::from_utf8_lossy(&finished.stdout)).cmp(&numbers(VERSION)))
}

/// Makes the copy, or brings it up to date, and gives whether that changed it. A newer one stays, as it opens older boards.
pub async fn keep(host: Host<'_>) -> Result<bool> {
    if age(host).await.is_some_and(|age| age.is_gt()) {
        return Ok(false);
    }
    let program = path(host)?;
    let folder = paths::parent(&program).unwrap_or_default();
    let sources = host.children()?.own_files().map_err(|error| Error::io("find", "this program", &error))?;
    // A home folder can be a repository, or have a `package.json` that would make Node misread the wasm program's script.
    for (name, text) in [(".gitignore", "*\n"), ("package.json", "{}\n")] {
        let _ = host.create(&paths::join(folder, name), text.as_bytes(), Keep::Durable);
    }
    let mut is_changed = false;
    // The file that starts it comes last, so that it never starts without the others.
    for (place, source) in sources.iter().enumerate().rev() {
        let name = source.rsplit('/').next().unwrap_or_default();
        let target = if place == 0 { program.clone() } else { paths::join(folder, name) };
        let content =
            host.files.read(source, usize::MAX).map_err(|error| Error::io("read", source, &error))?;
        if host.files.read(&target, usize::MAX).is_ok_and(|there| there == content) {
            continue;
        }
        let written = host
            .replace(&target, &content, Keep::Durable)
            .and_then(|()| host.files.copy_mode(source, &target));
        written.map_err(|error| Error {
            hint: "run `init` outside any sandbox; or put agent-board on the PATH, and give --command agent-board".to_owned(),
            ..Error::io("write", &target, &error)
        })?;
        is_changed = true;
    }
    Ok(is_changed)
}
