//! YAML or JSON that a string holds, such as a file in a ConfigMap.

use bulkhead_krm::yaml::{Node, SeqIndent, Type};
use bulkhead_sdk::Result;

/// The mapping or list that a string spells, if it does.
pub fn parse(node: &Node) -> Option<Node> {
    let text = node.as_str().filter(|_| node.type_of() == Type::String)?;
    Node::parse(text).ok().filter(|tree| tree.as_str().is_none())
}

/// Writes a changed tree back to its string, in the format that the string had.
pub fn write(node: &mut Node, tree: &Node) -> Result<()> {
    let before = node.as_str().unwrap_or_default();
    let mut text = if before.trim_start().starts_with(['{', '[']) {
        let is_indented = before.contains('\n') && before.contains("  ");
        let json = tree.to_json();
        if is_indented { serde_json::to_string_pretty(&json)? } else { json.to_string() }
    } else {
        tree.to_yaml(SeqIndent::of(before))
    };
    // A block scalar at the end owns the last line end, so that one must stay.
    if let Some(shorter) = text.strip_suffix('\n')
        && !before.ends_with('\n')
        && Node::parse(shorter).is_ok_and(|reread| reread == *tree)
    {
        text.pop();
    } else if before.ends_with('\n') && !text.ends_with('\n') {
        text.push('\n');
    }
    node.set_string(text);
    Ok(())
}
