//! The names that are bound inside schemas, lambdas, loops and configs.

use rustc_hash::FxHashMap;

use crate::check::types::Ty;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Origin {
    /// A schema's parameter, or what its body assigns.
    Schema,
    /// A lambda's parameter.
    Parameter,
    /// What a lambda's body assigns.
    Local,
    /// With how many scopes had ended when it was bound.
    Loop(usize),
    /// An earlier key of an enclosing config.
    Key,
}

pub struct Binding<'a> {
    pub name: &'a str,
    pub ty: Ty<'a>,
    pub origin: Origin,
    /// Whether a schema's name is among those that this one hides.
    pub hides_schema_name: bool,
    hidden: Option<usize>,
}

/// A stack of bindings, in which the innermost of a name is found in constant time.
#[derive(Default)]
pub struct Scope<'a> {
    pub bindings: Vec<Binding<'a>>,
    innermost: FxHashMap<&'a str, usize>,
    pub scopes_ended: usize,
}

impl<'a> Scope<'a> {
    /// A mark for [`Scope::close`].
    pub fn open(&self) -> usize {
        self.bindings.len()
    }

    /// Drops all that was bound since the mark.
    pub fn close(&mut self, mark: usize) {
        for binding in self.bindings.drain(mark..).rev() {
            match binding.hidden {
                Some(hidden) => self.innermost.insert(binding.name, hidden),
                None => self.innermost.remove(binding.name),
            };
        }
        self.scopes_ended += 1;
    }

    pub fn bind(&mut self, name: &'a str, ty: Ty<'a>, origin: Origin) -> usize {
        let at = self.bindings.len();
        let hidden = self.innermost.insert(name, at);
        let hides_schema_name = hidden
            .map(|hidden| &self.bindings[hidden])
            .is_some_and(|hidden| hidden.origin == Origin::Schema || hidden.hides_schema_name);

        self.bindings.push(Binding { name, ty, origin, hides_schema_name, hidden });
        at
    }

    pub fn find(&self, name: &str) -> Option<usize> {
        self.innermost.get(name).copied()
    }

    /// The type of the loop variable that a config's key stands for, if it stands for one.
    /// Official KCL forgets all such variables whenever a scope ends.
    pub fn key_variable(&self, name: &str) -> Option<Ty<'a>> {
        let binding = &self.bindings[self.find(name)?];
        (binding.origin == Origin::Loop(self.scopes_ended)).then_some(binding.ty)
    }
}
