//! Gives each module's types, functions and globals their indices in the one module.

use std::convert::Infallible;
use std::ops::RangeFrom;

use anyhow::{Context, Result, bail, ensure};
use wasm_encoder::reencode::{Error, Reencode, utils};
use wasmparser::{ConstExpr, ElementKind, ExternalKind, Import, Operator, TableInit, TypeRef};

use super::core_module::CoreModule;
use super::graph::{Graph, Member};

pub struct Layout<'a> {
    pub graph: &'a Graph<'a>,
    /// The module that defines the memory and the table, and then each that imports that table.
    pub parts: Vec<Part<'a>>,
}

/// One module's share. Its lists go by the module's own indices, so imports come first.
pub struct Part<'a> {
    pub member: Member<'a>,
    pub first_type: u32,
    pub functions: Vec<u32>,
    globals: Vec<Global>,
    pub foreign: Vec<Foreign<'a>>,
}

#[derive(Clone, Copy)]
struct Global {
    index: u32,
    initial_value: Option<i32>,
}

/// A function that a library imports and no part defines, such as one of the host's.
pub struct Foreign<'a> {
    pub import: Import<'a>,
    pub type_index: u32,
    /// In the table, after the program's own.
    pub slot: u32,
}

/// The indices that are still free.
struct Free {
    types: u32,
    functions: RangeFrom<u32>,
    globals: RangeFrom<u32>,
    slots: u32,
}

impl<'a> Layout<'a> {
    pub fn new(graph: &'a Graph<'a>) -> Result<Self> {
        let main = graph.members().find(|member| !member.module.memories.is_empty());
        let main = main.context("no module defines a memory")?;
        let table = main.module.tables.first().context("the main module defines no table")?;
        ensure!(matches!(table.init, TableInit::RefNull), "the table has an initial element");
        let is_library = |member: &Member| {
            let tables = member.module.imports_of(ExternalKind::Table);
            let mut origins = tables.filter_map(|table| graph.imported(member.instance, table));
            origins.any(|origin| origin.instance == main.instance)
        };

        let mut layout = Self { graph, parts: Vec::new() };
        let mut free =
            Free { types: 0, functions: 0.., globals: 0.., slots: table.ty.initial as u32 };
        // A module imports only from those that were instantiated before it.
        for member in [main].into_iter().chain(graph.members().filter(is_library)) {
            let part = layout.next_part(member, &mut free);
            layout.parts.push(part.with_context(|| format!("in module {}", member.module_index))?);
        }
        Ok(layout)
    }

    pub fn main(&self) -> Member<'a> {
        self.parts[0].member
    }

    pub fn is_library(&self, instance: u32) -> bool {
        self.parts[1..].iter().any(|part| part.member.instance == instance)
    }

    fn next_part(&self, member: Member<'a>, free: &mut Free) -> Result<Part<'a>> {
        let module = member.module;
        let is_main = self.parts.is_empty();
        check(module, is_main)?;
        let instances =
            self.graph.members().filter(|other| other.module_index == member.module_index);
        ensure!(instances.count() == 1, "it is instantiated twice");
        let mut part = Part {
            member,
            first_type: free.types,
            functions: Vec::new(),
            globals: Vec::new(),
            foreign: Vec::new(),
        };
        free.types += module.types.len() as u32;

        for &import in &module.imports {
            match (import.ty, self.origin(member, &import)) {
                (TypeRef::Func(_), Some((from, index))) => {
                    part.functions.push(from.defined_functions()[index]);
                }
                (TypeRef::Func(type_index), None) => {
                    part.functions.extend(free.functions.next());
                    if !is_main {
                        part.foreign.push(Foreign { import, type_index, slot: free.slots });
                        free.slots += 1;
                    }
                }
                (TypeRef::Global(_), Some((from, index))) => {
                    part.globals.push(from.defined_globals()[index]);
                }
                (TypeRef::Memory(_) | TypeRef::Table(_), Some(_)) => {}
                _ => bail!("its import {:?} comes from no library", import.name),
            }
        }
        part.functions.extend(free.functions.by_ref().take(module.functions.len()));
        for (global, index) in module.globals.iter().zip(&mut free.globals) {
            part.globals.push(Global { index, initial_value: part.constant(&global.init_expr) });
        }
        Ok(part)
    }

    /// The part that defines an import, and the index among its definitions.
    fn origin(&self, member: Member, import: &Import) -> Option<(&Part<'a>, usize)> {
        let definition = self.graph.imported(member.instance, import)?;
        let part = self.parts.iter().find(|part| part.member.instance == definition.instance)?;
        Some((part, definition.index))
    }
}

/// Refuses what the one module would lose, or would need further indices for.
fn check(module: &CoreModule, is_main: bool) -> Result<()> {
    let memories = module.memories.len() + module.imports_of(ExternalKind::Memory).count();
    let tables = module.tables.len() + module.imports_of(ExternalKind::Table).count();
    ensure!(memories <= 1 && tables == 1, "it has a second memory or table");
    ensure!(!module.has_start_or_tags, "it has a start function or exceptions");
    ensure!(is_main || module.memories.is_empty(), "it has a memory of its own");
    ensure!(is_main || module.data.is_none(), "it has data that the snapshot did not take in");
    let mut kinds = module.elements.iter().map(|element| &element.kind);
    ensure!(
        kinds.all(|kind| matches!(kind, ElementKind::Active { .. })),
        "it has passive or declared elements"
    );
    Ok(())
}

impl Part<'_> {
    pub fn defined_functions(&self) -> &[u32] {
        &self.functions[self.functions.len() - self.member.module.functions.len()..]
    }

    fn defined_globals(&self) -> &[Global] {
        &self.globals[self.globals.len() - self.member.module.globals.len()..]
    }

    /// The value of a sum of numbers and globals, as linkers write an address.
    fn constant(&self, expression: &ConstExpr) -> Option<i32> {
        let mut sum = 0_i32;
        for operator in expression.get_operators_reader() {
            let term = match operator.ok()? {
                Operator::I32Const { value } => value,
                Operator::GlobalGet { global_index } => {
                    self.globals.get(global_index as usize)?.initial_value?
                }
                Operator::I32Add | Operator::End => continue,
                _ => return None,
            };
            sum = sum.wrapping_add(term);
        }
        Some(sum)
    }
}

impl Reencode for &Part<'_> {
    type Error = Infallible;

    fn type_index(&mut self, index: u32) -> Result<u32, Error> {
        Ok(self.first_type + index)
    }

    fn function_index(&mut self, index: u32) -> Result<u32, Error> {
        Ok(self.functions[index as usize])
    }

    fn global_index(&mut self, index: u32) -> Result<u32, Error> {
        Ok(self.globals[index as usize].index)
    }

    /// wasmtime fills a table lazily only from constant offsets, and Winch lets an initial value refer
    /// only to imported globals.
    fn const_expr(&mut self, expression: ConstExpr) -> Result<wasm_encoder::ConstExpr, Error> {
        match self.constant(&expression) {
            Some(value) => Ok(wasm_encoder::ConstExpr::i32_const(value)),
            None => utils::const_expr(self, expression),
        }
    }
}
