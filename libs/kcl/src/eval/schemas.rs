//! Makes instances of schemas.

use std::rc::Rc;

use crate::code::nodes::{self, BinaryOp, Expr, IndexSignature, Root, Schema, Stmt};
use crate::code::{Place, Ref, Text};
use crate::source::did_you_mean;
use crate::value::{
    Arguments, Depth, Dict, Entry, Error, Function, Instance, List, Merge, Result, Str, Value, fail,
};

use crate::eval::Release;
use crate::eval::assignments::Change;
use crate::eval::collections::ConfigOf;
use crate::eval::lazy::Answer;
use crate::eval::machine::{Context, Machine, through};
use crate::eval::merge::Conflicts;
use crate::eval::statements::Outcome;
use crate::eval::types::Role;

/// An instance, for `instances()`.
pub(crate) struct Made<'a> {
    instance: Dict<'a>,
    schema: u32,
    by_main: bool,
}

/// What is left to apply of a config's entry to a value that was made from the attribute's earlier
/// one. That has the entry's `+=` in it, and it must not be there twice.
fn left_to_apply<'a>(
    entry: &Entry<'a>,
    value: &Value<'a>,
    change: Change,
    depth: Depth,
) -> Result<Option<Entry<'a>>> {
    match (entry.merge, &entry.value, value) {
        (Merge::Insert, Value::List(added), Value::List(list)) => {
            let is_there = change == Change::Part || has_run(list, added)?;
            Ok((!is_there).then(|| entry.clone()))
        }
        (Merge::Union, Value::Dict(config), Value::Dict(dict)) if !config.is_instance() => {
            let mut entries = Vec::with_capacity(config.len());
            for inner in config.iter() {
                let value = dict.get(&inner.key).unwrap_or_default();
                entries.extend(left_to_apply(&inner, &value, Change::BuildOn, depth.deeper()?)?);
            }
            Ok(Some(entry.with_value(Value::Dict(Dict::new(entries)))))
        }
        _ => Ok(Some(entry.clone())),
    }
}

/// Whether a list has the items of another, side by side.
fn has_run<'a>(list: &List<'a>, run: &List<'a>) -> Result<bool> {
    let wanted = Value::List(run.clone());
    for part in list.items().windows(run.len().max(1)) {
        if Value::list(part.to_vec()).equals(&wanted)? {
            return Ok(true);
        }
    }
    Ok(false)
}

