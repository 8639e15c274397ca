//! Builds a function on function-sdk-go with stock Go. The program in `sdk/go/build` does the most.

mod jumps;
mod shell;

use std::path::Path;
use std::process::Command;

use anyhow::{Result, anyhow, ensure};
use include_dir::{Dir, include_dir};
use serde_json::Value;

use super::Build;
use crate::fingerprint::Fingerprint;
use crate::project::{self, World};
use crate::scaffold;
use crate::tools::{self, Tools};

static SDK: Dir = include_dir!("$CARGO_MANIFEST_DIR/../../../sdk/go");

const NEEDS: &str = "Go 1.24 or later, from https://go.dev/dl";
const GENERATE: &str = "if it is the project's generated models, make them with \
    `crossplane project build` or `up project build`";

/// The settings of the `go` command that change what it builds.
const SETTINGS: [&str; 4] = ["GOVERSION", "GOFLAGS", "GOEXPERIMENT", "GOWASM"];

/// Go has only function-sdk-go.
pub fn check_world(world: World) -> Result<()> {
    ensure!(world == World::Function, "a KRM function cannot be in Go; use rust, python or js");
    Ok(())
}

pub fn build(build: &Build) -> Result<Vec<u8>> {
    check_world(build.project.world)?;
    let tools = Tools::new(&build.dir, NEEDS);
    let settings = tools.run("Looking for Go", go(&["env"]).args(SETTINGS))?;
    let module = tools.run("Reading go.mod", &mut go(&["mod", "edit", "-json"]))?;
    let module = serde_json::from_str(&module)?;
    build.unless_unchanged(inputs(build, &settings, &module)?, || {
        let sdk = build.work.join("sdk");
        tools::remove_folder(&sdk)?;
        for file in scaffold::files(&SDK) {
            project::write(&sdk.join(file.path()), file.contents())?;
        }
        let program = sdk.join("go-build");
        let mut compile = go(&["build", "-trimpath", "-buildvcs=false", "-mod=readonly", "-o"]);
        // It runs here, whatever the user builds for.
        compile.arg(&program).arg("./build").env("GOOS", "").env("GOARCH", "");
        Tools::new(&sdk, NEEDS).run("Preparing the build", &mut compile)?;

        let mut run = Command::new(program);
        run.args([&build.dir, &sdk, &build.work]);
        tools.run("Building with Go", &mut run).map_err(|error| {
            match replacing_folders(&module).find(|folder| !build.dir.join(folder).exists()) {
                Some(folder) => {
                    anyhow!("{error}\ngo.mod names {folder}, which is not there; {GENERATE}")
                }
                None => error,
            }
        })?;
        shell::wrap(&project::read(&build.work.join("module.wasm"))?)
    })
}

fn go(arguments: &[&str]) -> Command {
    let mut command = Command::new("go");
    command.args(arguments).env("GOWORK", "off");
    command
}

fn inputs(build: &Build, settings: &str, module: &Value) -> Result<Fingerprint> {
    let mut inputs = Fingerprint::new();
    inputs.add(settings).add(shell::SHELL);
    for file in scaffold::files(&SDK) {
        inputs.add(file.contents());
    }
    add_module(&mut inputs, &build.dir)?;
    for folder in replacing_folders(module) {
        add_module(&mut inputs, &build.dir.join(folder))?;
    }
    Ok(inputs)
}

/// The folders that take the place of modules, such as a project's generated models.
fn replacing_folders(module: &Value) -> impl Iterator<Item = &str> {
    let replacements = module["Replace"].as_array().into_iter().flatten();
    (replacements.map(|replacement| &replacement["New"]))
        .filter(|new| new["Version"].is_null())
        .filter_map(|new| new["Path"].as_str())
}

/// Any file of a module may be embedded, so all count but what a build writes.
fn add_module(inputs: &mut Fingerprint, dir: &Path) -> Result<()> {
    let is_built = |path: &Path| {
        path.parent() == Some(&dir.join("dist")) && path.extension() == Some("wasm".as_ref())
    };
    inputs.add_files_except(dir, is_built).map(drop)
}

#[test]
fn a_module_changes_with_what_it_embeds_from_dist_but_not_with_its_guest() {
    let module = tempfile::tempdir().unwrap();
    let after_writing = |name: &str| {
        project::write(&module.path().join(name), b"").unwrap();
        let mut inputs = Fingerprint::new();
        add_module(&mut inputs, module.path()).unwrap();
        inputs.finish()
    };
    let first = after_writing("go.mod");
    assert_eq!(after_writing("dist/guest.wasm"), first);
    assert_eq!(after_writing(".bulkhead/module.wasm"), first);
    assert_ne!(after_writing("dist/chart.yaml"), first);
}
