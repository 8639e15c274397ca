use bulkhead_fetch::registry::Digest;
use bulkhead_fetch::sources::Caller;

use crate::sources::mock::{Asked, Mock, Reply, ok};
use crate::sources::{fetch, fetcher};

fn layer() -> Vec<u8> {
    let mut archive = tar::Builder::new(Vec::new());
    let mut header = tar::Header::new_gnu();
    header.set_size(5);
    archive.append_data(&mut header, "main.k", &b"a = 1"[..]).unwrap();
    archive.into_inner().unwrap()
}

/// What a registry with one module answers.
fn module(asked: &Asked) -> Reply {
    let digest = Digest::of(&layer());
    let size = layer().len();
    let kind = "application/vnd.oci.image.layer.v1.tar";
    let blob = format!(r#"{{"mediaType":"{kind}","digest":"{digest}","size":{size}}}"#);
    let manifest = format!(r#"{{"schemaVersion":2,"config":{blob},"layers":[{blob}]}}"#);
    ok(if asked.path.contains("/blobs/") { layer() } else { manifest.into() })
}

#[tokio::test]
async fn a_module_with_no_tag_is_the_highest_version_on_any_page() {
    let registry = Mock::new(|asked| match asked.path.as_str() {
        "/v2/m/tags/list?n=1000" => {
            let link = "link: </v2/m/tags/list?last=1.9>; rel=\"next\"\r\n";
            Reply(200, link.into(), r#"{"tags":["1.9"]}"#.into())
        }
        "/v2/m/tags/list?last=1.9" => ok(r#"{"tags":["1.10","latest"]}"#),
        _ => module(asked),
    });
    let registry = registry.await;
    let source = format!("oci://{}/m", registry.host);
    assert_eq!(fetch(&fetcher(&[&registry], |_| ()), &source, &Caller::default()).await, "a = 1");
    assert!(registry.asked().iter().any(|asked| asked.path == "/v2/m/manifests/1.10"));
}
