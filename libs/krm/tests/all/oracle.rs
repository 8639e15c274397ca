//! What must hold for any text. `make fuzz` uses it too.

use bulkhead_krm::list::{Format, List};
use bulkhead_krm::yaml::{Node, parse};

/// What is read is written so that it holds the same data. Says whether the bytes were YAML.
pub fn check(bytes: &[u8]) -> bool {
    let Ok(text) = str::from_utf8(bytes) else { return false };
    let Ok(documents) = parse(text) else { return false };
    for document in documents {
        let written = document.root.to_yaml(document.indent);
        let read = Node::parse(&written).map(|node| node.to_json());
        assert_eq!(read, Ok(document.root.to_json()), "{written}");
    }
    if let Ok(list) = List::parse(text) {
        let count = list.id_count();
        for id in 0..count as u32 {
            list.get(id, Format::Json).unwrap();
        }
        assert_eq!(List::parse(&list.into_yaml(Vec::new())).unwrap().id_count(), count);
    }
    true
}
