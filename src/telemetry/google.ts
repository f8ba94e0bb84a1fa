import { randomUUID } from 'node:crypto';
import { OTLPMetricExporter } from '@opentelemetry/exporter-metrics-otlp-proto';
import { OTLPTraceExporter } from '@opentelemetry/exporter-trace-otlp-proto';
import { loadDriver } from '../core/package.js';
import type { Exporters } from './providers.js';

/** The exporters for `--telemetry-gcp`, which send OTLP to Google's Telemetry API. */
export async function googleExporters(
  project: string | undefined,
  root = 'https://telemetry.googleapis.com',
): Promise<Exporters> {
  const { GoogleAuth } = await loadDriver('google-auth-library', () => import('google-auth-library'));
  const { GOOGLE_APPLICATION_CREDENTIALS: keyFilename, GOOGLE_CLOUD_PROJECT } = process.env;
  const auth = new GoogleAuth({
    scopes: 'https://www.googleapis.com/auth/cloud-platform',
    ...(keyFilename && { keyFilename }),
  });
  const projectId = project || GOOGLE_CLOUD_PROJECT || (await auth.getProjectId());
  // The exporters do not expect this to fail. Without a token, they report Google's refusal instead.
  const headers = (): Promise<Record<string, string>> =>
    auth.getRequestHeaders().then(Object.fromEntries, () => ({}));
  await auth.getClient();
  return {
    spans: new OTLPTraceExporter({ url: `${root}/v1/traces`, headers }),
    metrics: new OTLPMetricExporter({ url: `${root}/v1/metrics`, headers }),
    attributes: { 'gcp.project_id': projectId, 'service.instance.id': randomUUID() },
  };
}
