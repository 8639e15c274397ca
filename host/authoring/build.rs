//! Tells cargo of the folders that `src/scaffold.rs` embeds, so that it notices a new file in one.

fn main() {
    println!("cargo::rerun-if-changed=templates");
    println!("cargo::rerun-if-changed=../../wit");
    for folder in ["sdk", "sdk-js", "sdk-python", "strict", "krm/list", "krm/yaml"] {
        println!("cargo::rerun-if-changed=../../guests/{folder}");
    }
}
