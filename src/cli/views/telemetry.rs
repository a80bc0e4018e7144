//! OpenTelemetry: a span for the run, each step and each model call, and the run's totals. Prompts are not sent.

use std::collections::HashMap;
use std::env;
use std::time::{Duration, SystemTime};

use moonhand::journal::{Event, Exchange, Step};
use moonhand::{Error, Result};
use opentelemetry::metrics::MeterProvider;
use opentelemetry::propagation::TextMapPropagator;
use opentelemetry::trace::{Span, SpanKind, Status, TraceContextExt, Tracer, TracerProvider};
use opentelemetry::{Context, KeyValue};
use opentelemetry_otlp::{MetricExporter, SpanExporter, WithHttpConfig};
use opentelemetry_sdk::Resource;
use opentelemetry_sdk::metrics::SdkMeterProvider;
use opentelemetry_sdk::propagation::TraceContextPropagator;
use opentelemetry_sdk::trace::{SdkTracer, SdkTracerProvider};

use super::{Verdict, create_http_client, describe, metrics};
use crate::cli::PASSED;
use crate::cli::output::warn;

pub struct Telemetry {
    traces: Option<SdkTracerProvider>,
    meters: Option<SdkMeterProvider>,
    /// The tracer, and the run's own span.
    run: Option<(SdkTracer, Context)>,
    open: HashMap<u64, Context>,
}

fn variable(name: &str) -> Option<String> {
    env::var(name).ok().filter(|value| !value.is_empty())
}

fn system_time(time: jiff::Timestamp) -> SystemTime {
    SystemTime::UNIX_EPOCH + Duration::from_micros(time.as_microsecond().unsigned_abs())
}

/// Whether `TRACES` or `METRICS` have somewhere to go.
fn is_wanted(signal: &str) -> bool {
    let setting = |name: &str| {
        variable(&format!("OTEL_EXPORTER_OTLP_{signal}_{name}"))
            .or_else(|| variable(&format!("OTEL_EXPORTER_OTLP_{name}")))
    };
    let exporter = variable(&format!("OTEL_{signal}_EXPORTER"));
    let is_on = exporter.map_or(setting("ENDPOINT").is_some(), |names| names.contains("otlp"))
        && variable("OTEL_SDK_DISABLED").is_none_or(|it| !it.eq_ignore_ascii_case("true"));
    let other = setting("PROTOCOL").filter(|protocol| is_on && protocol != "http/protobuf");
    other
        .iter()
        .for_each(|it| warn(&format!("{} are sent as http/protobuf only, and not as {it}", signal.to_lowercase())));
    is_on && other.is_none()
}

impl Telemetry {
    pub fn start(verdict: &Verdict) -> Result<Option<Self>> {
        let [wants_traces, wants_metrics] = ["TRACES", "METRICS"].map(is_wanted);
        if !wants_traces && !wants_metrics {
            return Ok(None);
        }
        let is_named = variable("OTEL_SERVICE_NAME").is_some()
            || variable("OTEL_RESOURCE_ATTRIBUTES").is_some_and(|it| it.contains("service.name="));
        let resource =
            if is_named { Resource::builder() } else { Resource::builder().with_service_name("moonhand") }.build();
        let wrong = |cause| Error::usage(format!("the OTEL_ variables are wrong: {cause}"));
        let create_client = |signal: &str| {
            let endpoint = variable(&format!("OTEL_EXPORTER_OTLP_{signal}_ENDPOINT"));
            create_http_client(&endpoint.or_else(|| variable("OTEL_EXPORTER_OTLP_ENDPOINT")).unwrap_or_default())
        };
        let trace_client = create_client("TRACES")?;
        let metric_client = create_client("METRICS")?;
        let spans = wants_traces.then(|| SpanExporter::builder().with_http().with_http_client(trace_client).build());
        let traces = spans
            .transpose()
            .map_err(wrong)?
            .map(|it| SdkTracerProvider::builder().with_resource(resource.clone()).with_batch_exporter(it).build());
        let sums = wants_metrics.then(|| MetricExporter::builder().with_http().with_http_client(metric_client).build());
        let meters = sums
            .transpose()
            .map_err(wrong)?
            .map(|it| SdkMeterProvider::builder().with_resource(resource).with_periodic_exporter(it).build());
        let run = traces.as_ref().map(|traces| {
            let carried: HashMap<_, _> =
                variable("TRACEPARENT").map(|it| ("traceparent".to_owned(), it)).into_iter().collect();
            let (tracer, parent) = (traces.tracer("moonhand"), TraceContextPropagator::new().extract(&carried));
            let span = tracer
                .span_builder(format!("moonhand {}", verdict.command))
                .with_start_time(system_time(verdict.started));
            let run = parent.with_span(span.start_with_context(&tracer, &parent));
            (tracer, run)
        });
        Ok(Some(Self { traces, meters, run, open: HashMap::new() }))
    }

