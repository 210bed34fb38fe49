//! The files of a release, in `target/release-files/`.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use crate::build::{self, esbuild};
use crate::shell::{Result, Run, command, npm_tool, root, target_dir};

const VERSION: &str = env!("CARGO_PKG_VERSION");

/// The npm tarball and the VS Code extension.
pub fn portable() -> Result {
    build::package(&[])?;
    command("npm pack --ignore-scripts --loglevel=warn --pack-destination").arg(out()?).run()?;
    extension()
}

/// The `.vsix`, around the program that is in `npm/dist`.
pub fn extension() -> Result {
    let stage = empty_folder("vscode")?;
    fs::create_dir(stage.join("program"))?;
    let mut bundled = BTreeSet::new();
    for (source, to) in
        [("npm/vscode/extension.ts", "extension.cjs"), ("npm/dist/program/main.cjs", "program/main.cjs")]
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

/// The native program for a Rust target, with its completions and man page.
pub fn binary(target: &str) -> Result {
    command("cargo build --release --locked --package agent-board --target").arg(target).run()?;
    let name = format!("agent-board-{VERSION}-{target}");
    let stage = empty_folder(&name)?;
    let program = if target.contains("windows") { "agent-board.exe" } else { "agent-board" };
    fs::copy(target_dir().join(target).join("release").join(program), stage.join(program))?;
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
