//! What is known of each schema, mixin, protocol and rule.

use std::ops::{Index, IndexMut};

use crate::syntax::ast::{self, Name, SchemaKind};

use crate::check::types::{Parameter, Ty};

/// The most schemas that one look-up visits; beyond it, the answer is the one that accepts. This
/// keeps long chains linear, and ends cycles of mixins, which are no static error.
const MAX_RELATIVES: usize = 100;

/// A place in [`Schemas`].
pub type SchemaId = usize;

#[derive(Clone, Copy)]
pub struct Attribute<'a> {
    pub name: Name<'a>,
    pub ty: Ty<'a>,
    pub is_optional: bool,
    pub has_default: bool,
}

pub struct Schema<'a> {
    pub node: &'a ast::Schema<'a>,
    pub package: &'a str,
    /// Its file's place in the package.
    pub file: usize,
    pub parameters: &'a [Parameter<'a>],
    /// Only a rule has more than one.
    pub parents: &'a [SchemaId],
    /// Its mixins, its parents and its protocol, in the order in which they are searched.
    pub relatives: &'a [SchemaId],
    /// Its own, each as it is first declared, sorted by name.
    pub attributes: &'a [Attribute<'a>],
    /// The attributes that only a config can set, and must.
    pub required: &'a [&'a str],
    /// The key and the value of its index signature, which its children do not inherit.
    pub index: Option<(Ty<'a>, Ty<'a>)>,
}

impl<'a> Schema<'a> {
    pub fn is_mixin(&self) -> bool {
        self.is(SchemaKind::Mixin, "Mixin")
    }

    pub fn is_protocol(&self) -> bool {
        self.is(SchemaKind::Protocol, "Protocol")
    }

    fn is(&self, kind: SchemaKind, suffix: &str) -> bool {
        self.node.kind == kind
            || self.node.kind == SchemaKind::Schema && self.node.name.text.ends_with(suffix)
    }

    pub fn own(&self, name: &str) -> Option<&'a Attribute<'a>> {
        let found = self.attributes.binary_search_by_key(&name, |attribute| attribute.name.text);
        found.ok().map(|at| &self.attributes[at])
    }
}

#[derive(Default)]
pub struct Schemas<'a>(Vec<Schema<'a>>);

impl<'a> Index<SchemaId> for Schemas<'a> {
    type Output = Schema<'a>;

    fn index(&self, id: SchemaId) -> &Schema<'a> {
        &self.0[id]
    }
}

impl IndexMut<SchemaId> for Schemas<'_> {
    fn index_mut(&mut self, id: SchemaId) -> &mut Self::Output {
        &mut self.0[id]
    }
}

impl<'a> Schemas<'a> {
    pub fn next_id(&self) -> SchemaId {
        self.0.len()
    }

    pub fn add(&mut self, node: &'a ast::Schema<'a>, package: &'a str, file: usize) -> SchemaId {
        self.0.push(Schema {
            node,
            package,
            file,
            parameters: &[],
            parents: &[],
            relatives: &[],
            attributes: &[],
            required: &[],
            index: None,
        });
        self.0.len() - 1
    }

    /// Whether it may have attributes that it does not declare: those of the schema that uses a
    /// mixin, or those that the index signature of a rule's protocol lets in.
    pub fn is_open(&self, id: SchemaId) -> bool {
        let host = self[id].node.host.and(self[id].relatives.last());
        self[id].is_mixin() || host.is_some_and(|&host| self[host].index.is_some())
    }

    /// A schema's first parent, and so on upwards.
    pub fn ancestors(&self, id: SchemaId) -> impl Iterator<Item = SchemaId> {
        let parent = |&id: &SchemaId| self[id].parents.first().copied().filter(|&up| up != id);
        std::iter::successors(parent(&id), parent).take(MAX_RELATIVES)
    }

    pub fn descends(&self, id: SchemaId, from: SchemaId) -> bool {
        let ends = |(at, ancestor)| ancestor == from || at + 1 == MAX_RELATIVES;
        id == from || self.ancestors(id).enumerate().any(ends)
    }

    /// The type of a declared attribute, be it a relative's.
    pub fn attribute(&self, id: SchemaId, name: &str) -> Option<Ty<'a>> {
        let mut budget = MAX_RELATIVES;
        let found = self.search(id, &mut budget, &mut |schema| schema.own(name));
        found.map(|attribute| attribute.ty).or((budget == 0).then_some(Ty::Unknown))
    }

    #[cold]
    pub fn attribute_names(&self, id: SchemaId) -> Vec<&'a str> {
        let mut names = Vec::new();
        self.search(id, &mut { MAX_RELATIVES }, &mut |schema| {
            names.extend(schema.attributes.iter().map(|attribute| attribute.name.text));
            None::<()>
        });
        names
    }

    fn search<T>(
        &self,
        id: SchemaId,
        budget: &mut usize,
        look: &mut impl FnMut(&Schema<'a>) -> Option<T>,
    ) -> Option<T> {
        *budget = budget.checked_sub(1)?;
        let mut relatives = self[id].relatives.iter().take(*budget);
        look(&self[id]).or_else(|| relatives.find_map(|&other| self.search(other, budget, look)))
    }
}
