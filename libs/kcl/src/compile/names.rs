//! What a name means at the top of a package, and the numbers that stand for names.

use std::collections::VecDeque;

use crate::code::nodes::{Outer, Setter, Turn};
use crate::packages::{File, Imported, Program};
use crate::signatures::{Native, Owner};
use crate::syntax::ast::{self, Dotted, Stmt, StmtKind};
use rustc_hash::FxHashMap;

use crate::compile::statements::{assigned_names, visit};
use crate::compile::{FileId, packages};

/// What a package declares under a name.
#[derive(Clone, Copy)]
pub(crate) enum Declared<'a> {
    Schema(&'a ast::Schema<'a>, FileId),
    Alias(&'a ast::Type<'a>, FileId),
    Import(Imported),
    Variable,
    /// A variable with one assignment, which has no effect unless the variable is read.
    Definition(&'a Stmt<'a>, FileId),
}

/// What other code has named, and is not compiled yet. Schemas wait in the order of their numbers.
pub(crate) enum Pending<'a> {
    Schema(&'a ast::Schema<'a>, FileId),
    Definition(&'a Stmt<'a>, FileId),
}

type Slots<'a> = Vec<(&'a str, Outer)>;
type Variables<'a> = Vec<(&'a str, Vec<Setter>)>;
type Numbers<'a> = FxHashMap<(usize, &'a str), u32>;

pub(crate) struct Names<'a> {
    program: &'a Program<'a>,
    declared: Vec<FxHashMap<&'a str, Declared<'a>>>,
    first_turns: Vec<Turn>,
    slots: Slots<'a>,
    slot_numbers: Numbers<'a>,
    variables: Variables<'a>,
    variable_numbers: Numbers<'a>,
    schema_numbers: Numbers<'a>,
    pub(crate) pending: VecDeque<Pending<'a>>,
    /// For each package, whether a schema or a variable of it has been named.
    pub(crate) used: Vec<bool>,
    pub(crate) has_schemas: bool,
}

impl<'a> Names<'a> {
    pub(crate) fn new(program: &'a Program<'a>) -> Self {
        let declared: Vec<_> =
            (0..program.packages.len()).map(|at| declarations(program, at)).collect();
        let mut all = declared.iter().flat_map(|package| package.values());
        Self {
            program,
            has_schemas: all.any(|declared| matches!(declared, Declared::Schema(..))),
            declared,
            first_turns: program
                .packages
                .iter()
                .scan(1, |next, package| {
                    Some(std::mem::replace(next, *next + statement_count(&package.files)))
                })
                .collect(),
            slots: Vec::new(),
            slot_numbers: Numbers::default(),
            variables: Vec::new(),
            variable_numbers: Numbers::default(),
            schema_numbers: Numbers::default(),
            pending: VecDeque::new(),
            used: vec![false; program.packages.len()],
        }
    }

