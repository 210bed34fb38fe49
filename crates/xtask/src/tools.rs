//! Installs what a build lacks. The wasm tools take minutes to compile, so they live outside the
//! checkout, where every clone finds them.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use crate::shell::{Result, Run, command, root};

pub const WASM_TARGET: &str = "wasm32-unknown-unknown";
const WASM_PACK_VERSION: &str = "0.15.1";

pub fn cache() -> PathBuf {
    let caches = env::var_os("XDG_CACHE_HOME").map(PathBuf::from);
    let caches = caches.unwrap_or_else(|| env::home_dir().unwrap_or_else(env::temp_dir).join(".cache"));
    env::var_os("AGENT_BOARD_TOOLS").map_or(caches.join("agent-board-tools"), PathBuf::from)
}

/// `PATH` with the installed tools in front.
pub fn path() -> Result<OsString> {
    let inherited = env::var_os("PATH").unwrap_or_default();
    Ok(env::join_paths([cache().join("bin")].into_iter().chain(env::split_paths(&inherited)))?)
}

pub fn install_wasm_tools() -> Result {
    install_target(WASM_TARGET)?;
    install_program("wasm-pack", "wasm-pack", WASM_PACK_VERSION)?;
    install_program("wasm-bindgen-cli", "wasm-bindgen", &locked_version("wasm-bindgen")?)
}

pub fn install_target(target: &str) -> Result {
    let libraries = command("rustc --print target-libdir --target").arg(target).read()?;
    if Path::new(libraries.trim()).exists() { Ok(()) } else { command("rustup target add").arg(target).run() }
}

/// Gives a virtual environment's folder of programs, with these packages in it. `tests/support/programs.mjs` has
/// the same path.
pub fn install_python_packages(packages: &[&str]) -> Result<PathBuf> {
    let environment = cache().join("python");
    let programs = environment.join(if cfg!(windows) { "Scripts" } else { "bin" });
    if !programs.exists() {
        command(if cfg!(windows) { "python -m venv" } else { "python3 -m venv" }).arg(&environment).run()?;
    }
    let mut pip = Command::new(programs.join("python"));
    pip.args(["-m", "pip", "install", "--quiet", "--disable-pip-version-check"]).args(packages).run()?;
    Ok(programs)
}

pub fn install_linters() -> Result {
    for (subcommand, component) in [("fmt", "rustfmt"), ("clippy", "clippy")] {
        if !command("cargo").args([subcommand, "--version"]).output()?.status.success() {
            command("rustup component add").arg(component).run()?;
        }
    }
    Ok(())
}

pub fn install_npm_packages() -> Result {
    let modified = |path: &str| fs::metadata(root().join(path)).and_then(|file| file.modified()).ok();
    // npm has just installed them when it calls us from `prepare`.
    let is_prepare = env::var_os("npm_lifecycle_event").is_some_and(|event| event == "prepare");
    let installed = modified("node_modules/.package-lock.json");
    let is_current = installed >= modified("package-lock.json");
    if is_current || (is_prepare && root().join("node_modules/.bin").exists()) {
        return Ok(());
    }
    let mut install = command("npm ci --ignore-scripts --no-audit --no-fund --include=dev");
    install.env_remove("npm_config_global").env_remove("npm_config_dry_run").arg("--prefix").arg(root()).run()
}

pub fn install_program(package: &str, program: &str, version: &str) -> Result {
    let found = command(program).arg("--version").env("PATH", path()?).output();
    if found
        .is_ok_and(|found| String::from_utf8_lossy(&found.stdout).split_whitespace().any(|w| w == version))
    {
        return Ok(());
    }
    eprintln!("Installing {package} {version} into {}. This happens once.", cache().display());
    let install = |flags: &[&str]| {
        command("cargo install --force")
            .args(flags)
            .args([package, "--version", version, "--bin", program, "--root"])
            .arg(cache())
            .env("CARGO_PROFILE_RELEASE_OPT_LEVEL", "0")
            .env("CARGO_PROFILE_RELEASE_LTO", "off")
            .run()
    };
    // The newest dependencies may need a newer compiler, and a registry may lack the locked ones.
    install(&["--locked"]).or_else(|error| {
        eprintln!("{error}\nTrying again with the newest dependencies.");
        install(&[])
    })
}

fn locked_version(package: &str) -> Result<String> {
    let lock = fs::read_to_string(root().join("Cargo.lock"))?;
    let name = format!("name = \"{package}\"");
    let version =
        lock.lines().skip_while(|line| *line != name).nth(1).and_then(|line| line.split('"').nth(1));
    Ok(version.ok_or(format!("Cargo.lock has no {package}"))?.to_owned())
}
