//! What commands write into a Kptfile. Unlike kpt, they keep its comments.

use anyhow::{Context, Result};
use bulkhead_krm::yaml::{Node, SeqIndent, Style};

use super::schema;
use crate::package::KPTFILE;
use crate::resource::{self, SEQ_INDENT, without_empty};
use crate::results::Report;

const RENDERED: &str = "Rendered";

/// The root package's Kptfile, in kpt's order. If it has no list yet, it is set to indent them as kpt does.
pub fn find(resources: &mut [Node]) -> Result<Option<&mut Node>> {
    let is_root = |node: &&mut Node| resource::path(node) == KPTFILE && resource::is_kptfile(node);
    let Some(kptfile) = resources.iter_mut().find(is_root) else { return Ok(None) };
    schema::tidy(kptfile);
    let mut has_list = false;
    kptfile.walk_mut(&mut |node| has_list |= node.style != Style::Flow && !node.items().is_empty());
    if !has_list {
        resource::annotate(kptfile, &[SEQ_INDENT], SeqIndent::Wide.name())?;
    }
    Ok(Some(kptfile))
}

/// The list under a key, which is made if it is missing or empty.
fn list<'a>(parent: &'a mut Node, key: &str) -> Option<&'a mut Vec<Node>> {
    if parent
        .get(key)
        .is_none_or(|node| node.is_null() || node.as_list().is_some_and(<[_]>::is_empty))
    {
        parent.set(key, Node::list([]));
    }
    parent.get_mut(key)?.as_list_mut()
}

/// Records how a render went.
pub fn set_status(kptfile: &mut Node, reports: &[Report], failure: Option<&str>) -> Result<()> {
    let status =
        kptfile.ensure_path(&["status"]).context("the Kptfile's `status` must be a mapping")?;
    status.style = Style::Plain;
    let conditions =
        list(status, "conditions").context("the Kptfile's `status.conditions` must be a list")?;
    conditions.retain(|condition| condition.text_at(&["type"]) != RENDERED);
    let (holds, reason) =
        if failure.is_some() { ("False", "RenderFailed") } else { ("True", "RenderSuccess") };
    let members = [
        ("type", RENDERED),
        ("status", holds),
        ("reason", reason),
        ("message", failure.unwrap_or_default()),
    ];
    conditions.push(without_empty(members.map(|(key, text)| (key, Node::string(text)))));

    let steps = |is_validator| {
        Node::list(
            reports
                .iter()
                .filter(|report| report.is_validator == is_validator)
                .map(Report::to_step),
        )
    };
    let summary = reports.iter().filter_map(Report::failure).collect::<Vec<_>>().join("\n");
    let members = [
        ("mutationSteps", steps(false)),
        ("validationSteps", steps(true)),
        ("errorSummary", Node::string(summary)),
    ];
    if reports.is_empty() {
        status.remove("renderStatus");
    } else {
        status.set("renderStatus", without_empty(members));
    }
    Ok(())
}

/// Puts a function in place of those that `is_same` finds, or else last. Gives `true` if it found one.
pub fn save_function(
    kptfile: &mut Node,
    role: &str,
    function: Node,
    is_same: impl Fn(&Node) -> bool,
) -> Result<bool> {
    resource::annotate(kptfile, &[SEQ_INDENT], SeqIndent::Wide.name())?;
    let steps =
        kptfile.ensure_path(&["pipeline"]).and_then(|pipeline| list(pipeline, &format!("{role}s")));
    let steps =
        steps.with_context(|| format!("the Kptfile's `pipeline.{role}s` must be a list"))?;
    let is_there = steps.iter().any(&is_same);
    steps.iter_mut().filter(|step| is_same(step)).for_each(|step| step.replace(function.clone()));
    if !is_there {
        steps.push(function);
    }
    Ok(is_there)
}
