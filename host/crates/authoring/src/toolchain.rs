//! Runs each language's own tools, and installs those that a project lists.

use std::fs;
use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail, ensure};
use serde_json::Value;

use crate::progress;
use crate::project::{self, Language, Project, World};

const RUST_TARGET: &str = "wasm32-wasip2";

/// A project's folder, as an absolute path, with the tools that run in it.
struct Tools {
    dir: PathBuf,
    /// What to install if a tool cannot be started.
    needs: &'static str,
}

/// Builds the project's code into a component.
pub fn build(project: &Project, debug: bool) -> Result<Vec<u8>> {
    let dir = project.dir.canonicalize()?;
    let scratch = tempfile::tempdir()?;
    let output = scratch.path().join("guest.wasm");
    match project.language {
        Language::Rust => return Tools { dir, needs: "Rust, from https://rustup.rs" }.rust(debug),
        Language::Python => {
            Tools { dir, needs: "Python 3.11 or later" }.python(project.world, &output)?
        }
        Language::Js => {
            Tools { dir, needs: "Node.js 20 or later, with npm" }.js(project.world, &output)?
        }
    }
    project::read(&output)
}

/// The JavaScript SDK's name for a world, and its module of that world's exports.
pub fn js_names(world: World) -> (&'static str, &'static str) {
    match world {
        World::Function => ("guest", "sdk/exports.js"),
        World::Krm => ("krm-guest", "sdk/krm-exports.js"),
    }
}

impl Tools {
    fn rust(&self, debug: bool) -> Result<Vec<u8>> {
        let query = ["--print", "target-libdir", "--target", RUST_TARGET];
        let library = self.run("Looking for Rust", Command::new("rustc").args(query))?;
        if !Path::new(library.trim()).exists() {
            let install = ["target", "add", RUST_TARGET];
            self.run("Installing Rust's WebAssembly target", Command::new("rustup").args(install))?;
        }

        // cargo shows its own progress and errors, and names what it made on its standard output.
        let built = Command::new("cargo")
            .args(["build", "--lib", "--target", RUST_TARGET])
            .args(["--profile", if debug { "dev" } else { "release" }])
            .arg("--message-format=json-render-diagnostics")
            .args((!io::stderr().is_terminal()).then_some("--quiet"))
            .current_dir(&self.dir)
            .stderr(Stdio::inherit())
            .output()
            .with_context(|| format!("cannot run cargo; install {}", self.needs))?;
        ensure!(built.status.success(), "the guest did not build; cargo's errors are above");
        let messages = serde_json::Deserializer::from_slice(&built.stdout).into_iter::<Value>();
        let component = (messages.map_while(Result::ok))
            .flat_map(|message| message["filenames"].as_array().cloned().unwrap_or_default())
            .filter_map(|file| {
                file.as_str().filter(|file| file.ends_with(".wasm")).map(PathBuf::from)
            })
            .last()
            .context("cargo made no .wasm file; set crate-type = [\"cdylib\"] under [lib]")?;
        project::read(&component)
    }

    fn python(&self, world: World, output: &Path) -> Result<()> {
        let (world, exports) = match world {
            World::Function => ("prepared-function", "bulkhead._exports"),
            World::Krm => ("krm-function", "bulkhead._krm_exports"),
        };
        let venv = self.dir.join(".venv");
        let componentize_py = || {
            let mut command = Command::new(venv.join("bin/componentize-py"));
            command.args(["--wit-path", "sdk/wit", "--world", world]);
            command.env("VIRTUAL_ENV", &venv);
            command
        };
        self.when_changed(&["requirements.txt"], ".venv", || {
            self.run("Making .venv", Command::new("python3").args(["-m", "venv", ".venv"]))?;
            let install = ["-m", "pip", "install", "--requirement", "requirements.txt"];
            self.run(
                "Installing requirements.txt",
                Command::new(venv.join("bin/python")).args(install),
            )
        })?;
        self.renew_bindings(componentize_py().args(["bindings", ".bindings"]))?;
        let paths = ["--python-path", "src", "--python-path", "sdk"];
        self.run(
            "Building with componentize-py",
            componentize_py()
                .args(["componentize", exports])
                .args(paths)
                .arg("--output")
                .arg(output),
        )?;
        Ok(())
    }

    fn js(&self, world: World, output: &Path) -> Result<()> {
        let (world, exports) = js_names(world);
        self.when_changed(&["package.json", "package-lock.json"], "node_modules", || {
            let install = ["install", "--include=dev", "--no-audit", "--no-fund"];
            self.run("Installing package.json", Command::new("npm").args(install))
        })?;
        self.renew_bindings(Command::new("npm").args(["run", "types"]))?;
        // Unbundled, so that a stack names the author's own files and lines.
        self.run(
            "Building with jco",
            Command::new(self.dir.join("node_modules/.bin/jco"))
                .args(["componentize", exports, "--cwd", "."])
                .args(["--wit", "sdk/wit", "--world-name", world])
                .args(["--backend", "quickjs", "--backend-qjs-disable-async", "--out"])
                .arg(output),
        )?;
        Ok(())
    }

    /// Installs into `folder`, unless that was last done from the same `lists` in the same place.
    fn when_changed(
        &self,
        lists: &[&str],
        folder: &str,
        install: impl FnOnce() -> Result<String>,
    ) -> Result<()> {
        let stamp = self.dir.join(folder).join(".bulkhead-installed");
        let state = || {
            let lists = lists.iter().flat_map(|list| fs::read(self.dir.join(list))).flatten();
            // A virtual environment stops working when it is moved.
            self.dir.as_os_str().as_encoded_bytes().iter().copied().chain(lists).collect()
        };
        if fs::read(&stamp).ok() == Some(state()) {
            return Ok(());
        }
        if stamp.exists() {
            fs::remove_dir_all(self.dir.join(folder))?;
        }
        install()?;
        project::write(&stamp, &state())
    }

    /// Writes the WIT's types, which only editors and type checkers read.
    fn renew_bindings(&self, generate: &mut Command) -> Result<()> {
        let bindings = self.dir.join(".bindings");
        if bindings.exists() {
            fs::remove_dir_all(bindings)?;
        }
        self.run("Writing types", generate).map(drop)
    }

    /// Runs a tool behind a spinner, and gives its standard output. Only a failure shows its words.
    fn run(&self, task: &str, command: &mut Command) -> Result<String> {
        let program = Path::new(command.get_program()).file_name().unwrap_or_default();
        let program = program.to_string_lossy().into_owned();
        let _spinner = progress::spinner(task);
        let ran = (command.current_dir(&self.dir).output())
            .with_context(|| format!("cannot run {program}; the guest needs {}", self.needs))?;
        let [stdout, stderr] =
            [&ran.stdout, &ran.stderr].map(|bytes| String::from_utf8_lossy(bytes));
        if !ran.status.success() {
            bail!("{program} failed:\n{}", format!("{stdout}{stderr}").trim_end());
        }
        Ok(stdout.into_owned())
    }
}
