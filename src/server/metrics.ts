import { AggregatorRegistry, Counter, collectDefaultMetrics, Histogram, register } from 'prom-client';
import type { Pipeline } from '../pipeline/pipeline.js';
import type { Route } from './http-io.js';
import type { Siblings } from './workers.js';

const BUCKETS = [0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30];

/** Counts calls, and serves Prometheus metrics at /metrics. With `siblings`, those of all workers are added up. */
export function metricsRoute(pipeline: Pipeline, siblings: Siblings | undefined): Route {
  // prom-client's own gathering would wait in vain for a worker that is starting or has died.
  const reports = siblings?.shareReports(() => register.getMetricsAsJSON());
  const gather = async (): Promise<string> =>
    (reports ? AggregatorRegistry.aggregate(await reports()) : register).metrics();
  collectDefaultMetrics();
  const durations = new Histogram({
    name: 'sluice_call_duration_seconds',
    help: 'How long tool calls take, by how they end.',
    labelNames: ['tool', 'outcome'],
    buckets: BUCKETS,
  });
  const cuts = new Counter({
    name: 'sluice_results_cut_total',
    help: 'Results that reached a limit.',
    labelNames: ['tool'],
  });
  pipeline.observe({
    finished({ request, outcome, durationMs, result }) {
      // A caller can invent any number of unknown names, and each label value is kept for good.
      const tool = request?.tool.name ?? '';
      durations.observe({ tool, outcome }, durationMs / 1000);
      if (result?.truncated) cuts.inc({ tool });
    },
  });
  return (_request, response, path) =>
    path === '/metrics' &&
    gather().then((text) => response.setHeader('Content-Type', register.contentType).end(text));
}