impl<'a> Machine<'a> {
    #[inline(never)]
    pub(crate) fn instance_expression(
        &mut self,
        schema: Ref<Expr>,
        arguments: nodes::Arguments,
        config: nodes::Config,
        place: Place,
    ) -> Result<Value<'a>> {
        let base = self.eval(schema)?;
        let config = self.within(Context { in_instance: true, ..self.context }, |this| {
            this.config(config, ConfigOf::Instance)
        })?;
        let arguments = self.arguments(arguments)?;
        let origin = config.origin().or(Some(place));
        let config = config.written_at(origin);
        let made = match base {
            Value::Function(ref function) if let Function::Schema(schema) = **function => {
                self.instantiate(schema, config, arguments).map(Value::Dict)
            }
            _ => self.binary(base, BinaryOp::BitOr, Value::Dict(config)),
        };
        made.map_err(|error| through(error, place, "in this instance"))
    }

    pub(crate) fn instantiate(
        &mut self,
        id: u32,
        config: Dict<'a>,
        arguments: Arguments<'a>,
    ) -> Result<Dict<'a>> {
        let schema = self.schema(id);
        let instance = Instance {
            schema: id,
            name: self.code.text(schema.name),
            package: self.code.text(schema.package),
            configured: config.keys(),
            origin: config.origin(),
            arguments,
        };
        let frame = self.open_frame(id, &schema);
        self.frames[frame as usize].rule_config = schema.is_rule.then(|| config.clone());
        self.frames[frame as usize].first_binding = self.bindings.mark();
        self.bindings.next_round();
        let context = Context { frame, in_lambda: false, in_method: false, ..self.context };
        let made = self.within(context, |this| this.build(&schema, instance, config));
        self.close_frame(frame);

        let instance = made?;
        if self.program.lists_instances {
            self.instances.push(Made {
                instance: instance.clone().unshared()?,
                schema: id,
                by_main: self.in_main,
            });
        }
        Ok(instance)
    }

    fn build(
        &mut self,
        schema: &Schema,
        instance: Instance<'a>,
        config: Dict<'a>,
    ) -> Result<Dict<'a>> {
        for parameters in self.code.each(schema.parameters) {
            self.bind_parameters(parameters, &instance.arguments, self.context.frame)?;
        }
        let is_outermost = !std::mem::replace(&mut self.context.in_instance, true);
        let others = self.configure(schema, instance.schema, config)?;
        self.block(schema.body, Outcome::Unused)?;

        let mut entries = Vec::with_capacity(schema.attributes.len() + others.len());
        self.add_attributes(schema, &mut entries);
        if self.turn < schema.reordered_until {
            entries.rotate_left(schema.inherited as usize);
        }
        let signature = schema.others.map(|signature| self.code.get(signature));
        self.add_others(signature, &others, &mut entries)?;
        let dict = Dict::new(entries).of_schema(Some(Rc::new(instance)));
        if is_outermost {
            self.require_all(&dict)?;
        }

        match signature.and_then(|signature| signature.alias) {
            None => self.checks(schema)?,
            Some(alias) => {
                for entry in others {
                    self.with_key(Some(alias), &entry.key, |this| this.checks(schema))?;
                }
            }
        }
        Ok(dict)
    }

    /// Hands each attribute its entry of the config, and gives back the other entries.
    fn configure(&mut self, schema: &Schema, id: u32, config: Dict<'a>) -> Result<Vec<Entry<'a>>> {
        let first_cell = self.first_cell();
        let mut others = Vec::new();
        for entry in config.into_entries() {
            let Some(attribute) = self.attribute_index(schema.by_name, &entry.key) else {
                let takes_any =
                    schema.others.is_some() || (schema.is_rule && schema.attributes.is_empty());
                if !takes_any {
                    return Err(self.no_attribute(id, &entry.key));
                }
                others.push(entry);
                continue;
            };
            let cell = first_cell + attribute as usize;
            self.cells[cell].configured = Some(entry);
            if self.cells[cell].setters.is_empty() {
                self.cells[cell].value =
                    self.configured(attribute, Value::Undefined, Change::Replace)?;
            }
        }
        Ok(others)
    }

    #[cold]
    pub(crate) fn no_attribute(&self, schema: u32, name: &Str) -> Error {
        let schema = self.schema(schema);
        let names =
            self.code.each(schema.attributes).map(|attribute| self.code.text(attribute.name));
        let nearest = did_you_mean(name, names);
        let name = name.as_key_in_message();
        Error::new(format!(
            "schema {} has no attribute {name}{nearest}",
            self.code.text(schema.name)
        ))
    }

    fn first_cell(&self) -> usize {
        self.frames[self.context.frame as usize].first_cell
    }

    pub(crate) fn declare(
        &mut self,
        at: Ref<Stmt>,
        attribute: u32,
        default: Option<Ref<Expr>>,
        unions: bool,
    ) -> Result<()> {
        let root = Root::Attribute { attribute };
        let cell = self.first_cell() + attribute as usize;
        let default =
            default.filter(|_| !self.cells[cell].configured.as_ref().is_some_and(Entry::replaces));
        let change = if default.is_none() || unions { Change::BuildOn } else { Change::Replace };
        if !self.may_start(at, root, change) {
            return Ok(());
        }
        let work_out = |this: &mut Self| {
            let value = match default.map(|default| this.eval(default)).transpose()? {
                Some(default) if unions => {
                    this.binary(this.cells[cell].value.clone(), BinaryOp::BitOr, default)?
                }
                Some(default) => default,
                None => this.cells[cell].value.clone(),
            };
            this.configured(attribute, value, change)
        };
        let value = self.assigning(at, root, |this| this.once(at, work_out))?;
        if self.may_assign(at, root, change) {
            self.note_early(cell, at, false)?;
            self.cells[cell].value = value;
            self.cells[cell].is_assigned |= default.is_some();
        }
        Ok(())
    }

    /// A child's statements do not keep the answers that its parent's reads got.
    pub(crate) fn start_child(&mut self) {
        let cells = self.cells_of(self.context.frame);
        for cell in &mut self.cells[cells] {
            if matches!(cell.answer, Answer::Fixed(_)) {
                cell.answer = Answer::Open;
            }
        }
    }

    /// An attribute's new value, of its type. The config has the last word after every assignment.
    pub(crate) fn configured(
        &mut self,
        attribute: u32,
        mut value: Value<'a>,
        change: Change,
    ) -> Result<Value<'a>> {
        let schema = self.schema(self.frames[self.context.frame as usize].schema);
        let declared = self.code.nth(schema.attributes, attribute);
        let cell = &self.cells[self.first_cell() + attribute as usize];
        let entry = match &cell.configured {
            Some(entry) if change != Change::Replace && !cell.value.is_nullish() => {
                left_to_apply(entry, &value, change, Depth::default())?
            }
            entry => entry.clone(),
        };
        if let Some(entry) = entry {
            // Later releases merge into the default itself, also if that is a variable's value.
            if self.settings.release == Release::V0_12_3 {
                value = self.copy_as(value, declared.ty)?;
            }
            if !entry.replaces() {
                self.note_change(&value, 1);
            }
            value = self.apply(value, entry, Conflicts::LaterWins)?;
        }
        self.coerce_as(value, declared.ty, Role::Attribute(&self.code.text(declared.name).into()))
            .map_err(|error| through(error, declared.place, "in this attribute"))
    }

    fn add_attributes(&mut self, schema: &Schema, entries: &mut Vec<Entry<'a>>) {
        let cells = &self.cells[self.first_cell()..];
        for (attribute, cell) in self.code.each(schema.attributes).zip(cells) {
            self.incomplete |= attribute.required && cell.value.is_nullish();
            let merge = match &cell.configured {
                Some(entry) => entry.merge,
                None if cell.is_assigned => Merge::Override,
                None => Merge::Union,
            };
            entries.push(Entry::new(self.code.text(attribute.name), merge, cell.value.clone()));
        }
    }

    fn add_others(
        &mut self,
        signature: Option<IndexSignature>,
        others: &[Entry<'a>],
        entries: &mut Vec<Entry<'a>>,
    ) -> Result<()> {
        let Some(IndexSignature { alias, ty, default, place }) = signature else {
            return Ok(());
        };
        let first = entries.len();
        for entry in others {
            let value = self.with_key(alias, &entry.key, |this| {
                let default = default.map_or(Ok(Value::Undefined), |default| this.eval(default))?;
                let value = this.apply(default, entry.clone(), Conflicts::LaterWins)?;
                this.coerce_as(value, ty, Role::Attribute(&entry.key))
            });
            entries.push(Entry::new(
                entry.key.clone(),
                entry.merge,
                value.map_err(|error| error.at(place))?,
            ));
        }
        // Official KCL gives this order.
        if alias.is_some() && !others.is_empty() {
            entries[first..].rotate_right(1);
        }
        Ok(())
    }

    fn with_key<T>(
        &mut self,
        alias: Option<u32>,
        key: &Str<'a>,
        run: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        self.within(self.context, |this| {
            if let Some(slot) = alias {
                this.bindings.bind(slot, Value::Str(key.clone()), this.context.frame);
            }
            run(this)
        })
    }

    fn checks(&mut self, schema: &Schema) -> Result<()> {
        self.code.each(schema.checks).try_for_each(|check| self.check(check, "a check failed"))
    }

    #[inline(never)]
    pub(crate) fn deprecate(
        &mut self,
        name: Text,
        attribute: Option<u32>,
        arguments: nodes::Arguments,
    ) -> Result<()> {
        let is_used = attribute
            .is_none_or(|at| self.cells[self.first_cell() + at as usize].configured.is_some());
        let arguments = self.arguments(arguments)?;
        if !is_used || !arguments.get(2, "strict").is_none_or(Value::is_truthy) {
            return Ok(());
        }
        let part = |position, name, lead| match arguments.get(position, name) {
            Some(Value::Str(text)) if !text.is_empty() => format!("{lead}{text}"),
            _ => String::new(),
        };
        let since = part(0, "version", " since version ");
        let reason = part(1, "reason", ": ");
        fail!("{} is deprecated{since}{reason}", self.code.text(name))
    }

    pub(crate) fn instances_of(&self, wanted: u32, arguments: &Arguments<'a>) -> Value<'a> {
        let everywhere = arguments.get(0, "full_pkg").is_some_and(Value::is_truthy);
        let inherits =
            |made: &Made| self.code.each(self.schema(made.schema).ancestors).any(|id| id == wanted);
        let found =
            self.instances.iter().filter(|made| (everywhere || made.by_main) && inherits(made));
        Value::list(found.map(|made| Value::Dict(made.instance.clone())).collect())
    }
}
