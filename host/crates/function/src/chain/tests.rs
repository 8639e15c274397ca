//! A chain against the same steps run apart, under a model of Crossplane's requirements loop.

use bulkhead_proto::v1::resource_selector::Match;
use serde_json::json;

use super::*;
use crate::requirements_loop::{fetch, object, settle, value};

/// A step that asks for `rounds` objects one after another, always under the name "it". It appends
/// to a list in the context, so a context replayed or leaked shows.
#[derive(Clone, Copy)]
struct Asker {
    id: usize,
    rounds: usize,
}

impl Asker {
    fn answer(self, request: RunFunctionRequest) -> RunFunctionResponse {
        let found =
            request.required_resources.get("it").map(|found| value(&found.items[0].resource));
        let name = found.as_ref().map(|found| found["metadata"]["name"].as_str().unwrap());
        let round = name.map_or(0, |name| name.split_once('-').unwrap().1.parse().unwrap());

        let mut context = value(&request.context);
        context["trail"] = json!([context["trail"], self.id]);
        let seen =
            json!({"found": found, "names": request.required_resources.keys().collect::<Vec<_>>()});
        let mut desired = request.desired.unwrap_or_default();
        desired.resources.insert(
            self.id.to_string(),
            v1::Resource { resource: object(&seen), ..Default::default() },
        );

        let wanted = Match::MatchName(format!("{}-{}", self.id, self.rounds.min(round + 1)));
        let selector = v1::ResourceSelector { r#match: Some(wanted), ..Default::default() };
        let requirements =
            v1::Requirements { resources: [("it".into(), selector)].into(), ..Default::default() };
        RunFunctionResponse {
            desired: Some(desired),
            context: object(&context),
            requirements: (self.rounds > 0).then_some(requirements),
            results: vec![v1::Result { message: self.id.to_string(), ..Default::default() }],
            ..Default::default()
        }
    }
}

fn askers(rounds: &[usize]) -> Vec<Asker> {
    rounds.iter().enumerate().map(|(id, &rounds)| Asker { id, rounds }).collect()
}

async fn chained(steps: &[Asker], request: RunFunctionRequest) -> (RunFunctionResponse, usize) {
    let step = |index: usize, request| async move {
        Answer { response: steps[index].answer(request), ..Default::default() }
    };
    settle(request, async |request| run(steps.len(), u64::MAX, &request, step).await.response).await
}

async fn apart(steps: &[Asker], mut request: RunFunctionRequest) -> RunFunctionRequest {
    for step in steps {
        let (response, _) = settle(request.clone(), async |request| step.answer(request)).await;
        (request.desired, request.context) = (response.desired, response.context);
    }
    request
}

fn opening() -> RunFunctionRequest {
    RunFunctionRequest {
        context: object(&json!({"trail": "start"})),
        required_resources: [("declared".into(), v1::Resources::default())].into(),
        ..Default::default()
    }
}

#[tokio::test]
async fn every_mix_of_steps_gives_what_separate_steps_give() {
    for mix in 0..3usize.pow(4) {
        let rounds = [mix % 3, mix / 3 % 3, mix / 9 % 3, mix / 27];
        let steps = askers(&rounds);
        let needed = 1 + rounds.iter().sum::<usize>();
        let (response, calls) = chained(&steps, opening()).await;
        if needed > MAX_CALLS_PER_STEP {
            assert!(response.fatal().unwrap().message.contains("at most 6 times"), "{rounds:?}");
            assert_eq!(response.desired, None);
            continue;
        }
        let expected = apart(&steps, opening()).await;
        assert_eq!(calls, needed, "{rounds:?}");
        assert_eq!(response.desired, expected.desired, "{rounds:?}");
        assert_eq!(value(&response.context), value(&expected.context), "{rounds:?}");
        assert_eq!(response.results.len(), steps.len());
    }
}

#[tokio::test]
async fn answers_from_the_last_reconcile_settle_it_in_one_call() {
    let steps = askers(&[1, 0, 1]);
    let (first, _) = chained(&steps, opening()).await;
    let mut seeded = opening();
    seeded.required_resources.extend(fetch(&first.requirements));

    let (second, calls) = chained(&steps, seeded).await;
    assert_eq!((second.desired, calls), (first.desired, 1));
    assert_eq!(value(&second.context), json!({"trail": [[["start", 0], 1], 2]}));
}

#[tokio::test]
async fn an_answer_to_an_older_selector_never_ends_the_chain_early() {
    let (older, _) = chained(&askers(&[1, 1]), opening()).await;
    let mut seeded = opening();
    seeded.required_resources.extend(fetch(&older.requirements));

    let steps = askers(&[2, 1, 0]);
    let (response, _) = chained(&steps, seeded).await;
    assert_eq!(response.desired, apart(&steps, opening()).await.desired);
    assert_eq!(value(&response.context).as_object().unwrap().len(), 1);
}

#[tokio::test]
async fn a_step_neither_fails_on_nor_keeps_anything_of_an_answer_to_an_older_selector() {
    // The first step asks for its stage's config, if it has a stage. The second shows that it ran.
    let reconcile = async |stage: &str, is_strict: bool, last: &RunFunctionResponse| {
        let step = |index: usize, request: RunFunctionRequest| async move {
            let mut context = value(&request.context);
            let mut response = RunFunctionResponse::default();
            if let Some(found) = request.required_resources.get("it") {
                let name = value(&found.items[0].resource)["metadata"]["name"].clone();
                context[name.as_str().unwrap()] = true.into();
                response.results.extend((is_strict && name != stage).then(|| fatal("no".into())));
            }
            if index == 1 {
                context["second"] = true.into();
            } else if !stage.is_empty() && response.results.is_empty() {
                let r#match = Some(Match::MatchName(stage.into()));
                let selector = v1::ResourceSelector { r#match, ..Default::default() };
                response
                    .requirements
                    .get_or_insert_default()
                    .resources
                    .insert("it".into(), selector);
            }
            response.context = object(&context);
            Answer { response, ..Default::default() }
        };
        let seeded = RunFunctionRequest {
            required_resources: fetch(&last.requirements),
            ..Default::default()
        };
        settle(seeded, async |request| run(2, u64::MAX, &request, step).await.response).await.0
    };
    for is_strict in [false, true] {
        let dev = reconcile("dev", is_strict, &Default::default()).await;
        let prod = reconcile("prod", is_strict, &dev).await;
        assert_eq!(value(&prod.context), json!({"prod": true, "second": true}));
        let unstaged = reconcile("", is_strict, &dev).await;
        assert_eq!(value(&unstaged.context), json!({"second": true}));
    }
}

#[tokio::test]
async fn a_fatal_step_stops_the_chain_and_drops_its_changes() {
    let step = |index: usize, request| async move {
        let mut response = Asker { id: index, rounds: 0 }.answer(request);
        response.results.extend((index == 1).then(|| fatal("no".into())));
        Answer { response, ..Default::default() }
    };
    let response = run(3, u64::MAX, &opening(), step).await.response;
    let messages: Vec<_> = response.results.iter().map(|result| &result.message[..]).collect();
    assert_eq!(messages, ["0", "1", "no"]);
    assert_eq!((response.desired, response.context), (None, opening().context));
}

#[tokio::test]
async fn the_shortest_ttl_above_zero_wins_and_outputs_merge() {
    let step = |index: usize, _| async move {
        let ttl = Some(bulkhead_proto::Duration { seconds: [60, 0, 5, 30][index], nanos: 0 });
        let response = RunFunctionResponse {
            meta: Some(v1::ResponseMeta { tag: "tag".into(), ttl }),
            output: object(&json!({"last": index, format!("step{}", index % 2): true})),
            ..Default::default()
        };
        Answer { response, ..Default::default() }
    };
    let response = run(4, u64::MAX, &opening(), step).await.response;
    assert_eq!(response.meta.unwrap().ttl.unwrap().seconds, 5);
    assert_eq!(value(&response.output), json!({"last": 3, "step0": true, "step1": true}));
}

#[tokio::test]
async fn it_stops_at_the_step_that_passes_the_output_limit() {
    let step = |_, _| async {
        let results = vec![v1::Result { message: "x".repeat(400), ..Default::default() }];
        Answer {
            response: RunFunctionResponse { results, ..Default::default() },
            ..Default::default()
        }
    };
    assert_eq!(run(32, 1000, &opening(), step).await.response.results.len(), 3);
}

#[tokio::test]
async fn forged_progress_is_refused() {
    let asked = serde_json::to_value(StepRequirements::default()).unwrap();
    for (calls, steps, is_refused) in [(1, 32, false), (1, 33, true), (6, 1, true)] {
        let asked: BTreeMap<_, _> = (0..steps).map(|step| (step.to_string(), &asked)).collect();
        let saved = json!({"summary": {"calls": calls, "asked": asked, "waiting": 0}});
        let context = object(&json!({"bulkhead.fn.crossplane.io/chain": saved}));
        assert_eq!(Progress::resume(context).is_err(), is_refused);
    }
}
