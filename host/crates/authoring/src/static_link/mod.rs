//! Joins a component's shared libraries into its main module.
//!
//! componentize-py links CPython, the C library and the rest as modules of their own, around one memory
//! and one table. For each instance, wasmtime then binds some 2,000 imports and fills 5,700 slots in
//! the table. In one module there is nothing to bind, and wasmtime fills a slot at its first use.
//!
//! `graph` finds what each import stands for, `layout` numbers everything anew, and `merge` writes the one
//! module. Each library is replaced by a stub, so the component keeps all of its indices, and takes the
//! libraries' exports from the main module. A program can tell only by its table's size.

mod core_module;
mod graph;
mod layout;
mod merge;
#[cfg(test)]
mod tests;

use anyhow::{Result, ensure};
use bulkhead_schema::top_level;
use wasm_encoder::reencode::{ReencodeComponent, RoundtripReencoder};
use wasm_encoder::{Component, ComponentAliasSection, ModuleSection, RawSection};
use wasmparser::{ComponentAlias, Payload, Validator, WasmFeatures};

use self::graph::Graph;
use self::layout::Layout;

/// Winch has no GC proposal, and a guest that needed it would wait for Cranelift.
const FEATURES: WasmFeatures = WasmFeatures::all().difference(WasmFeatures::GC);

/// Takes a snapshot's component: no library may have data or a start function left.
pub fn link(wasm: &[u8]) -> Result<Vec<u8>> {
    let graph = Graph::read(wasm)?;
    let layout = Layout::new(&graph)?;
    let replacements = merge::modules(&layout)?;

    let mut output = Component::new();
    let mut module_index = 0;
    for payload in top_level(wasm) {
        let payload = payload?;
        let mut replacement = None;
        if matches!(payload, Payload::ModuleSection { .. }) {
            replacement = replacements.get(&module_index);
            module_index += 1;
        }
        if let Some(module) = replacement {
            output.section(&ModuleSection(module));
        } else if let Payload::ComponentAliasSection(aliases) = payload {
            let mut section = ComponentAliasSection::new();
            for alias in aliases {
                redirect(alias?, &layout, &mut section)?;
            }
            output.section(&section);
        } else if let Some((id, range)) = payload.as_section() {
            output.section(&RawSection { id, data: &wasm[range] });
        }
    }
    let output = output.finish();
    // Any other wiring than componentize-py's fails here, and not when the guest is loaded.
    let types = Validator::new_with_features(FEATURES).validate_all(&output)?;
    ensure!(types.as_ref().module_count() == module_index, "it imports or exports a core module");
    Ok(output)
}

fn redirect(
    alias: ComponentAlias,
    layout: &Layout,
    section: &mut ComponentAliasSection,
) -> Result<()> {
    let new_name;
    let alias = match alias {
        ComponentAlias::CoreInstanceExport { kind, instance_index, name }
            if layout.is_library(instance_index) =>
        {
            new_name = merge::export_name(instance_index, name);
            let instance_index = layout.main().instance;
            ComponentAlias::CoreInstanceExport { kind, instance_index, name: &new_name }
        }
        other => other,
    };
    section.alias(RoundtripReencoder.component_alias(alias)?);
    Ok(())
}
