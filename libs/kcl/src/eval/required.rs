//! Required attributes. An instance inside another may lack some until the outer one has merged its
//! config in, so they are looked for when the outermost instance is done.

use crate::value::{Depth, Dict, Error, Result, Value};

use crate::eval::machine::Machine;

impl<'a> Machine<'a> {
    pub(crate) fn require_all(&self, outermost: &Dict<'a>) -> Result<()> {
        if self.incomplete {
            self.require_within(&Value::Dict(outermost.clone()), Depth::default())
        } else {
            Ok(())
        }
    }

    fn require_within(&self, value: &Value<'a>, depth: Depth) -> Result<()> {
        match value {
            Value::List(items) => {
                items.items().iter().try_for_each(|item| self.require_within(item, depth.deeper()?))
            }
            Value::Dict(dict) if !dict.is_unread() => {
                self.require_own(dict)?;
                dict.entries()
                    .iter()
                    .try_for_each(|entry| self.require_within(&entry.value, depth.deeper()?))
            }
            _ => Ok(()),
        }
    }

    fn require_own(&self, dict: &Dict<'a>) -> Result<()> {
        let Some(instance) = dict.instance() else { return Ok(()) };
        for attribute in self.code.each(self.schema(instance.schema).attributes) {
            let name = self.code.text(attribute.name);
            if attribute.required && dict.get(name).is_none_or(|value| value.is_nullish()) {
                let schema = instance.name;
                let mut error = Error::new(format!(
                    "attribute '{name}' of {schema} is required; give it a value, or declare it as '{name}?'"
                ));
                error.0.notes.push(("declared here".to_owned(), attribute.place));
                error.0.place = instance.origin;
                return Err(error);
            }
        }
        Ok(())
    }
}
