import { OTLPMetricExporter } from '@opentelemetry/exporter-metrics-otlp-proto';
import { OTLPTraceExporter } from '@opentelemetry/exporter-trace-otlp-proto';
import type { Exporters } from './providers.js';

/** `endpoint` is a URL, or as in Toolbox `host:port`, which means HTTPS unless the environment says otherwise. */
export function otlpExporters(endpoint: string): Exporters {
  const { OTEL_EXPORTER_OTLP_INSECURE: insecure, OTEL_EXPORTER_OTLP_ENDPOINT: standard } = process.env;
  const plain = insecure?.toLowerCase() === 'true' || standard?.startsWith('http://');
  const base = endpoint.includes('://') ? endpoint : `${plain ? 'http' : 'https'}://${endpoint}`;
  if (!/^https?:\/\//i.test(base) || !URL.canParse(base))
    throw new Error('--telemetry-otlp takes host:port, or an http:// or https:// URL');
  const urlFor = (signal: string): string => `${base.replace(/\/$/, '')}/v1/${signal}`;
  return {
    spans: new OTLPTraceExporter({ url: urlFor('traces') }),
    metrics: new OTLPMetricExporter({ url: urlFor('metrics') }),
  };
}
