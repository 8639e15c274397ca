//! The types of the standard library.

use crate::signatures::{Member, Native, Type};

use crate::check::Checker;
use crate::check::types::{Function, Parameter, Ty};

impl<'a> Checker<'a> {
    pub fn native(&mut self, native: Native) -> Ty<'a> {
        if let Some(function) = self.natives.get(&native) {
            return Ty::Function(function);
        }
        let signature = native.signature();
        let parameters = signature.parameters.iter().enumerate().map(|(at, parameter)| Parameter {
            name: parameter.name,
            ty: self.library_type(parameter.ty),
            is_required: at < signature.required,
        });
        let parameters = self.arena.alloc_slice_fill_iter(parameters);
        let result = self.library_type(signature.result);
        let function = self.arena.alloc(Function::new(parameters, signature.variadic, result));
        self.natives.insert(native, function);
        Ty::Function(function)
    }

    pub fn library_member(&mut self, member: Member) -> Ty<'a> {
        match member {
            Member::Function(native) => self.native(native),
            Member::Constant(_) => Ty::Int,
            Member::NumberMultiplier => Ty::Multiplier,
        }
    }

    fn library_type(&self, ty: Type) -> Ty<'a> {
        match ty {
            Type::Any => Ty::Any,
            Type::None => Ty::None,
            Type::Bool => Ty::Bool,
            Type::Int => Ty::Int,
            Type::Float => Ty::Float,
            Type::Str => Ty::Str,
            Type::List(item) => self.list_of(self.library_type(*item)),
            Type::Dict(key, value) => {
                self.dict_of(self.library_type(*key), self.library_type(*value), &[])
            }
            Type::Union(members) => {
                self.union_of(&members.iter().map(|&ty| self.library_type(ty)).collect::<Vec<_>>())
            }
            Type::Function(parameters, result) => {
                let parameter =
                    |&ty| Parameter { name: "", ty: self.library_type(ty), is_required: true };
                let parameters = self.arena.alloc_slice_fill_iter(parameters.iter().map(parameter));
                self.function_of(parameters, self.library_type(*result))
            }
        }
    }
}
