//! How a component wires its core modules together.

use anyhow::{Context, Result};
use bulkhead_schema::top_level;
use wasmparser::{CanonicalFunction, ComponentAlias, ExternalKind, Import, Instance, Payload};

use super::core_module::{CoreModule, all};

pub struct Graph<'a> {
    modules: Vec<CoreModule<'a>>,
    instances: Vec<Instance<'a>>,
    /// The component's core functions, globals and so on, each with the export that it is an alias of.
    items: Vec<(ExternalKind, Option<Alias<'a>>)>,
}

#[derive(Clone, Copy)]
pub struct Alias<'a> {
    pub instance: u32,
    pub name: &'a str,
}

/// Something that a module defines. The index counts among its definitions of that kind.
#[derive(Clone, Copy)]
pub struct Definition {
    pub instance: u32,
    pub index: usize,
}

/// An instance of a module, as against one that only bundles exports.
#[derive(Clone, Copy)]
pub struct Member<'a> {
    pub instance: u32,
    pub module_index: u32,
    pub module: &'a CoreModule<'a>,
}

impl<'a> Graph<'a> {
    pub fn read(wasm: &'a [u8]) -> Result<Self> {
        let mut graph = Self { modules: Vec::new(), instances: Vec::new(), items: Vec::new() };
        for payload in top_level(wasm) {
            match payload? {
                Payload::ModuleSection { unchecked_range, .. } => {
                    let module = wasm.get(unchecked_range).context("a module is cut short")?;
                    graph.modules.push(CoreModule::read(module)?);
                }
                Payload::InstanceSection(instances) => graph.instances.extend(all(instances)?),
                Payload::ComponentAliasSection(aliases) => {
                    for alias in all(aliases)? {
                        if let ComponentAlias::CoreInstanceExport { kind, instance_index, name } =
                            alias
                        {
                            let alias = Alias { instance: instance_index, name };
                            graph.items.push((kind, Some(alias)));
                        }
                    }
                }
                Payload::ComponentCanonicalSection(functions) => {
                    for function in all(functions)? {
                        if !matches!(function, CanonicalFunction::Lift { .. }) {
                            graph.items.push((ExternalKind::Func, None));
                        }
                    }
                }
                _ => {}
            }
        }
        Ok(graph)
    }

    fn member(&self, instance: u32) -> Option<Member<'_>> {
        let &Instance::Instantiate { module_index, .. } = self.instances.get(instance as usize)?
        else {
            return None;
        };
        Some(Member { instance, module_index, module: self.modules.get(module_index as usize)? })
    }

    pub fn members(&self) -> impl Iterator<Item = Member<'_>> {
        (0..self.instances.len() as u32).filter_map(|instance| self.member(instance))
    }

    pub fn aliases(&self) -> impl Iterator<Item = Alias<'a>> {
        self.items.iter().filter_map(|(_, alias)| *alias)
    }

    /// What an instance gets for an import. `None` stands for a function of the host.
    pub fn imported(&self, instance: u32, import: &Import) -> Option<Definition> {
        let Instance::Instantiate { args, .. } = &self.instances[instance as usize] else {
            return None;
        };
        let argument = args.iter().find(|argument| argument.name == import.module)?;
        self.exported(Alias { instance: argument.index, name: import.name })
    }

    fn exported(&self, Alias { instance, name }: Alias) -> Option<Definition> {
        if let Instance::FromExports(exports) = self.instances.get(instance as usize)? {
            let export = exports.iter().find(|export| export.name == name)?;
            let mut items = self.items.iter().filter(|(kind, _)| *kind == export.kind);
            return self.exported(items.nth(export.index as usize)?.1?);
        }
        let module = self.member(instance)?.module;
        let export = module.exports.iter().find(|export| export.name == name)?;
        let imports = Vec::from_iter(module.imports_of(export.kind));
        match imports.get(export.index as usize) {
            Some(import) => self.imported(instance, import),
            None => Some(Definition { instance, index: export.index as usize - imports.len() }),
        }
    }
}
