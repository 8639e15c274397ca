//! Links a component that implements several worlds, of which a sandbox serves one.

use anyhow::Context as _;
use wasmtime::component::types::ComponentItem;
use wasmtime::component::{Component, InstancePre, Linker};

use super::Failure;

/// The interfaces that only one world imports.
const OF_ONE_WORLD: [&str; 8] = [
    "bulkhead:guest/step@1.",
    "bulkhead:guest/observed@1.",
    "bulkhead:guest/desired@1.",
    "bulkhead:guest/context@1.",
    "bulkhead:guest/required@1.",
    "bulkhead:guest/credentials@1.",
    "bulkhead:guest/response@1.",
    "bulkhead:guest/resource-list@1.",
];

/// Another world's imports are linked to traps.
pub fn link<T>(linker: &Linker<T>, component: &Component) -> anyhow::Result<InstancePre<T>> {
    let engine = component.engine();
    let mut linker = linker.clone();
    for (name, import) in component.component_type().imports(engine) {
        let ComponentItem::ComponentInstance(interface) = import.ty else { continue };
        if !OF_ONE_WORLD.iter().any(|start| name.starts_with(start)) {
            continue;
        }
        let mut extended = linker.clone();
        let mut instance = extended.instance(name)?;
        let exports = interface.exports(engine);
        let mut functions =
            exports.filter(|(_, it)| matches!(it.ty, ComponentItem::ComponentFunc(_)));
        let defined = functions.try_for_each(|(function, _)| {
            let reason = format!("called `{function}` of {name}, which is another world's");
            instance.func_new(function, move |_, _, _, _| Err(Failure::refuse(&reason)))
        });
        // Defining a function twice fails, so this sandbox's own interfaces stay as they are.
        if defined.is_ok() {
            linker = extended;
        }
    }
    let linked = linker.instantiate_pre(component).map_err(anyhow::Error::from);
    linked.context("it imports something that Bulkhead does not provide")
}
