//! The sections of a core module, as linking needs them.

use anyhow::Result;
use wasmparser::{
    Element, Export, ExternalKind, FuncType, FunctionBody, Global, Import, KnownCustom, MemoryType,
    Name, Naming, Parser, Payload, Table, TypeRef,
};

#[derive(Default)]
pub struct CoreModule<'a> {
    pub types: Vec<FuncType>,
    pub imports: Vec<Import<'a>>,
    /// The type of each function that it defines.
    pub functions: Vec<u32>,
    pub tables: Vec<Table<'a>>,
    pub memories: Vec<MemoryType>,
    pub globals: Vec<Global<'a>>,
    pub exports: Vec<Export<'a>>,
    pub elements: Vec<Element<'a>>,
    pub bodies: Vec<FunctionBody<'a>>,
    pub data: Option<&'a [u8]>,
    pub function_names: Vec<Naming<'a>>,
    pub has_start_or_tags: bool,
}

impl<'a> CoreModule<'a> {
    pub fn read(wasm: &'a [u8]) -> Result<Self> {
        let mut module = Self::default();
        for payload in Parser::new(0).parse_all(wasm) {
            match payload? {
                Payload::TypeSection(types) => {
                    module.types = all(types.into_iter_err_on_gc_types())?
                }
                Payload::ImportSection(imports) => module.imports = all(imports.into_imports())?,
                Payload::FunctionSection(functions) => module.functions = all(functions)?,
                Payload::TableSection(tables) => module.tables = all(tables)?,
                Payload::MemorySection(memories) => module.memories = all(memories)?,
                Payload::GlobalSection(globals) => module.globals = all(globals)?,
                Payload::ExportSection(exports) => module.exports = all(exports)?,
                Payload::ElementSection(elements) => module.elements = all(elements)?,
                Payload::CodeSectionEntry(body) => module.bodies.push(body),
                Payload::DataSection(data) if data.count() > 0 => {
                    module.data = Some(&wasm[data.range()]);
                }
                Payload::CustomSection(section) => {
                    let KnownCustom::Name(names) = section.as_known() else { continue };
                    for names in names {
                        if let Name::Function(functions) = names? {
                            module.function_names = all(functions)?;
                        }
                    }
                }
                Payload::StartSection { .. } | Payload::TagSection(_) => {
                    module.has_start_or_tags = true
                }
                _ => {}
            }
        }
        Ok(module)
    }

    /// In the order of their indices, which come before those of what the module defines.
    pub fn imports_of(&self, kind: ExternalKind) -> impl Iterator<Item = &Import<'a>> {
        self.imports.iter().filter(move |import| kind_of(import) == kind)
    }
}

fn kind_of(import: &Import) -> ExternalKind {
    match import.ty {
        TypeRef::Func(_) | TypeRef::FuncExact(_) => ExternalKind::Func,
        TypeRef::Table(_) => ExternalKind::Table,
        TypeRef::Memory(_) => ExternalKind::Memory,
        TypeRef::Global(_) => ExternalKind::Global,
        TypeRef::Tag(_) => ExternalKind::Tag,
    }
}

pub fn all<T>(
    items: impl IntoIterator<Item = wasmparser::Result<T>>,
) -> wasmparser::Result<Vec<T>> {
    items.into_iter().collect()
}
