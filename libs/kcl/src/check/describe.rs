//! Types as messages show them.

use std::fmt::{self, Write};

use crate::packages::{Imported, MAIN};
use crate::syntax::ast::Literal;

use crate::check::Checker;
use crate::check::types::Ty;

/// The bytes of a type that a message shows.
const MAX_LENGTH: usize = 160;

impl<'a> Checker<'a> {
    /// A type as an annotation would write it.
    #[cold]
    pub fn describe(&self, ty: Ty<'a>) -> String {
        let mut text = String::new();
        // A `String` takes all that is written to it.
        let _ = self.write(&mut text, ty);
        if text.len() > MAX_LENGTH {
            text.truncate(text.floor_char_boundary(MAX_LENGTH));
            text.push_str("...");
        }
        text
    }

    fn write(&self, out: &mut String, ty: Ty<'a>) -> fmt::Result {
        match ty {
            _ if out.len() > MAX_LENGTH => Ok(()),
            Ty::Any | Ty::Unknown => write!(out, "any"),
            Ty::None | Ty::Exact(Literal::None | Literal::Undefined) => write!(out, "None"),
            Ty::Bool => write!(out, "bool"),
            Ty::Int => write!(out, "int"),
            Ty::Float => write!(out, "float"),
            Ty::Str => write!(out, "str"),
            Ty::Multiplier => write!(out, "units.NumberMultiplier"),
            Ty::Text(text) | Ty::Exact(&Literal::Str(text)) => write!(out, "{text:?}"),
            Ty::Exact(Literal::Bool(true)) => write!(out, "True"),
            Ty::Exact(Literal::Bool(false)) => write!(out, "False"),
            Ty::Exact(Literal::Int(value)) => write!(out, "{value}"),
            Ty::Exact(Literal::Float(value)) => write!(out, "{value:?}"),
            Ty::Exact(Literal::Quantity(value, unit)) => write!(out, "{value}{unit}"),
            Ty::List(list) => self.write_all(out, ["[", "", "]"], [list.item]),
            Ty::Dict(dict) => self.write_all(out, ["{", ":", "}"], [dict.key, dict.value]),
            Ty::Union(union) => self.write_all(out, ["", " | ", ""], union.members.iter().copied()),
            Ty::Function(function) => {
                let parameters = function.parameters.iter().map(|parameter| parameter.ty);
                self.write_all(out, ["(", ", ", ") -> "], parameters)?;
                self.write(out, function.result)
            }
            Ty::Schema(id) | Ty::Instance(id, _) => match &self.schemas[id] {
                schema if schema.package == MAIN => write!(out, "{}", schema.node.name.text),
                schema => write!(out, "{}.{}", schema.package, schema.node.name.text),
            },
            Ty::Module(Imported::System(module)) => write!(out, "the module {}", module.name()),
            Ty::Module(Imported::Package(package)) => {
                write!(out, "the package {}", self.program.packages[package].name)
            }
        }
    }

    fn write_all(
        &self,
        out: &mut String,
        [open, between, close]: [&str; 3],
        types: impl IntoIterator<Item = Ty<'a>>,
    ) -> fmt::Result {
        out.push_str(open);
        for (at, ty) in types.into_iter().enumerate() {
            out.push_str(if at == 0 { "" } else { between });
            self.write(out, ty)?;
        }
        out.write_str(close)
    }
}
