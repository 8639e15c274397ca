//! Checks values against declared types, and turns dicts into the instances that they ask for.

use std::fmt;
use std::mem::discriminant;

use crate::code::Ref;
use crate::code::nodes::Type;
use crate::value::{Arguments, Dict, Error, Result, Str, Value, fail};

use crate::eval::machine::Machine;

/// What a value is for, in an error.
#[derive(Clone, Copy)]
pub(crate) enum Role<'r> {
    Value,
    Result,
    Argument(&'r str),
    Attribute(&'r Str<'r>),
}

impl fmt::Display for Role<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Value => f.write_str("the value"),
            Self::Result => f.write_str("the result"),
            Self::Argument(name) => write!(f, "the argument '{name}'"),
            Self::Attribute(key) => write!(f, "the attribute {}", key.as_key_in_message()),
        }
    }
}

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
        self.coerce_as(value, ty, Role::Value)
    }

    /// `value as ty`, which alone asks of an instance that it is of that very schema.
    pub(crate) fn cast(&mut self, value: Value<'a>, ty: Option<Ref<Type>>) -> Result<Value<'a>> {
        if let (Some(Type::Schema { schema }), Value::Dict(dict)) =
            (ty.map(|ty| self.code.get(ty)), &value)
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

    /// The value as the type has it: with its own lists and dicts as deep as the type goes.
    #[inline(always)]
    pub(crate) fn coerce_as(
        &mut self,
        value: Value<'a>,
        ty: Option<Ref<Type>>,
        role: Role,
    ) -> Result<Value<'a>> {
        let Some(ty) = ty else { return Ok(value) };
        match self.fit(&value, ty)? {
            Fit::No => Err(self.mismatch(value, ty, role)),
            _ => self.convert(value, ty),
        }
    }

    /// Only the copies that a type makes. A value that does not fit as it is stays as it is.
    pub(crate) fn copy_as(&mut self, value: Value<'a>, ty: Option<Ref<Type>>) -> Result<Value<'a>> {
        match ty {
            Some(ty) if self.fit(&value, ty)? == Fit::Yes => self.convert(value, ty),
            _ => Ok(value),
        }
    }

    fn fit(&mut self, value: &Value<'a>, ty: Ref<Type>) -> Result<Fit> {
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
                    discriminant(&literal) == discriminant(value) && literal.equals(value)?
                }
            },
            (Type::List { item: Some(item) }, Value::List(items)) => {
                return self.fit_all(items.iter(), item);
            }
            (Type::Dict { value: ty }, Value::Dict(dict)) if !dict.is_instance() => match ty {
                Some(ty) => {
                    return self.fit_all(dict.iter().map(|entry| entry.value), ty);
                }
                None => true,
            },
            // Official KCL leaves it to the checker which schema an instance is of.
            (Type::Schema { .. }, Value::Dict(dict)) if dict.is_instance() => true,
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
                worst = worst.min(this.fit(&value, ty)?);
            }
            Ok(worst)
        })
    }

    /// The first of a union's types that the value fits.
    fn choose(&mut self, value: &Value<'a>, union: Ref<Type>) -> Result<(Fit, Ref<Type>)> {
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

    fn unknown_key(&self, schema: u32, dict: &Dict<'a>) -> Option<Str<'a>> {
        let schema = Some(self.schema(schema)).filter(|schema| schema.others.is_none())?;
        let entries = dict.entries();
        let mut keys = entries.iter().map(|entry| &entry.key);
        keys.find(|key| self.attribute_index(schema.by_name, key).is_none()).cloned()
    }

    /// Converts a value that fits.
    #[inline(always)]
    fn convert(&mut self, value: Value<'a>, ty: Ref<Type>) -> Result<Value<'a>> {
        match value {
            Value::List(_) | Value::Dict(_) => self.nested(|this| this.convert_parts(value, ty)),
            _ => Ok(value),
        }
    }

    /// Nobody else holds a list or dict once it is detached, so it can stay borrowed.
    fn convert_parts(&mut self, value: Value<'a>, ty: Ref<Type>) -> Result<Value<'a>> {
        match (self.code.get(ty), value) {
            (Type::Schema { schema }, Value::Dict(mut config)) if !config.is_instance() => {
                // With no instance around it, an error points at the assignment or the call.
                if !self.context.in_instance {
                    config.detach();
                    config = config.written_at(None);
                }
                self.instantiate(schema, config, Arguments::default()).map(Value::Dict)
            }
            (Type::List { item: ty }, Value::List(mut list)) => {
                list.detach();
                if let Some(ty) = ty {
                    for item in list.items_mut().iter_mut() {
                        *item = self.convert(std::mem::take(item), ty)?;
                    }
                }
                Ok(Value::List(list))
            }
            (Type::Dict { value: ty }, Value::Dict(mut dict)) => {
                dict.detach();
                if let Some(ty) = ty {
                    for value in dict.entries_mut().iter_mut().map(|entry| &mut entry.value) {
                        *value = self.convert(std::mem::take(value), ty)?;
                    }
                }
                Ok(Value::Dict(dict))
            }
            (Type::Union { .. }, value) => match self.choose(&value, ty)? {
                (Fit::No, _) => Ok(value),
                (_, choice) => self.convert(value, choice),
            },
            (_, value) => Ok(value),
        }
    }

    #[cold]
    fn mismatch(&mut self, value: Value<'a>, ty: Ref<Type>, role: Role) -> Error {
        let wanted = self.describe(ty, 0);
        let misfit = self.misfit(value, ty, "it".to_owned());
        Error::new(format!("{role} must be {wanted}, but {misfit}"))
    }

    /// Names the innermost part of a value that does not fit. Values stay out, as they may be secret.
    fn misfit(&mut self, mut value: Value<'a>, mut ty: Ref<Type>, mut path: String) -> String {
        loop {
            let (inner, parts): (_, Vec<_>) = match (self.code.get(ty), &value) {
                (Type::Schema { schema }, Value::Dict(dict)) => {
                    let key = self.unknown_key(schema, dict).unwrap_or_default();
                    return self.no_attribute(schema, &key).0.message;
                }
                (Type::List { item: Some(ty) }, Value::List(items)) => {
                    let named = |(at, item)| (format!("item {at}"), item);
                    (ty, items.iter().enumerate().map(named).collect())
                }
                (Type::Dict { value: Some(ty) }, Value::Dict(dict)) if !dict.is_instance() => {
                    let parts =
                        dict.iter().map(|entry| (entry.key.as_key_in_message(), entry.value));
                    (ty, parts.collect())
                }
                _ => (ty, Vec::new()),
            };
            match parts.into_iter().find(|(_, part)| matches!(self.fit(part, inner), Ok(Fit::No))) {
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
                other => other.and_then(|value| value.to_text()).unwrap_or_default(),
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
