import type { Call } from '../../core/call.js';
import type { Rows } from '../../core/result.js';
import type { Capability, Source } from '../../core/source.js';
import { defineTool, type ToolType } from '../../core/tool.js';
import { RowWriter } from '../../rows/row-writer.js';
import { SqlError } from '../errors.js';

export const SEVERITIES = ['critical', 'warning', 'unknown', 'info', 'ok'] as const;
const COLUMNS = ['check', 'severity', 'object', 'finding', 'fix'] as const;

export interface Finding {
  readonly severity: (typeof SEVERITIES)[number];
  readonly object?: string;
  readonly finding?: string;
  readonly fix?: string;
}

/** A check's worst findings, worst first, and how many it found in all. */
export interface CheckResult {
  readonly findings: readonly Finding[];
  readonly found: number;
}

interface HealthChecks<S, Name> {
  readonly type: string;
  readonly needs: Capability<S>;
  readonly names: readonly Name[];
  /** Starts the checks together, so that they can share a round trip. Each gives at most `limit` findings. */
  start(source: S, checks: readonly Name[], limit: number, call: Call): Promise<Promise<CheckResult>[]>;
}

/** An engine's `analyze_health`. */
export function healthTool<S extends Source, Name extends string>({
  type,
  needs,
  names,
  start,
}: HealthChecks<S, Name>): ToolType {
  return defineTool({
    type,
    needs,
    description:
      "Check the database's health. Gives each finding with its fix, worst first, and changes nothing.",
    parameters: {
      checks: {
        type: 'array',
        description: `Some of ${names.join(', ')}; all if left out.`,
        items: { type: 'string', allowedValues: [...names] },
        default: [],
      },
      limit: {
        type: 'integer',
        description: 'The most findings per check.',
        default: 10,
        minValue: 1,
        maxValue: 1000,
      },
    },
    writes: 'never',
    async run({ source, args, call }): Promise<Rows> {
      const checks = [...new Set(args.checks.length > 0 ? args.checks : names)] as Name[];
      const running = await start(source, checks, Number(args.limit), call);
      const findings = (await Promise.all(running.map(findingsOf))).flatMap((found, at) =>
        found.map((finding) => ({ ...finding, check: checks[at] })),
      );
      const writer = new RowWriter(call.limits, call.shape);
      writer.setColumns(COLUMNS);
      for (const finding of findings.sort(bySeverity))
        writer.addCells(COLUMNS.map((name) => JSON.stringify(finding[name] ?? null)));
      return writer.finish();
    },
  });
}

export function bySeverity(a: Finding, b: Finding): number {
  return SEVERITIES.indexOf(a.severity) - SEVERITIES.indexOf(b.severity);
}

/** A check that this login may not run leaves the others standing. */
async function findingsOf(check: Promise<CheckResult>): Promise<readonly Finding[]> {
  try {
    const { findings, found } = await check;
    const last = findings.at(-1);
    if (!last) return [{ severity: 'ok' }];
    const more = found - findings.length;
    if (more === 0) return findings;
    return [...findings, { severity: last.severity, finding: `${more} more; raise limit to see them.` }];
  } catch (error) {
    if (!(error instanceof SqlError)) throw error;
    return [{ severity: 'unknown', finding: `The check could not run: ${error.message}` }];
  }
}
