import type { Exporters } from './providers.js';

/** The exporters for `--telemetry-gcp`. */
export async function googleExporters(_project: string | undefined): Promise<Exporters> {
  throw new Error(
    '--telemetry-gcp is not served; use --telemetry-otlp with a collector that exports to Google Cloud',
  );
}
