//! The names and static types of everything in KCL's standard library, as constant data.
//!
//! The checker reads [`Signature`]s, the compiler turns a name into a [`Native`] and stores its
//! index, and `stdlib` runs it. Nothing here is built at start-up.
//!
//! - `table`: one line for each function.
//! - `module`: the system modules and their constants.

mod module;
mod table;

pub use module::{Constant, Member, Module};
pub use table::Native;

/// The static type of a parameter or a result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Type {
    /// `any`
    Any,
    /// The type of `None`.
    None,
    /// `bool`
    Bool,
    /// `int`
    Int,
    /// `float`
    Float,
    /// `str`
    Str,
    /// `[item]`
    List(&'static Type),
    /// `{key:value}`
    Dict(&'static Type, &'static Type),
    /// `a | b`
    Union(&'static [Type]),
    /// `(parameters) -> result`
    Function(&'static [Type], &'static Type),
}

/// Where a function's name is looked up.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Owner {
    /// In every scope, as `len` is.
    Builtin,
    /// On a string, as `upper` is. Lists and dicts have no methods.
    Str,
    /// In a system module.
    Module(Module),
}

/// One parameter, which may be passed by position or by name.
#[derive(Clone, Copy, Debug)]
pub struct Parameter {
    /// Its keyword.
    pub name: &'static str,
    /// What it accepts.
    pub ty: Type,
}

/// What the checker knows of a function.
#[derive(Debug)]
pub struct Signature {
    /// Where `name` is looked up.
    pub owner: Owner,
    /// The name, without its module.
    pub name: &'static str,
    /// The parameters, without a method's receiver.
    pub parameters: &'static [Parameter],
    /// How many of the first `parameters` have no default.
    pub required: usize,
    /// Whether any further arguments are accepted, by position or by keyword.
    pub variadic: bool,
    /// The type of the result.
    pub result: Type,
}

impl Native {
    /// Its place in [`Native::ALL`], for compiled code.
    pub const fn index(self) -> u8 {
        self as u8
    }

    /// Its name and types.
    pub fn signature(self) -> &'static Signature {
        &table::SIGNATURES[self as usize]
    }

    /// All the functions of `owner`, sorted by name.
    pub fn owned_by(owner: Owner) -> &'static [Self] {
        let rank = |owner| match owner {
            Owner::Str => 0,
            Owner::Builtin => 1,
            Owner::Module(module) => 2 + module as usize,
        };
        let start =
            Self::ALL.partition_point(|native| rank(native.signature().owner) < rank(owner));
        let end = Self::ALL.partition_point(|native| rank(native.signature().owner) <= rank(owner));
        &Self::ALL[start..end]
    }

    /// The function of `owner` that is called `name`.
    pub fn find(owner: Owner, name: &str) -> Option<Self> {
        let natives = Self::owned_by(owner);
        let found = natives.binary_search_by_key(&name, |native| native.signature().name);
        found.ok().map(|at| natives[at])
    }
}

impl std::fmt::Display for Native {
    /// Writes the name that a message uses: `len`, `upper`, `json.encode`.
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let signature = self.signature();
        match signature.owner {
            Owner::Module(module) => write!(f, "{}.{}", module.name(), signature.name),
            Owner::Builtin | Owner::Str => f.write_str(signature.name),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_table_is_sorted_so_that_every_function_is_found() {
        for &native in Native::ALL {
            let signature = native.signature();
            assert_eq!(Native::find(signature.owner, signature.name), Some(native));
            assert_eq!(Native::ALL[usize::from(native.index())], native);
            assert!(signature.required <= signature.parameters.len(), "{native}");
        }
    }

    #[test]
    fn a_name_is_found_only_under_its_owner() {
        assert_eq!(Native::find(Owner::Builtin, "upper"), None);
        assert_eq!(Module::Math.member("pow"), Some(Member::Function(Native::MathPow)));
        assert_eq!(Module::Math.member("Ki"), None);
        assert_eq!(Module::Units.member("Ki"), Some(Member::Constant(Constant::Int(1024))));
    }
}
