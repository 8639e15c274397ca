//! The `ResourceList` that a KRM function reads and changes, one item at a time.
//!
//! The host serves the `resource-list` import from a [`List`], and so does the SDK's stand-in for
//! it. `json` reads what a guest hands back as data, and `overlay` lays that over the old text.

mod json;
mod overlay;

use crate::yaml::{Node, Value};

/// The largest object that a guest may hand back: ten times what Kubernetes stores.
pub const MAX_ITEM_BYTES: usize = 16 << 20;

/// What a node counts for in [`List::weight`], besides its text.
const NODE_WEIGHT: usize = 16;

const PATH: [&str; 2] = ["internal.config.kubernetes.io/path", "config.kubernetes.io/path"];
const INDEX: [&str; 2] = ["internal.config.kubernetes.io/index", "config.kubernetes.io/index"];

/// An error is a cause, in words.
pub type Result<T> = std::result::Result<T, String>;

/// How an object is written.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Format {
    /// Data alone.
    Json,
    /// With comments and styles.
    Yaml,
}

/// What names an item. A part that it lacks is empty.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Head {
    /// Names it in the list's methods.
    pub id: u32,
    /// Its `apiVersion`.
    pub api_version: String,
    /// Its `kind`.
    pub kind: String,
    /// Its `metadata.name`.
    pub name: String,
    /// Its `metadata.namespace`.
    pub namespace: String,
    /// Its file, and its place in that.
    pub file: Option<(String, i32)>,
}

/// A `ResourceList`.
#[derive(Debug, Default)]
pub struct List {
    /// All but the items.
    root: Node,
    /// By id. One that was taken out leaves a gap.
    items: Vec<Option<Node>>,
    order: Vec<u32>,
}

impl List {
    /// Reads a `ResourceList` or a `List`, in YAML or JSON.
    pub fn parse(text: &str) -> Result<Self> {
        let mut root = Node::parse(text).map_err(|error| error.to_string())?;
        if !matches!(root.text_at(&["kind"]), "ResourceList" | "List") {
            return Err("expected an object of kind ResourceList".into());
        }
        let items = match root.get_mut("items").filter(|items| !items.is_null()) {
            Some(items) => std::mem::take(items.as_list_mut().ok_or("`items` is not a list")?),
            None => Vec::new(),
        };
        if let Some(at) = items.iter().position(|item| item.as_map().is_none()) {
            return Err(format!("items[{at}] is not an object"));
        }
        Ok(Self::new(root, items))
    }

    /// A list of a config and of items, each in YAML or JSON.
    pub fn of(config: Option<&str>, items: &[String]) -> Result<Self> {
        let mut root = Node::map_of([
            ("apiVersion", Node::string("config.kubernetes.io/v1")),
            ("kind", Node::string("ResourceList")),
        ]);
        if let Some(config) = config {
            root.set("functionConfig", read(Format::Yaml, config)?);
        }
        let items = items.iter().map(|item| read(Format::Yaml, item));
        Ok(Self::new(root, items.collect::<Result<_>>()?))
    }

    fn new(root: Node, items: Vec<Node>) -> Self {
        let order = (0..).take(items.len()).collect();
        Self { root, order, items: items.into_iter().map(Some).collect() }
    }

    fn config_node(&self) -> Option<&Node> {
        self.root.get("functionConfig").filter(|config| !config.is_null())
    }

    /// The `functionConfig`.
    pub fn config(&self, format: Format) -> Result<Option<String>> {
        self.config_node().map(|config| write(format, config)).transpose()
    }

    /// The `kind` of the `functionConfig`.
    pub fn config_kind(&self) -> Option<&str> {
        self.config_node().map(|config| config.text_at(&["kind"]))
    }

    /// The items, in order.
    pub fn heads(&self) -> impl Iterator<Item = Head> {
        self.order.iter().filter_map(|id| Some(head(*id, self.item(*id).ok()?)))
    }

    /// How many ids have been given out, which bounds the work of [`List::heads`] and
    /// [`List::retain`].
    pub fn id_count(&self) -> usize {
        self.items.len()
    }

    /// Grows with the memory that an item takes, and with the time to go over it.
    pub fn weight(&self, id: u32) -> Result<usize> {
        self.item(id).map(weight)
    }

    /// An item's text.
    pub fn get(&self, id: u32, format: Format) -> Result<String> {
        write(format, self.item(id)?)
    }