    pub(crate) fn declared(&self, package: usize, name: &str) -> Option<Declared<'a>> {
        self.declared[package].get(name).copied()
    }

    /// The turn of a file's first statement.
    pub(crate) fn first_turn(&self, file: FileId) -> Turn {
        let earlier = &self.program.packages[file.package].files[..file.file];
        self.first_turns[file.package] + statement_count(earlier)
    }

    /// What a file imports under a name; failing all else, what another file of its package does.
    pub(crate) fn import(&self, file: FileId, name: &str) -> Option<Imported> {
        let imports = &self.program.packages[file.package].files[file.file].imports;
        let own = imports.iter().rfind(|import| import.name == name).map(|import| import.target);
        own.or_else(|| match self.declared(file.package, name)? {
            Declared::Import(target) => Some(target),
            _ => None,
        })
    }

    /// What `Name` or `package.Name` means in a file.
    pub(crate) fn find(&self, file: FileId, name: Dotted) -> Option<Declared<'a>> {
        match name {
            [name] => self.declared(file.package, name.text),
            [package, name] => match self.import(file, package.text)? {
                Imported::Package(package) => self.declared(package, name.text),
                Imported::System(_) => None,
            },
            _ => None,
        }
    }

    /// The schema that a declaration is, or is an alias of.
    pub(crate) fn as_schema(
        &self,
        declared: Declared<'a>,
    ) -> Option<(&'a ast::Schema<'a>, FileId)> {
        let chain = std::iter::successors(Some(declared), |declared| match declared {
            Declared::Alias(ast::Type { kind: ast::TypeKind::Named(name), .. }, file) => {
                self.find(*file, name)
            }
            _ => None,
        });
        match chain.take(crate::compile::types::MAX_ALIAS_DEPTH).last()? {
            Declared::Schema(schema, file) => Some((schema, file)),
            _ => None,
        }
    }

    /// The schema that `Name` or `package.Name` is in a file, or is an alias of.
    pub(crate) fn schema_named(
        &self,
        file: FileId,
        name: Dotted,
    ) -> Option<(&'a ast::Schema<'a>, FileId)> {
        self.as_schema(self.find(file, name)?)
    }

    pub(crate) fn outer(&mut self, package: usize, name: &'a str) -> Outer {
        match self.declared(package, name) {
            Some(Declared::Variable | Declared::Definition(..)) => {
                Outer::Variable { variable: self.variable(package, name) }
            }
            Some(declared) => match self.as_schema(declared) {
                Some((schema, file)) => Outer::Schema { schema: self.schema(schema, file) },
                None => Outer::Nothing,
            },
            None => match Native::find(Owner::Builtin, name) {
                Some(native) => Outer::Native { native },
                None => Outer::Nothing,
            },
        }
    }

    pub(crate) fn slot(&mut self, package: usize, name: &'a str) -> u32 {
        self.existing_slot(package, name).unwrap_or_else(|| {
            let slot = self.slots.len() as u32;
            let outer = self.outer(package, name);
            self.slots.push((name, outer));
            self.slot_numbers.insert((package, name), slot);
            slot
        })
    }

    pub(crate) fn existing_slot(&self, package: usize, name: &'a str) -> Option<u32> {
        self.slot_numbers.get(&(package, name)).copied()
    }

    pub(crate) fn variable(&mut self, package: usize, name: &'a str) -> u32 {
        self.used[package] = true;
        *self.variable_numbers.entry((package, name)).or_insert_with(|| {
            if let Some(&Declared::Definition(statement, file)) = self.declared[package].get(name) {
                self.pending.push_back(Pending::Definition(statement, file));
            }
            self.variables.push((name, Vec::new()));
            self.variables.len() as u32 - 1
        })
    }

    pub(crate) fn add_setter(&mut self, variable: u32, setter: Setter) {
        self.variables[variable as usize].1.push(setter);
    }

    pub(crate) fn schema(&mut self, schema: &'a ast::Schema<'a>, file: FileId) -> u32 {
        self.used[file.package] = true;
        let next = self.schema_numbers.len() as u32;
        *self.schema_numbers.entry((file.package, schema.name.text)).or_insert_with(|| {
            self.pending.push_back(Pending::Schema(schema, file));
            next
        })
    }

    pub(crate) fn take_tables(&mut self) -> (Slots<'a>, Variables<'a>) {
        (std::mem::take(&mut self.slots), std::mem::take(&mut self.variables))
    }
}

fn statement_count(files: &[File]) -> Turn {
    files.iter().map(|file| file.body.len() as Turn).sum()
}

fn declarations<'a>(program: &'a Program<'a>, package: usize) -> FxHashMap<&'a str, Declared<'a>> {
    let is_main = package + 1 == program.packages.len();
    let mut declared = FxHashMap::default();
    for (file, source) in program.packages[package].files.iter().enumerate() {
        let file = FileId { package, file };
        for outermost in source.body {
            visit(outermost, &mut |statement| match statement.kind {
                StmtKind::Schema(schema) => {
                    declared.insert(schema.name.text, Declared::Schema(schema, file));
                }
                StmtKind::TypeAlias { name, ty } => {
                    declared.insert(name.text, Declared::Alias(ty, file));
                }
                _ => {
                    let first = if packages::can_wait(outermost, is_main) {
                        Declared::Definition(outermost, file)
                    } else {
                        Declared::Variable
                    };
                    for name in assigned_names(statement) {
                        let entry = declared.entry(name.text);
                        entry.and_modify(|again| *again = Declared::Variable).or_insert(first);
                    }
                }
            });
        }
    }
    for import in program.packages[package].files.iter().flat_map(|file| &file.imports) {
        declared.entry(import.name).or_insert(Declared::Import(import.target));
    }
    declared
}
