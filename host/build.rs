//! Builds the built-in guests for WebAssembly, for `src/guests/builtin.rs` and `src/krm` to embed.

use std::error::Error;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

const TARGET: &str = "wasm32-wasip2";
const GUESTS: [&str; 7] = [
    "auto-ready",
    "cel-filter",
    "environment-configs",
    "go-templating",
    "kcl",
    "krm-catalog",
    "patch-and-transform",
];

/// Names a folder of guests that are already built, for those who build the host many times.
const PREBUILT: &str = "BULKHEAD_PREBUILT_GUESTS";

type Result<T> = std::result::Result<T, Box<dyn Error>>;

fn main() -> Result<()> {
    println!("cargo::rerun-if-env-changed={PREBUILT}");
    let folder = match env::var_os(PREBUILT) {
        Some(folder) => {
            println!("cargo::rerun-if-changed={}", folder.display());
            PathBuf::from(folder)
        }
        None => build_guests()?,
    };
    println!("cargo::rustc-env=BULKHEAD_GUESTS={}", folder.display());

    // Hashed here, so that a start that finds their native code reads none of their pages.
    let out_dir = PathBuf::from(env::var("OUT_DIR")?);
    for guest in GUESTS {
        let stem = format!("bulkhead_{}", guest.replace('-', "_"));
        let digest = blake3::hash(&fs::read(folder.join(format!("{stem}.wasm")))?);
        fs::write(out_dir.join(format!("{stem}.blake3")), digest.as_bytes())?;
    }
    Ok(())
}

fn build_guests() -> Result<PathBuf> {
    for input in [
        "../.cargo",
        "../guests",
        "../libs",
        "../sdk/rust",
        "../wit",
        "../Cargo.toml",
        "../Cargo.lock",
    ] {
        println!("cargo::rerun-if-changed={input}");
    }
    install_target()?;

    // Beside the profiles' folders, so that every profile and clippy share one build of the guests.
    let out_dir = PathBuf::from(env::var("OUT_DIR")?);
    let target_dir = out_dir.ancestors().nth(4).unwrap_or(&out_dir).join("guests");
    let status = Command::new(env::var("CARGO")?)
        .args(["build", "--locked", "--lib", "--profile", "guest", "--target", TARGET])
        .args(GUESTS.map(|guest| format!("--package=bulkhead-{guest}")))
        .arg("--target-dir")
        .arg(&target_dir)
        // The host's flags would displace the guests' own, which are in `.cargo/config.toml`.
        .env_remove("CARGO_ENCODED_RUSTFLAGS")
        .env_remove("RUSTFLAGS")
        .env_remove("RUSTC_WORKSPACE_WRAPPER")
        .status()?;
    if !status.success() {
        return Err("the built-in guests did not build; cargo's errors are above".into());
    }
    Ok(target_dir.join(TARGET).join("guest"))
}

/// `cargo install` ignores `rust-toolchain.toml`, which would otherwise bring the target.
fn install_target() -> Result<()> {
    let query = ["--print", "target-libdir", "--target", TARGET];
    let library = Command::new(env::var("RUSTC")?).args(query).output()?.stdout;
    if Path::new(str::from_utf8(&library)?.trim()).exists() {
        return Ok(());
    }
    println!("cargo::warning=installing the {TARGET} target, which the built-in guests need");
    match Command::new("rustup").args(["target", "add", TARGET]).status() {
        Ok(status) if status.success() => Ok(()),
        _ => Err(format!("install Rust's {TARGET} target: rustup target add {TARGET}").into()),
    }
}
