//! Compiles a KCL program to the flat code of `code`.
//!
//! Only what the program can reach is compiled: a package, a schema, a lambda or an imported
//! constant waits until other code names it. Nothing here fails, since the checker has refused what is wrong.
//!
//! - `names`: what a name means in a package; `scope`: what binds it in the code around it.
//! - `packages`, `schemas`, `statements`, `expressions`, `configs`, `types`: one kind of node each.

mod configs;
mod expressions;
mod names;
mod packages;
mod schemas;
mod scope;
mod statements;
mod types;
mod unify;

use crate::check::TypeNames;
use crate::code::nodes::{self, Entry, Variable};
use crate::code::{Flat, List, Ref, Writer};
use crate::packages::Program;

use crate::compile::names::{Names, Pending};
use crate::compile::scope::Scope;

/// A file, by its package's index and its own.
#[derive(Clone, Copy, Debug, Default)]
struct FileId {
    package: usize,
    file: usize,
}

struct Compiler<'a> {
    program: &'a Program<'a>,
    type_names: &'a TypeNames,
    out: Writer<'a>,
    names: Names<'a>,
    scope: Scope<'a>,
    /// The file that is being compiled.
    file: FileId,
    /// Entries whose key binds a name, if that name turns out to be read in their package.
    keys: Vec<(Ref<Entry>, Entry, usize, &'a str)>,

    types: types::Known<'a>,
    lists_instances: bool,
}

/// The code of a program that the checker has accepted.
pub fn compile<'a>(program: &'a Program<'a>, type_names: &'a TypeNames) -> Vec<u8> {
    let mut compiler = Compiler {
        program,
        type_names,
        out: Writer::new(&program.sources),
        names: Names::new(program),
        scope: Scope::default(),
        file: FileId::default(),
        keys: Vec::new(),
        types: types::Known::default(),
        lists_instances: false,
    };
    let root = compiler.program();
    compiler.out.finish(root)
}

impl<'a> Compiler<'a> {
    fn program(&mut self) -> nodes::Program {
        let main_package = self.program.packages.len() - 1;
        let (main, exports) = self.package(main_package);
        let mut imports = Vec::new();
        let mut schemas = Vec::new();
        self.catch_up(&mut schemas);
        // Only later packages can use a package, so by now it is known whether any does.
        for package in (0..main_package).rev() {
            if self.names.used[package] {
                imports.extend(self.package(package).0.into_iter().rev());
                self.catch_up(&mut schemas);
            }
        }
        imports.reverse();
        self.bind_keys();

        let (slots, variables) = self.names.take_tables();
        nodes::Program {
            imports: self.out.list(&imports),
            main: self.out.list(&main),
            exports: self.out.list(&exports),
            slots: self.list(slots, |this, (name, outer)| nodes::Slot {
                name: this.out.text(name),
                outer,
            }),
            variables: self.list(variables, |this, (name, setters)| Variable {
                name: this.out.text(name),
                setters: this.out.list(&setters),
            }),
            schemas: self.out.list(&schemas),
            root: self.out.text(&self.program.root),
            lists_instances: self.lists_instances,
        }
    }

    /// Compiles what the code so far has named.
    fn catch_up(&mut self, schemas: &mut Vec<Ref<nodes::Schema>>) {
        while let Some(pending) = self.names.pending.pop_front() {
            match pending {
                Pending::Schema(schema, file) => schemas.push(self.schema(schema, file)),
                Pending::Definition(statement, file) => self.definition(statement, file),
            }
        }
    }

    /// Compiles each item, and then lays the results out side by side.
    fn list<I: IntoIterator, T: Flat>(
        &mut self,
        items: I,
        mut compile: impl FnMut(&mut Self, I::Item) -> T,
    ) -> List<T> {
        let records: Vec<_> = items.into_iter().map(|item| compile(self, item)).collect();
        self.out.list(&records)
    }
}
