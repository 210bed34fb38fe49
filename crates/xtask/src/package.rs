//! The files of a release, in `target/release-files/`.

use std::collections::BTreeSet;
use std::env::consts;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::{Value, json};

use crate::build::{self, esbuild};
use crate::shell::{Result, Run, command, npm_tool, root, target_dir};
use crate::tools::{self, WASM_TARGET};

const VERSION: &str = env!("CARGO_PKG_VERSION");

const MATURIN: &str = "maturin==1.17.1";

/// The npm packages, the component, the VS Code extension, and a wheel for this machine.
pub fn all() -> Result {
    npm()?;
    component()?;
    extension()?;
    wheel(None)
}

/// The npm package, and the one with this machine's native program.
pub fn npm() -> Result {
    tarball()?;
    build::native()?;
    let program = target_dir().join("release").join(format!("agent-board{}", consts::EXE_SUFFIX));
    native_package(&program, consts::OS, consts::ARCH)
}

/// A package that holds only a native program. npm installs it on its own system, and it runs no script.
/// `system` and `processor` are as Rust names them.
fn native_package(program: &Path, system: &str, processor: &str) -> Result {
    let os = match system {
        "macos" => "darwin",
        "windows" => "win32",
        other => other,
    };
    let cpu = match processor {
        "x86_64" => "x64",
        "aarch64" => "arm64",
        other => other,
    };
    let name = format!("agent-board-{os}-{cpu}");
    let stage = empty_folder(&name)?;
    fs::copy(program, stage.join(program.file_name().unwrap_or_default()))?;
    fs::copy(root().join("LICENSE"), stage.join("LICENSE"))?;
    let mut manifest = json!({
        "name": name,
        "version": VERSION,
        "description": format!("The native program of agent-board, for {os} on {cpu}."),
        "license": "MIT",
        "os": [os],
        "cpu": [cpu],
        // Yarn could not start a program inside its archive.
        "preferUnplugged": true,
    });
    // The release workflow names the repository, as npm's trusted publishing requires.
    let main: Value = serde_json::from_slice(&fs::read(root().join("package.json"))?)?;
    if let Some(repository) = main.get("repository") {
        manifest["repository"] = repository.clone();
    }
    fs::write(stage.join("package.json"), format!("{manifest:#}\n"))?;
    command("npm pack --loglevel=warn --pack-destination").arg(out()?).current_dir(&stage).run()
}

/// Builds and packs `npm/dist`. A copy is packed, without `prepare`: only an install from git needs that script, and
/// npm warns of a package that has one.
pub fn tarball() -> Result {
    build::package(&[])?;
    let stage = empty_folder("npm")?;
    command("npm pack --ignore-scripts --loglevel=error --pack-destination").arg(&stage).read()?;
    command(&format!("tar -xzf agent-board-{VERSION}.tgz")).current_dir(&stage).run()?;
    let package = stage.join("package");
    command("npm pkg delete scripts devDependencies").current_dir(&package).run()?;
    command("npm pack --loglevel=warn --pack-destination").arg(out()?).current_dir(&package).run()
}

pub fn component() -> Result {
    tools::install_target(WASM_TARGET)?;
    tools::install_npm_packages()?;
    command("cargo build --locked --profile wasm --package agent-board-component --target")
        .arg(WASM_TARGET)
        .run()?;
    let module = target_dir().join(WASM_TARGET).join("wasm/agent_board_component.wasm");
    fs::copy(root().join("crates/wasm/component/wit/board.wit"), out()?.join("agent-board.wit"))?;
    command("node crates/wasm/component/wrap.mjs").arg(module).arg(out()?.join("agent-board.wasm")).run()
}

/// With no target, it is for this machine.
pub fn wheel(target: Option<&str>) -> Result {
    let mut maturin = Command::new(tools::install_python_packages(&[MATURIN])?.join("maturin"));
    maturin.args(["build", "--release", "--out"]).arg(out()?).current_dir(root());
    maturin.args(target.iter().flat_map(|target| ["--target", target]));
    if target.is_some_and(|target| target.ends_with("musl")) {
        // A static program runs with either C library.
        maturin.args(["--compatibility", "manylinux_2_17", "--compatibility", "musllinux_1_1"]);
    }
    build::with_preview(&mut maturin)?.run()
}

