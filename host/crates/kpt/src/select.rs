//! Which resources a function gets, or a command prints.

use bulkhead_krm::yaml::Node;

use crate::resource;

/// A selector's keys, each with the resource's field that it compares.
const FIELDS: [(&str, &[&str]); 4] = [
    ("apiVersion", &["apiVersion"]),
    ("kind", &["kind"]),
    ("name", &["metadata", "name"]),
    ("namespace", &["metadata", "namespace"]),
];
const MAPS: [&str; 2] = ["labels", "annotations"];

/// Fits the resources that have all that it gives.
#[derive(Clone)]
pub struct Selector {
    /// In the order of [`FIELDS`].
    pub fields: [String; 4],
    /// In the order of [`MAPS`].
    pub maps: [Vec<(String, String)>; 2],
}

/// Picks what fits any selector, or all if there is none, less what fits any exclusion.
#[derive(Clone, Default)]
pub struct Selection {
    pub selectors: Vec<Selector>,
    pub exclusions: Vec<Selector>,
    pub excludes_meta: bool,
}

impl Selector {
    pub fn from_node(node: &Node) -> Self {
        Self {
            fields: FIELDS.map(|(key, _)| node.text_at(&[key]).into()),
            maps: MAPS.map(|key| resource::texts(node.get(key))),
        }
    }

    pub fn to_node(&self) -> Node {
        let fields =
            FIELDS.iter().zip(&self.fields).map(|((key, _), text)| (*key, Node::string(text)));
        let maps = MAPS.into_iter().zip(self.maps.iter().map(|pairs| resource::text_map(pairs)));
        resource::without_empty(fields.chain(maps))
    }

    pub fn is_empty(&self) -> bool {
        self.fields.iter().all(String::is_empty) && self.maps.iter().all(Vec::is_empty)
    }

    pub fn fits(&self, resource: &Node) -> bool {
        let has = |map, (key, value): &(String, String)| {
            resource.at(&["metadata", map, key]).and_then(Node::as_str) == Some(value)
        };
        let mut fields = FIELDS.iter().zip(&self.fields);
        fields.all(|((_, path), text)| text.is_empty() || resource.text_at(path) == text)
            && MAPS
                .iter()
                .zip(&self.maps)
                .all(|(map, pairs)| pairs.iter().all(|pair| has(map, pair)))
    }
}

impl Selection {
    pub fn is_given(&self) -> bool {
        self.excludes_meta || !self.selectors.is_empty() || !self.exclusions.is_empty()
    }

    pub fn picks(&self, resource: &Node) -> bool {
        (self.selectors.is_empty() || self.selectors.iter().any(|selector| selector.fits(resource)))
            && !self
                .exclusions
                .iter()
                .any(|exclusion| !exclusion.is_empty() && exclusion.fits(resource))
            && !(self.excludes_meta && resource::is_meta(resource))
    }
}
