//! Finds and parses the packages of a KCL program.
//!
//! [`load`] starts from the main package's files and follows every `import`.

mod loader;

use crate::signatures::Module;
use crate::source::{SourceMap, Span};
use crate::syntax::Margins;
use crate::syntax::ast::Block;
pub use loader::load;

/// The name of the package that a program starts in.
pub const MAIN: &str = "__main__";

/// Where a program is, and how its text is read.
#[derive(Clone, Debug, Default)]
pub struct Layout {
    /// The main package: files, or folders that stand for their `.k` files.
    pub entries: Vec<String>,
    /// Packages from elsewhere: the name that imports each, and its folder.
    pub externals: Vec<(String, String)>,
    /// What becomes of the indentation of long strings.
    pub margins: Margins,
}

/// A parsed program.
pub struct Program<'a> {
    /// The text of all its files.
    pub sources: SourceMap<'a>,
    /// Each comes after all that it imports, so the main package is the last.
    pub packages: Vec<Package<'a>>,
    /// The folder of the nearest `kcl.mod`, or else of the first entry.
    pub root: String,
}

/// Files that share one namespace.
pub struct Package<'a> {
    /// Its dotted path from the root, or [`MAIN`].
    pub name: &'a str,
    /// In the order in which they run.
    pub files: Vec<File<'a>>,
}

/// One `.k` file.
pub struct File<'a> {
    /// Its path.
    pub path: &'a str,
    /// Its statements.
    pub body: Block<'a>,
    /// What its top-level `import` statements bind, in their order.
    pub imports: Vec<Import<'a>>,
}

/// A name that stands for a package in one file.
#[derive(Clone, Copy, Debug)]
pub struct Import<'a> {
    /// The alias, or else the last part of the path.
    pub name: &'a str,
    /// What it stands for.
    pub target: Imported,
    /// The whole statement.
    pub span: Span,
}

/// What an `import` found.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Imported {
    /// A part of the standard library.
    System(Module),
    /// An index into [`Program::packages`].
    Package(usize),
}