/// The `.vsix`, around the program that is in `npm/dist`.
pub fn extension() -> Result {
    let stage = empty_folder("vscode")?;
    fs::create_dir(stage.join("program"))?;
    let mut bundled = BTreeSet::new();
    for (source, to) in
        [("npm/vscode/extension.ts", "extension.cjs"), ("npm/dist/program/wasm.cjs", "program/main.cjs")]
    {
        let code =
            esbuild("--platform=node --format=cjs --target=node20 --external:vscode").arg(source).read()?;
        bundled.extend(code.lines().filter_map(bundled_package));
        fs::write(stage.join(to), code)?;
    }
    fs::write(stage.join("NOTICES.txt"), notices(&bundled)?)?;
    fs::copy(root().join("npm/dist/program/program.wasm"), stage.join("program/program.wasm"))?;
    fs::copy(root().join("npm/vscode/README.md"), stage.join("README.md"))?;
    fs::copy(root().join("LICENSE"), stage.join("LICENSE.txt"))?;
    let manifest = fs::read_to_string(root().join("npm/vscode/manifest.json"))?;
    fs::write(
        stage.join("package.json"),
        manifest.replacen('{', &format!("{{\n  \"version\": \"{VERSION}\","), 1),
    )?;
    npm_tool("vsce package --no-dependencies --allow-missing-repository --out")
        .arg(out()?.join(format!("agent-board-{VERSION}.vsix")))
        .current_dir(stage)
        .run()
}

/// The native program for a Rust target, as a wheel, as an npm package, and as an archive with its completions and man page.
pub fn binary(target: &str) -> Result {
    tools::install_target(target)?;
    wheel(Some(target))?;
    let name = format!("agent-board-{VERSION}-{target}");
    let stage = empty_folder(&name)?;
    let program = if target.contains("windows") { "agent-board.exe" } else { "agent-board" };
    fs::copy(target_dir().join(target).join("release").join(program), stage.join(program))?;
    let system = ["linux", "darwin", "windows"].into_iter().find(|system| target.contains(system));
    let processor = target.split('-').next().unwrap_or_default();
    native_package(
        &stage.join(program),
        system.ok_or("npm has no name for this target's system")?,
        processor,
    )?;
    for file in ["LICENSE", "README.md"] {
        fs::copy(root().join(file), stage.join(file))?;
    }
    for (arguments, file) in [
        ("man", "agent-board.1"),
        ("completions bash", "agent-board.bash"),
        ("completions zsh", "_agent-board"),
        ("completions fish", "agent-board.fish"),
        ("completions powershell", "agent-board.ps1"),
    ] {
        // The target's own binary may be for another processor.
        let text = command(&format!("cargo run --quiet --package agent-board -- {arguments}")).read()?;
        fs::write(stage.join(file), text)?;
    }
    // Relative paths, since GNU tar reads the colon of a Windows drive as a host's name.
    command(&format!("tar -czf {name}.tar.gz -C ../stage {name}")).current_dir(out()?).run()
}

fn out() -> Result<PathBuf> {
    let folder = target_dir().join("release-files");
    fs::create_dir_all(&folder)?;
    Ok(folder)
}

fn empty_folder(name: &str) -> Result<PathBuf> {
    let folder = target_dir().join("stage").join(name);
    if folder.exists() {
        fs::remove_dir_all(&folder)?;
    }
    fs::create_dir_all(&folder)?;
    Ok(folder)
}

/// esbuild heads each file in a bundle with a comment that gives its path.
fn bundled_package(line: &str) -> Option<PathBuf> {
    let path = Path::new(line.strip_prefix("// ").filter(|path| path.starts_with("node_modules/"))?);
    let holds_packages = |folder: &Path| {
        folder
            .file_name()
            .is_some_and(|name| name == "node_modules" || name.to_string_lossy().starts_with('@'))
    };
    path.ancestors().find(|folder| folder.parent().is_some_and(holds_packages)).map(Path::to_owned)
}

fn notices(packages: &BTreeSet<PathBuf>) -> Result<String> {
    let mut text = "This extension includes these packages.\n".to_owned();
    for package in packages {
        text += &format!("\n== {} ==\n", package.file_name().unwrap_or_default().display());
        for file in fs::read_dir(root().join(package))? {
            let file = file?;
            if file.file_name().to_string_lossy().to_ascii_lowercase().starts_with("licen") {
                text += &fs::read_to_string(file.path())?;
            }
        }
    }
    Ok(text)
}