    pub fn hear(&mut self, event: &Event) {
        let Some((tracer, run)) = &self.run else { return };
        let under = |id: Option<u64>| id.and_then(|id| self.open.get(&id)).unwrap_or(run);
        match event {
            Event::Start(step) => {
                let span = tracer
                    .span_builder(step.method)
                    .with_start_time(system_time(step.timestamp))
                    .start_with_context(tracer, under(step.parent));
                self.open.insert(step.id, run.with_span(span));
            }
            Event::Step(step) => self.open.remove(&step.id).iter().for_each(|context| end_step(context, step)),
            Event::Exchange(exchange) => {
                let Exchange { step, model, usage, .. } = &**exchange;
                let span = tracer.span_builder(format!("chat {model}")).with_kind(SpanKind::Client).with_attributes([
                    KeyValue::new("gen_ai.operation.name", "chat"),
                    KeyValue::new("gen_ai.request.model", model.clone()),
                    KeyValue::new("gen_ai.usage.input_tokens", usage.input_tokens as i64),
                    KeyValue::new("gen_ai.usage.output_tokens", usage.output_tokens as i64),
                ]);
                let start = SystemTime::now() - Duration::from_millis(usage.inference_time_ms);
                span.with_start_time(start).start_with_context(tracer, under(*step)).end();
            }
            _ => {}
        }
    }

    pub fn finish(self, verdict: &Verdict) {
        let own = [
            KeyValue::new("moonhand.script", verdict.title.clone()),
            KeyValue::new("moonhand.status", verdict.status()),
        ];
        if let Some((_, run)) = &self.run {
            run.span().set_attributes(
                own.iter().cloned().chain(verdict.run.clone().map(|id| KeyValue::new("moonhand.run", id))),
            );
            if verdict.exit_code != PASSED {
                run.span().set_status(Status::error(verdict.summary.clone()));
            }
            run.span().end();
        }
        if let Some(meter) = self.meters.as_ref().map(|meters| meters.meter("moonhand")) {
            meter
                .f64_histogram("moonhand.run.duration")
                .with_unit("s")
                .build()
                .record(verdict.duration_ms as f64 / 1000.0, &own);
            for (name, help, values) in metrics::figures(verdict) {
                let counter = meter.f64_counter(format!("moonhand.{name}")).with_description(help).build();
                for (labels, value) in values {
                    let labels = labels.into_iter().map(|(name, value)| KeyValue::new(name, value));
                    counter.add(value, &labels.chain([own[0].clone()]).collect::<Vec<_>>());
                }
            }
        }
        let flushed = self.traces.as_ref().map(|it| it.force_flush().and(it.shutdown()));
        // The cause may quote the address, which may hold a key.
        if [flushed, self.meters.map(|it| it.shutdown())].iter().flatten().any(Result::is_err) {
            warn("the OpenTelemetry collector did not take everything");
        }
    }
}

fn end_step(context: &Context, step: &Step) {
    let span = context.span();
    span.set_attribute(KeyValue::new("moonhand.step", describe(step)));
    span.set_attributes(step.case.iter().map(|case| KeyValue::new("moonhand.case", case.name.clone())));
    span.set_attributes(
        step.meta.iter().map(|meta| KeyValue::new("moonhand.source", format!("{:?}", meta.source).to_lowercase())),
    );
    if let Some(at) = &step.location {
        span.set_attributes([
            KeyValue::new("code.file.path", at.file.clone()),
            KeyValue::new("code.line.number", at.line as i64),
        ]);
    }
    step.error
        .iter()
        .for_each(|error| span.set_status(Status::error(error.lines().next().unwrap_or_default().to_owned())));
    span.end_with_timestamp(system_time(step.end_time));
}
