//! Costs and budgets.

use futures_util::future::{BoxFuture, join_all};
use moonhand::base::{ErrorKind, Result, Usage};
use moonhand::model::{Model, ModelSettings, Models, Reply, Request};
use serde_json::json;

use crate::stand_in::{KEYS, StandIn, canned};
use crate::{ask, assert_fails, catalog_file, named, question, user};

/// An embedder's own model.
struct Custom(&'static str, Usage);

impl Model for Custom {
    fn name(&self) -> &str {
        self.0
    }

    fn generate<'a>(&'a self, _: &'a Request) -> BoxFuture<'a, Result<Reply>> {
        Box::pin(async {
            tokio::task::yield_now().await;
            Ok(Reply { text: "{}".to_owned(), usage: self.1 })
        })
    }
}

fn reading(input_tokens: u64) -> Usage {
    Usage { input_tokens, ..Usage::default() }
}

fn limited(budget_usd: Option<f64>, budget_tokens: Option<u64>) -> Models {
    Models::with_env(ModelSettings { budget_usd, budget_tokens, ..named("none") }, [("", ""); 0]).unwrap()
}

/// At least 1,000 tokens by any count.
fn long_question() -> Request {
    Request { messages: vec![user(&"word ".repeat(1300))], ..question() }
}

#[tokio::test]
async fn a_spent_budget_stops_further_requests() {
    for (usd, tokens, phrase) in [(Some(0.001), None, "$0.001 is spent"), (None, Some(1050), "1050 tokens is spent")] {
        for first_reply in ["answer", "cut_off"] {
            let (server, models) = StandIn::of("anthropic", &[first_reply]).await;
            models.tighten_budget(usd, tokens);
            _ = ask(&models, &question()).await;
            assert_fails(ask(&models, &question()).await, ErrorKind::Budget, &[phrase, "raise --budget-"]);
            assert_eq!(server.requests().len(), 1);
        }
    }
}

#[tokio::test]
async fn a_prompt_that_would_pass_the_budget_is_not_sent() {
    for (usd, tokens) in [(Some(0.001), None), (None, Some(500))] {
        let (server, models) = StandIn::of("anthropic", &[]).await;
        models.tighten_budget(usd, tokens);
        assert_fails(ask(&models, &long_question()).await, ErrorKind::Budget, &["would pass"]);
        assert!(server.requests().is_empty());
    }
}

#[tokio::test]
async fn calls_made_side_by_side_share_the_budget() {
    let (models, model, request) = (limited(None, Some(2500)), Custom("mine", reading(1300)), long_question());
    let outcomes = join_all((0..10).map(|_| models.generate(&model, &request))).await;
    assert_eq!(outcomes.iter().filter(|outcome| outcome.is_ok()).count(), 2);
}

#[tokio::test]
async fn a_budget_can_be_tightened_but_not_loosened() {
    let (models, model) = (limited(None, Some(100)), Custom("mine", reading(100)));
    models.generate(&model, &question()).await.unwrap();
    models.tighten_budget(None, None);
    models.tighten_budget(None, Some(1_000_000));
    assert_fails(models.generate(&model, &question()).await, ErrorKind::Budget, &["100 tokens is spent"]);
}

#[tokio::test]
async fn a_budget_in_dollars_needs_a_price() {
    let server = StandIn::giving([]).await;
    for settings in [named("openai/gpt-5.5-pro"), server.compatible("small")] {
        let models = server.models(ModelSettings { budget_usd: Some(5.0), ..settings }, &KEYS);
        assert_fails(ask(&models, &question()).await, ErrorKind::Budget, &["is unknown", "--model-catalog"]);
    }
    assert!(server.requests().is_empty());

    // A custom model may report its own cost, so it takes one call to find out.
    let (models, model) = (limited(Some(5.0), None), Custom("mine", reading(1)));
    for _ in 0..2 {
        assert_fails(models.generate(&model, &question()).await, ErrorKind::Budget, &["the price of mine is unknown"]);
    }
    assert_eq!(models.spent().tokens(), 1);
}

#[tokio::test]
async fn a_cost_that_the_model_reports_needs_no_price() {
    let server = StandIn::giving([canned("openrouter", "answer")]).await;
    let models = server.models(ModelSettings { budget_usd: Some(0.5), ..named("openrouter/vendor/x") }, &KEYS);
    ask(&models, &question()).await.unwrap();
    models.generate(&Custom("mine", Usage { cost: Some(0.25), ..reading(1) }), &question()).await.unwrap();
    assert_fails(ask(&models, &question()).await, ErrorKind::Budget, &["$0.5 is spent"]);
}

#[tokio::test]
async fn a_custom_model_is_priced_by_its_name() {
    let catalog = catalog_file(json!({ "models": { "mine": {
        "price": { "input": 2, "output": 8 },
        "long_prompt": 500_000,
        "long_prompt_price": { "input": 4, "output": 16 },
    }}}));
    let settings = ModelSettings { catalog: Some(catalog.path().into()), ..named("none") };
    let models = Models::with_env(settings, [("", ""); 0]).unwrap();
    // Spawned, because hosts need these futures to be `Send`.
    let calls = tokio::spawn(async move {
        assert!(models.get(None).await.unwrap().is_none());
        for (tokens, cost) in [(500_000, 1.0), (1_000_000, 4.0)] {
            let reply = models.generate(&Custom("mine", reading(tokens)), &question()).await.unwrap();
            assert_eq!(reply.usage.cost, Some(cost));
        }
    });
    calls.await.unwrap();
}

#[tokio::test]
async fn a_model_that_counts_no_tokens_is_charged_an_estimate() {
    let (models, model) = (limited(None, Some(2000)), Custom("mine", Usage::default()));
    assert_eq!(models.generate(&model, &long_question()).await.unwrap().usage.tokens(), 0);
    assert_fails(models.generate(&model, &long_question()).await, ErrorKind::Budget, &["is spent"]);
}