    /// Replaces an item with YAML, or lays JSON over it.
    pub fn set(&mut self, id: u32, format: Format, text: &str) -> Result<()> {
        let item = self.slot(id).and_then(Option::as_mut).ok_or_else(|| no_item(id))?;
        match (format, read(format, text)?) {
            (Format::Yaml, new) => *item = new,
            (Format::Json, new) => overlay::apply(item, new),
        }
        Ok(())
    }

    /// Adds an item at the end, and gives its id.
    pub fn add(&mut self, format: Format, text: &str) -> Result<u32> {
        let id = u32::try_from(self.items.len()).map_err(|_| "the list is full")?;
        self.items.push(Some(read(format, text)?));
        self.order.push(id);
        Ok(id)
    }

    /// Takes an item out.
    pub fn remove(&mut self, id: u32) -> Result<()> {
        self.slot(id).and_then(Option::take).map(drop).ok_or_else(|| no_item(id))
    }

    /// Keeps only these items, in this order.
    pub fn retain(&mut self, ids: &[u32]) -> Result<()> {
        let mut is_kept = vec![false; self.items.len()];
        for &id in ids {
            self.item(id)?;
            if std::mem::replace(&mut is_kept[id as usize], true) {
                return Err(format!("the id {id} comes twice"));
            }
        }
        let dropped = self.items.iter_mut().zip(is_kept).filter(|(_, is_kept)| !is_kept);
        dropped.for_each(|(item, _)| *item = None);
        self.order = ids.to_vec();
        Ok(())
    }

    /// The whole list, with these results after those that it came with.
    pub fn into_yaml(mut self, results: Vec<Node>) -> String {
        let items = self.order.iter().filter_map(|id| self.items[*id as usize].take());
        self.root.set("items", Node::list(items));
        if !results.is_empty() {
            let earlier = self.root.get("results").map_or(&[][..], Node::items).to_vec();
            self.root.set("results", Node::list(earlier.into_iter().chain(results)));
        }
        self.root.style = Default::default();
        self.root.to_string()
    }

    fn item(&self, id: u32) -> Result<&Node> {
        self.items.get(id as usize).and_then(Option::as_ref).ok_or_else(|| no_item(id))
    }

    fn slot(&mut self, id: u32) -> Option<&mut Option<Node>> {
        self.items.get_mut(id as usize)
    }
}

/// Reads any JSON value, with its keys in order.
pub fn read_json(text: &str) -> Result<Node> {
    check_size(text)?;
    json::read(text).map_err(|error| error.to_string())
}

fn check_size(text: &str) -> Result<()> {
    if text.len() > MAX_ITEM_BYTES {
        Err(format!("it is larger than {} MiB", MAX_ITEM_BYTES >> 20))
    } else {
        Ok(())
    }
}

fn no_item(id: u32) -> String {
    format!("no item has the id {id}; was it removed?")
}

fn read(format: Format, text: &str) -> Result<Node> {
    check_size(text)?;
    let node = match format {
        Format::Json => read_json(text)?,
        Format::Yaml => Node::parse(text).map_err(|error| error.to_string())?,
    };
    node.as_map().ok_or("it is not an object")?;
    Ok(node)
}

fn write(format: Format, node: &Node) -> Result<String> {
    match format {
        Format::Json => serde_json::to_string(node).map_err(|error| error.to_string()),
        Format::Yaml => Ok(node.to_string()),
    }
}

fn head(id: u32, item: &Node) -> Head {
    let text = |path: &[&str]| item.text_at(path).to_owned();
    let annotation = |keys: [&str; 2]| {
        let values = keys.map(|key| item.text_at(&["metadata", "annotations", key]));
        values.into_iter().find(|value| !value.is_empty())
    };
    let index = annotation(INDEX).and_then(|index| index.parse().ok()).unwrap_or(0);
    Head {
        id,
        api_version: text(&["apiVersion"]),
        kind: text(&["kind"]),
        name: text(&["metadata", "name"]),
        namespace: text(&["metadata", "namespace"]),
        file: annotation(PATH).map(|path| (path.to_owned(), index)),
    }
}

/// As [`List::weight`], of any tree.
pub fn weight(node: &Node) -> usize {
    let comments = node.comments();
    let own = NODE_WEIGHT + comments.head.len() + comments.line.len() + comments.foot.len();
    own + match &node.value {
        Value::Scalar(text) => text.len(),
        Value::List(items) => items.iter().map(weight).sum(),
        Value::Map(entries) => entries.iter().map(|(key, value)| weight(key) + weight(value)).sum(),
    }
}
