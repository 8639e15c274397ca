//! Overrides such as `app.image="v2"`, which edit the main package's text before it is compiled.

use bulkhead_kcl_lang::Arena;
use bulkhead_kcl_lang::packages::Layout;
use bulkhead_kcl_lang::source::Span;
use bulkhead_kcl_lang::syntax::ast::{Block, Entry, Expr, ExprKind, Literal, Stmt, StmtKind};
use bulkhead_sdk::Error;

use super::{Tree, unusable};

pub struct Override {
    variable: String,
    keys: Vec<String>,
    /// `=`, `:` or `+=`, and an expression. With none, what the path names is deleted.
    change: Option<(&'static str, String)>,
}

/// A part of a file, and its new text.
type Edit = (Span, String);

pub fn apply(tree: &mut Tree, layout: &Layout, overrides: &[Override]) -> super::Result<()> {
    if overrides.is_empty() {
        return Ok(());
    }
    let arena = Arena::new();
    let program = bulkhead_kcl_lang::packages::load(&arena, tree, layout)?;
    let main = program.packages.last().map_or(&[][..], |main| &main.files);
    for change in overrides {
        let mut is_applied = false;
        for (at, file) in main.iter().enumerate() {
            let mut text = tree.text(file.path).map_err(|cause| unusable(file.path, cause))?;
            // What an earlier override broke is reported by the compiler, with its place.
            let body =
                bulkhead_kcl_lang::syntax::parse(&arena, arena.alloc_str(&text), 0, layout.margins);
            let edits = body.map(|body| change.edits(body, &text)).unwrap_or_default();
            is_applied |= !edits.is_empty();
            for (span, new) in edits.iter().rev() {
                text.replace_range(span.start as usize..span.end as usize, new);
            }
            if !is_applied && at + 1 == main.len() {
                text.extend(change.new_statement());
            }
            tree.replace(file.path, text);
        }
    }
    Ok(())
}

impl Override {
    pub fn parse(text: &str) -> bulkhead_sdk::Result<Self> {
        Self::read(text).ok_or_else(|| {
            Error::new("write an override as path=value, path:value, path+=value or path-")
        })
    }

    fn read(text: &str) -> Option<Self> {
        let operator = ["+=", "=", ":"].into_iter().filter_map(|op| Some((text.find(op)?, op)));
        let (path, change) = match operator.min() {
            Some((at, op)) => (&text[..at], Some((op, expression(text[at + op.len()..].trim())?))),
            None => (text.strip_suffix('-')?, None),
        };
        let mut keys =
            bulkhead_field_path::parse(path.trim()).ok()?.into_iter().map(|key| match key {
                bulkhead_field_path::Segment::Field(key) => Some(key.to_owned()),
                _ => None,
            });
        Some(Self { variable: keys.next()??, keys: keys.collect::<Option<_>>()?, change })
    }

    /// The edits to one file, in the order of its text.
    fn edits(&self, body: Block, text: &str) -> Vec<Edit> {
        let mut edits = Vec::new();
        for statement in body {
            let Some(value) = self.value_in(statement) else { continue };
            let old = &text[value.span.start as usize..value.span.end as usize];
            match (&self.keys[..], &self.change) {
                ([], None) => edits.push((statement.span.to(value.span), String::new())),
                ([], Some(("=", new))) => edits.push((value.span, new.clone())),
                ([], Some((":", new))) => edits.push((value.span, format!("({old}) | {new}"))),
                ([], Some((_, new))) => edits.push((value.span, format!("({old}) + {new}"))),
                (keys, _) => self.edit_config(value, keys, &mut edits),
            }
        }
        edits
    }

    /// What a statement gives to the variable.
    fn value_in<'a>(&self, statement: &Stmt<'a>) -> Option<&'a Expr<'a>> {
        let (name, value) = match statement.kind {
            StmtKind::Assign { targets: [to], value, .. } if to.path.is_empty() => (to.name, value),
            StmtKind::Unify { name, value } => (name, value),
            _ => return None,
        };
        (name.text == self.variable).then_some(value)
    }

    fn edit_config(&self, config: &Expr, keys: &[String], edits: &mut Vec<Edit>) {
        let Some(entries) = entries_of(config) else { return };
        let before = edits.len();
        for entry in entries {
            let Entry::Pair(pair) = entry else { continue };
            let written = keys_of(pair.key);
            if written.is_empty() || !keys.starts_with(&written) {
                continue;
            }
            let whole = pair.key.span.to(pair.value.span);
            match (&keys[written.len()..], &self.change) {
                // An empty entry, so that the commas around it stay valid.
                ([], None) => edits.push((whole, "**{}".to_owned())),
                ([], Some(("=", new))) => edits.push((whole, entry_text(keys, "=", new))),
                ([], Some(_)) => {}
                (deeper, _) => self.edit_config(pair.value, deeper, edits),
            }
        }
        if let (true, Some((op, new))) = (edits.len() == before, &self.change) {
            let brace = Span { start: config.span.end - 1, end: config.span.end };
            edits.push((brace, format!("\n{}}}", entry_text(keys, op, new))));
        }
    }

    /// What to add if no statement could be edited.
    fn new_statement(&self) -> Option<String> {
        let (op, new) = self.change.as_ref()?;
        let variable = &self.variable;
        Some(match &self.keys[..] {
            [] => format!("\n{variable} = {new}\n"),
            keys => format!("\n{variable} = {{{}}}\n", entry_text(keys, op, new)),
        })
    }
}

/// As KCL has it, a value that is a calculation, such as `my-app`, or no expression is a string.
fn expression(value: &str) -> Option<String> {
    let arena = Arena::new();
    let is_expression = match bulkhead_kcl_lang::syntax::parse(&arena, value, 0, Default::default())
    {
        Ok([]) => return None,
        Ok([Stmt { kind: StmtKind::Expr(expression), .. }]) => {
            !matches!(expression.kind, ExprKind::Unary(..) | ExprKind::Binary(..))
        }
        _ => false,
    };
    Some(if is_expression { value.to_owned() } else { quote(value) })
}

fn entries_of<'a>(config: &Expr<'a>) -> Option<&'a [Entry<'a>]> {
    match config.kind {
        ExprKind::Config(entries) => Some(entries),
        ExprKind::Instance(instance) => Some(instance.config),
        _ => None,
    }
}

/// The keys that an entry's left side spells out; none if it is computed.
fn keys_of(key: &Expr) -> Vec<String> {
    match key.kind {
        ExprKind::Literal(Literal::Str(text)) => vec![text.to_owned()],
        _ => key.dotted().into_iter().flatten().map(|name| name.text.to_owned()).collect(),
    }
}

/// `"a": {"b" = value}`
fn entry_text(keys: &[String], op: &str, value: &str) -> String {
    let path: Vec<_> = keys.iter().map(|key| quote(key)).collect();
    format!("{} {op} {value}{}", path.join(": {"), "}".repeat(keys.len() - 1))
}

fn quote(text: &str) -> String {
    serde_json::Value::from(text).to_string().replace("${", "\\${")
}
