//! The state of one run.

use crate::code::nodes::{Program, Schema, Turn};
use crate::code::{Code, Place};
use crate::stdlib::Stream;
use crate::value::{Dict, Error, Host, Result, Value};

use crate::eval::bindings::Bindings;
use crate::eval::frames::Finished;
use crate::eval::lazy::{Cell, Frame, TOP};
use crate::eval::merge::Conflicts;
use crate::eval::schemas::Made;
use crate::eval::{Output, Settings};

/// How deep expressions, calls and instances may nest in all. A call of a lambda that recurses
/// takes three or four levels. The evaluator recurses too: give it 16 MiB of stack.
pub const MAX_NESTING: u32 = 12_000;

/// The most calls that an error lists.
const MAX_TRACE: usize = 12;

/// Where the running code is.
#[derive(Clone, Copy)]
pub(crate) struct Context {
    /// The instance whose attributes names may mean, or [`TOP`].
    pub(crate) frame: u32,
    pub(crate) in_lambda: bool,
    /// In a lambda that was made in the body of `frame`.
    pub(crate) in_method: bool,
    /// In a lambda, or in an instance or a setter that a lambda is waiting for.
    pub(crate) under_lambda: bool,
    /// Inside another instance's config or body, which may still complete a new instance.
    pub(crate) in_instance: bool,
}

impl Context {
    pub(crate) const TOP: Self = Self {
        frame: TOP,
        in_lambda: false,
        in_method: false,
        under_lambda: false,
        in_instance: false,
    };
}

pub(crate) struct Machine<'a> {
    pub(crate) code: Code<'a>,
    pub(crate) program: Program,
    pub(crate) host: &'a dyn Host<'a>,
    pub(crate) settings: Settings,
    pub(crate) context: Context,
    pub(crate) bindings: Bindings<'a>,
    /// The packages' variables, and then the attributes of each frame.
    pub(crate) cells: Vec<Cell<'a>>,
    pub(crate) frames: Vec<Frame<'a>>,
    pub(crate) finished: Finished,
    /// Which statement at the top of a package is running.
    pub(crate) turn: Turn,
    /// The cell that the innermost running assignment is for.
    pub(crate) target: Option<usize>,
    /// How many times the program has done what must not be done twice: see [`Machine::once`].
    pub(crate) effects: u64,
    /// How many configs are being worked out.
    pub(crate) open_configs: u32,
    pub(crate) in_main: bool,
    /// Whether any instance so far has lacked a required attribute.
    pub(crate) incomplete: bool,
    pub(crate) instances: Vec<Made<'a>>,
    /// The main package's bare expressions, merged, and the place of the last.
    pub(crate) exported: Option<(Value<'a>, Place)>,
    pub(crate) stream: Option<Stream<'a>>,
    /// What the host has given for `option`.
    pub(crate) options: Dict<'a>,
    /// The running call of a library function.
    pub(crate) call_place: Place,
    nesting: u32,
}

impl<'a> Machine<'a> {
    pub(crate) fn new(code: Code<'a>, host: &'a dyn Host<'a>, settings: Settings) -> Self {
        let program = code.program();
        Self {
            code,
            program,
            host,
            settings,
            context: Context::TOP,
            bindings: Bindings::new(program.slots.len()),
            cells: code
                .each(program.variables)
                .map(|variable| Cell::new(variable.setters))
                .collect(),
            frames: vec![Frame::default()],
            finished: Finished::default(),
            turn: 0,
            target: None,
            effects: 0,
            open_configs: 0,
            in_main: false,
            incomplete: false,
            instances: Vec::new(),
            exported: None,
            stream: None,
            options: Dict::default(),
            call_place: 0,
            nesting: 0,
        }
    }

    pub(crate) fn run(&mut self) -> Result<Output<'a>> {
        for (block, in_main) in [(self.program.imports, false), (self.program.main, true)] {
            self.in_main = in_main;
            for (statement, turn) in self.code.each(block) {
                self.turn = turn;
                self.frames[TOP as usize].passed = 0;
                self.statement(statement)?;
            }
        }
        match self.stream.take() {
            Some(stream) => Ok(Output::Stream(stream)),
            None => self.result().map(Output::Value),
        }
    }

    fn result(&mut self) -> Result<Value<'a>> {
        let variables = Dict::with_capacity(self.program.exports.len());
        for variable in self.code.each(self.program.exports) {
            let name = self.code.text(self.code.nth(self.program.variables, variable).name);
            let cell = &self.cells[variable as usize];
            if cell.is_assigned {
                variables.insert(name, cell.value.clone());
            }
        }
        let is_public =
            |variables: &Dict| variables.entries().iter().any(|entry| !entry.key.starts_with('_'));
        match self.exported.take() {
            None => Ok(Value::Dict(variables)),
            Some((bare, _)) if !is_public(&variables) => Ok(bare),
            Some((bare, place)) => {
                self.unify_output(bare, Value::Dict(variables)).map_err(|error| error.at(place))
            }
        }
    }

    /// Adds a part to the output.
    pub(crate) fn unify_output(
        &mut self,
        earlier: Value<'a>,
        later: Value<'a>,
    ) -> Result<Value<'a>> {
        let plain = |value| match value {
            Value::Dict(dict) => Value::Dict(Dict::new(dict.into_entries())),
            other => other,
        };
        self.unify(&"the output".into(), plain(earlier), plain(later), Conflicts::Refuse)
    }

    pub(crate) fn schema(&self, schema: u32) -> Schema {
        self.code.get(self.code.nth(self.program.schemas, schema))
    }

    /// Runs something that recurses.
    #[inline(always)]
    pub(crate) fn nested<T>(&mut self, run: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.nesting >= MAX_NESTING {
            return Err(too_deep());
        }
        self.nesting += 1;
        let result = run(self);
        self.nesting -= 1;
        result
    }

    /// Runs something in another context, and ends its bindings, also if it fails.
    #[inline(always)]
    pub(crate) fn within<T>(
        &mut self,
        context: Context,
        run: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        let outer = std::mem::replace(&mut self.context, context);
        let mark = self.bindings.mark();
        let result = self.nested(run);
        self.bindings.leave(mark);
        self.context = outer;
        result
    }
}

#[cold]
fn too_deep() -> Error {
    Error::limit(format!(
        "calls and expressions are nested more than {MAX_NESTING} deep; \
         check that a recursion ends, or use a comprehension or reduce"
    ))
}

/// Gives an error a place, or if it has one, adds this place to its call stack.
#[cold]
pub(crate) fn through(mut error: Error, place: Place, what: &str) -> Error {
    let failure = &mut error.0;
    let is_repeat = failure.notes.last().map_or(failure.place, |note| Some(note.1)) == Some(place);
    if failure.place.is_some() && !is_repeat && failure.notes.len() < MAX_TRACE {
        failure.notes.push((what.to_owned(), place));
    }
    error.at(place)
}
