//! Writes the one module, and the stubs that stay in the libraries' places.
//!
//! The main module is instantiated before the component has made most of the host's functions, so it
//! cannot import them. It calls them through further slots in its table, which the stubs fill.

use std::collections::{BTreeMap, BTreeSet};
use std::convert::Infallible;

use anyhow::Result;
use wasm_encoder::reencode::{Reencode, RoundtripReencoder};
use wasm_encoder::{
    CodeSection, ConstExpr, ElementSection, Elements, ExportSection, Function, FunctionSection,
    GlobalSection, ImportSection, MemorySection, Module, NameMap, NameSection, RawSection,
    SectionId, TableSection, TypeSection,
};
use wasmparser::{Export, ExternalKind};

use super::core_module::CoreModule;
use super::layout::{Foreign, Layout, Part};

/// What the main module calls a library's export.
pub fn export_name(instance: u32, name: &str) -> String {
    format!("{instance}:{name}")
}

/// By the index of the module that each replaces.
pub fn modules(layout: &Layout) -> Result<BTreeMap<u32, Module>> {
    let mut modules = BTreeMap::from([(layout.main().module_index, merged(layout)?)]);
    for part in &layout.parts[1..] {
        modules.insert(part.member.module_index, stub(part)?);
    }
    Ok(modules)
}

fn merged(layout: &Layout) -> Result<Module> {
    let mut types = TypeSection::new();
    let mut functions = FunctionSection::new();
    let mut globals = GlobalSection::new();
    let mut elements = ElementSection::new();
    let mut code = CodeSection::new();
    for mut part in &layout.parts {
        let module = part.member.module;
        add_types(module, part, &mut types)?;
        for foreign in &part.foreign {
            functions.function(part.first_type + foreign.type_index);
            code.function(&thunk(part, foreign));
        }
        for (type_index, body) in module.functions.iter().zip(&module.bodies) {
            functions.function(part.first_type + type_index);
            part.parse_function_body(&mut code, body.clone())?;
        }
        for global in &module.globals {
            part.parse_global(&mut globals, global.clone())?;
        }
        for element in &module.elements {
            part.parse_element(&mut elements, element.clone())?;
        }
    }

    let main = layout.main().module;
    let mut imports = ImportSection::new();
    for &import in &main.imports {
        RoundtripReencoder.parse_import(&mut imports, import)?;
    }
    let mut table = RoundtripReencoder.table_type(main.tables[0].ty)?;
    table.minimum += layout.parts.iter().map(|part| part.foreign.len() as u64).sum::<u64>();
    let memory = RoundtripReencoder.memory_type(main.memories[0])?;

    let mut module = Module::new();
    module.section(&types).section(&imports).section(&functions);
    module.section(TableSection::new().table(table));
    module.section(MemorySection::new().memory(memory));
    module.section(&globals).section(&exports(layout)?).section(&elements).section(&code);
    if let Some(data) = main.data {
        module.section(&RawSection { id: SectionId::Data.into(), data });
    }
    module.section(&names(layout));
    Ok(module)
}

/// The main module's own, and those of the libraries that the component refers to.
fn exports(layout: &Layout) -> Result<ExportSection> {
    let aliased = BTreeSet::from_iter(layout.graph.aliases().map(|to| (to.instance, to.name)));
    let mut exports = ExportSection::new();
    for mut part in &layout.parts {
        let instance = part.member.instance;
        for &export in &part.member.module.exports {
            if !layout.is_library(instance) {
                part.parse_export(&mut exports, export)?;
            } else if aliased.contains(&(instance, export.name)) {
                let name = &export_name(instance, export.name);
                part.parse_export(&mut exports, Export { name, ..export })?;
            }
        }
    }
    Ok(exports)
}

/// For backtraces and profiles.
fn names(layout: &Layout) -> NameSection {
    let mut functions = NameMap::new();
    for part in &layout.parts {
        let imported = part.functions.len() - part.defined_functions().len();
        for naming in &part.member.module.function_names {
            if (imported..part.functions.len()).contains(&(naming.index as usize)) {
                functions.append(part.functions[naming.index as usize], naming.name);
            }
        }
    }
    let mut section = NameSection::new();
    section.functions(&functions);
    section
}

fn add_types(
    module: &CoreModule,
    mut indices: impl Reencode<Error = Infallible>,
    types: &mut TypeSection,
) -> Result<()> {
    for function_type in &module.types {
        types.ty().func_type(&indices.func_type(function_type.clone())?);
    }
    Ok(())
}

/// Calls a foreign function through the table.
fn thunk(part: &Part, foreign: &Foreign) -> Function {
    let parameters = part.member.module.types[foreign.type_index as usize].params();
    let mut thunk = Function::new([]);
    let mut code = thunk.instructions();
    for parameter in 0..parameters.len() as u32 {
        code.local_get(parameter);
    }
    code.i32_const(foreign.slot.cast_signed());
    code.call_indirect(0, part.first_type + foreign.type_index).end();
    thunk
}

/// Puts a library's foreign functions into the table.
fn stub(part: &Part) -> Result<Module> {
    let mut module = Module::new();
    let Some(first) = part.foreign.first() else { return Ok(module) };
    let mut types = TypeSection::new();
    add_types(part.member.module, RoundtripReencoder, &mut types)?;
    let mut imports = ImportSection::new();
    let table = part.member.module.imports_of(ExternalKind::Table);
    for &import in part.foreign.iter().map(|foreign| &foreign.import).chain(table) {
        RoundtripReencoder.parse_import(&mut imports, import)?;
    }
    let functions = Elements::Functions((0..part.foreign.len() as u32).collect());
    let mut elements = ElementSection::new();
    elements.active(None, &ConstExpr::i32_const(first.slot.cast_signed()), functions);
    module.section(&types).section(&imports).section(&elements);
    Ok(module)
}
