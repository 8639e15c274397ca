//! KCL's builtins, string methods and system modules, with the results of official KCL.
//!
//! The evaluator implements [`Runtime`] and hands each call to [`call`]. Nothing is built at
//! start-up. Arguments arrive unchecked, since `any` gets past the checker: where official KCL gives
//! a result for an odd one, so do these, and where it crashes, they give an error.
//!
//! - `builtins`, `convert`, `numbers`, `sequences`: the functions that need no import.
//! - `strings`: the methods, and the language of `format`.
//! - `modules`: one file for each system module.

mod builtins;
mod convert;
mod invocation;
mod modules;
mod numbers;
#[cfg(test)]
mod secrecy;
mod sequences;
mod strings;

use crate::formats::Style;
use crate::signatures::{Native, Owner};
use crate::value::{Arguments, Host, List, Result, Str, Value};

use crate::stdlib::invocation::Call;

/// What the library needs from the evaluator.
pub trait Runtime<'a> {
    /// The world outside the program.
    fn host(&self) -> &'a dyn Host<'a>;

    /// The host's value for `option(name)`.
    fn option(&mut self, name: Str<'a>) -> Option<Value<'a>>;

    /// `function(arguments...)`
    fn call(&mut self, function: &Value<'a>, arguments: Vec<Value<'a>>) -> Result<Value<'a>>;

    /// `left | right`
    fn union(&mut self, left: Value<'a>, right: Value<'a>) -> Result<Value<'a>>;

    /// `left + right`
    fn add(&mut self, left: Value<'a>, right: Value<'a>) -> Result<Value<'a>>;

    /// The path of the file that is running.
    fn current_file(&self) -> &'a str;

    /// The folder of the program's `kcl.mod`, or else of its first file.
    fn module_root(&self) -> &'a str;

    /// Replaces the program's output, as `manifests.yaml_stream` does.
    fn set_stream(&mut self, stream: Stream<'a>);
}

/// Documents that take the place of a program's output.
#[derive(Clone, Debug)]
pub struct Stream<'a> {
    /// The documents.
    pub documents: List<'a>,
    /// How to write them.
    pub style: Style,
    /// The line between two of them.
    pub separator: Str<'a>,
}

/// Runs a function of the library. `receiver` is a method's string, and otherwise empty.
pub fn call<'a>(
    runtime: &mut dyn Runtime<'a>,
    native: Native,
    receiver: &Str<'a>,
    arguments: Arguments<'a>,
) -> Result<Value<'a>> {
    let call = Call { native, arguments };
    match native.signature().owner {
        Owner::Builtin => builtins::run(runtime, &call),
        Owner::Str => strings::run(receiver, call),
        Owner::Module(module) => modules::run(runtime, module, &call),
    }
}
