//! Checks values against declared types, and turns dicts into the instances that they ask for.

use std::mem::discriminant;

use crate::code::Ref;
use crate::code::nodes::Type;
use crate::value::{Arguments, Dict, Error, Result, Value, fail};

use crate::eval::machine::Machine;

/// How a value stands to a type.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Fit {
    No,
    /// Once its dicts are instances.
    Converted,
    Yes,
}

impl<'a> Machine<'a> {
    #[inline(always)]
    pub(crate) fn coerce(&mut self, value: Value<'a>, ty: Option<Ref<Type>>) -> Result<Value<'a>> {
        self.coerce_as(value, ty, "the value", "")
    }

    /// `value as ty`, which alone asks of an instance that it is of that very schema.
    pub(crate) fn cast(&mut self, value: Value<'a>, ty: Option<Ref<Type>>) -> Result<Value<'a>> {
        if let (Some(Type::Schema { schema }), Value::Dict(dict)) =
            (ty.map(|ty| self.code.get(ty)), value)
            && let Some(instance) = dict.instance().filter(|instance| instance.schema != schema)
        {
            let wanted = self.schema(schema);
            let package = self.code.text(wanted.package);
            let name = self.code.text(wanted.name);
            fail!(
                "the value must be {package}.{name}, but it is {}.{}",
                instance.package,
                instance.name
            );
        }
        self.coerce(value, ty)
    }

    /// `role` and `name` say in an error what the value is for.
    #[inline(always)]
    pub(crate) fn coerce_as(
        &mut self,
        value: Value<'a>,
        ty: Option<Ref<Type>>,
        role: &str,
        name: &str,
    ) -> Result<Value<'a>> {
        let Some(ty) = ty else { return Ok(value) };
        match self.fit(value, ty)? {
            Fit::Yes => Ok(value),
            Fit::Converted => self.convert(value, ty),
            Fit::No => Err(self.mismatch(value, ty, role, name)),
        }
    }

    fn fit(&mut self, value: Value<'a>, ty: Ref<Type>) -> Result<Fit> {
        let fits = match (self.code.get(ty), value) {
            (Type::Any, _)
            | (_, Value::None | Value::Undefined)
            | (Type::Str, Value::Str(_))
            | (Type::Bool, Value::Bool(_))
            | (Type::Int | Type::Float, Value::Int(_))
            | (Type::Float, Value::Float(_))
            | (Type::Quantity, Value::Quantity(_))
            | (Type::Function, Value::Function(_))
            | (Type::List { item: None }, Value::List(_)) => true,
            (Type::Literal { value: literal }, _) => match (self.eval(literal)?, value) {
                (Value::Quantity(a), Value::Quantity(b)) => a.amount() == b.amount(),
                (literal, _) => {
                    discriminant(&literal) == discriminant(&value) && literal.equals(value)?
                }
            },
            (Type::List { item: Some(item) }, Value::List(items)) => {
                return self.fit_all(items.iter().copied(), item);
            }
            (Type::Dict { value: ty }, Value::Dict(dict)) if dict.instance().is_none() => {
                match ty {
                    Some(ty) => {
                        return self.fit_all(dict.entries().iter().map(|entry| entry.value), ty);
                    }
                    None => true,
                }
            }
            // Official KCL leaves it to the checker which schema an instance is of.
            (Type::Schema { .. }, Value::Dict(dict)) if dict.instance().is_some() => true,
            (Type::Schema { schema }, Value::Dict(dict))
                if self.unknown_key(schema, dict).is_none() =>
            {
                return Ok(Fit::Converted);
            }
            (Type::Union { .. }, _) => return Ok(self.choose(value, ty)?.0),
            _ => false,
        };
        Ok(if fits { Fit::Yes } else { Fit::No })
    }

    fn fit_all(&mut self, values: impl Iterator<Item = Value<'a>>, ty: Ref<Type>) -> Result<Fit> {
        self.nested(|this| {
            let mut worst = Fit::Yes;
            for value in values {
                worst = worst.min(this.fit(value, ty)?);
            }
            Ok(worst)
        })
    }

    /// The first of a union's types that the value fits.
    fn choose(&mut self, value: Value<'a>, union: Ref<Type>) -> Result<(Fit, Ref<Type>)> {
        if let Type::Union { choices } = self.code.get(union) {
            for choice in self.code.each(choices) {
                match self.nested(|this| this.fit(value, choice))? {
                    Fit::No => {}
                    fit => return Ok((fit, choice)),
                }
            }
        }
        Ok((Fit::No, union))
    }

    fn unknown_key(&self, schema: u32, dict: &Dict<'a>) -> Option<&'a str> {
        let schema = Some(self.schema(schema)).filter(|schema| schema.others.is_none())?;
        let mut keys = dict.entries().iter().map(|entry| entry.key);
        keys.find(|key| self.attribute_index(schema.by_name, key).is_none())
    }

    /// Converts a value that fits.
    fn convert(&mut self, value: Value<'a>, ty: Ref<Type>) -> Result<Value<'a>> {
        self.nested(|this| match (this.code.get(ty), value) {
            (Type::Schema { schema }, Value::Dict(dict)) if dict.instance().is_none() => {
                // With no instance around it, an error points at the assignment or the call.
                let config = if this.context.in_instance {
                    dict
                } else {
                    Dict::new(this.arena, dict.entries())
                };
                this.instantiate(schema, config, Arguments::default())
            }
            (Type::List { item: Some(ty) }, Value::List(items)) => {
                let items = this.arena.alloc_slice_copy(items);
                for item in items.iter_mut() {
                    *item = this.convert(*item, ty)?;
                }
                Ok(Value::List(items))
            }
            (Type::Dict { value: Some(ty) }, Value::Dict(dict)) => {
                let entries = this.arena.alloc_slice_copy(dict.entries());
                for entry in entries.iter_mut() {
                    entry.value = this.convert(entry.value, ty)?;
                }
                Ok(Value::Dict(Dict::new(this.arena, entries)))
            }
            (Type::Union { .. }, _) => match this.choose(value, ty)? {
                (Fit::Converted, choice) => this.convert(value, choice),
                _ => Ok(value),
            },
            _ => Ok(value),
        })
    }

    #[cold]
    fn mismatch(&mut self, value: Value<'a>, ty: Ref<Type>, role: &str, name: &str) -> Error {
        let name = if name.is_empty() { String::new() } else { format!(" '{name}'") };
        let wanted = self.describe(ty, 0);
        Error::new(format!(
            "{role}{name} must be {wanted}, but {}",
            self.misfit(value, ty, "it".to_owned())
        ))
    }

    /// Names the innermost part of a value that does not fit. Values stay out, as they may be secret.
    fn misfit(&mut self, mut value: Value<'a>, mut ty: Ref<Type>, mut path: String) -> String {
        loop {
            let (inner, parts): (_, Vec<_>) = match (self.code.get(ty), value) {
                (Type::Schema { schema }, Value::Dict(dict)) => {
                    let key = self.unknown_key(schema, dict).unwrap_or_default();
                    return self.no_attribute(schema, key).0.message;
                }
                (Type::List { item: Some(ty) }, Value::List(items)) => (
                    ty,
                    items
                        .iter()
                        .enumerate()
                        .map(|(at, &item)| (format!("item {at}"), item))
                        .collect(),
                ),
                (Type::Dict { value: Some(ty) }, Value::Dict(dict))
                    if dict.instance().is_none() =>
                {
                    (
                        ty,
                        dict.entries()
                            .iter()
                            .map(|entry| (format!("'{}'", entry.key), entry.value))
                            .collect(),
                    )
                }
                _ => (ty, Vec::new()),
            };
            match parts.into_iter().find(|(_, part)| matches!(self.fit(*part, inner), Ok(Fit::No)))
            {
                Some((step, part)) => (value, ty, path) = (part, inner, step),
                None if self.has_literals(ty) => {
                    return format!("{path} is another {}", value.type_name());
                }
                None => return format!("{path} is {}", value.type_name()),
            }
        }
    }

    fn has_literals(&self, ty: Ref<Type>) -> bool {
        let is_literal = |ty| matches!(self.code.get(ty), Type::Literal { .. });
        match self.code.get(ty) {
            Type::Union { choices } => self.code.each(choices).any(is_literal),
            _ => is_literal(ty),
        }
    }

    fn describe(&mut self, ty: Ref<Type>, depth: u32) -> String {
        let inner = |ty: Option<Ref<Type>>, this: &mut Self| match ty {
            Some(ty) if depth < 3 => this.describe(ty, depth + 1),
            Some(_) => "...".to_owned(),
            None => "any".to_owned(),
        };
        match self.code.get(ty) {
            Type::Any => "any".to_owned(),
            Type::Bool => "bool".to_owned(),
            Type::Int => "int".to_owned(),
            Type::Float => "float".to_owned(),
            Type::Str => "str".to_owned(),
            Type::Quantity => "a number with a unit".to_owned(),
            Type::Function => "a function".to_owned(),
            Type::Literal { value } => match self.eval(value) {
                Ok(Value::Str(text)) => format!("{text:?}"),
                other => other.and_then(Value::to_text).unwrap_or_default(),
            },
            Type::List { item } => format!("[{}]", inner(item, self)),
            Type::Dict { value } => format!("{{str:{}}}", inner(value, self)),
            Type::Union { choices } => {
                let choices = self.code.each(choices).map(|choice| inner(Some(choice), self));
                choices.collect::<Vec<_>>().join(" | ")
            }
            Type::Schema { schema } => self.code.text(self.schema(schema).name).to_owned(),
        }
    }
}
