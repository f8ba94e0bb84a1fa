import { Refusal } from '../../../core/errors.js';
import { keyword, type Token, unquoted } from '../../../sql/tokens.js';
import { GOOGLE_SQL, tokensOf } from '../dialects.js';
import type { DatasetReference, Job, Session } from './jobs.js';

/** A dry run lists no more tables, or graphs, than this. */
const MOST_LISTED_TABLES = 50;

/** Statements of which a dry run names all that they read and write. */
const TRANSPARENT =
  /^(SELECT|INSERT|UPDATE|DELETE|MERGE|TRUNCATE_TABLE|CREATE_TABLE_AS_SELECT|(CREATE|ALTER|DROP)_(TABLE|VIEW))$/;
/** What these read is missing from a dry run. */
const UNSEEN = /^(EXTERNAL_QUERY|EXTERNAL_OBJECT_TRANSFORM)$/;
/** The words in front of a name that a dry run leaves out. */
const IN_QUERY = /^(MODEL|CLONE|COPY)$/;

export function isTransparent({ statistics }: Job): boolean {
  return TRANSPARENT.test(statistics?.query?.statementType ?? '');
}

/** The tables that a statement changes. A query's own destination is a hidden cache. */
export function targetsOf({ statistics, configuration }: Job): DatasetReference[] {
  const { statementType, ddlTargetTable, ddlDestinationTable } = statistics?.query ?? {};
  if (statementType === 'SELECT') return [];
  const targets = [ddlTargetTable ?? configuration?.query?.destinationTable, ddlDestinationTable];
  return targets.filter((target) => target !== undefined);
}

export function isTemporary({ datasetId }: DatasetReference, session: Session | undefined): boolean {
  return session !== undefined && (datasetId === session.datasetId || datasetId === '_SESSION');
}

/** The source's `allowedDatasets`. Without any, it allows everything. */
export class AllowedDatasets {
  readonly datasets: readonly DatasetReference[] | undefined;

  constructor(
    private readonly project: string,
    names: readonly string[] | undefined,
  ) {
    this.datasets = names?.map((name) => this.#reference(name.split('.')));
  }

  allows({ projectId, datasetId }: DatasetReference): boolean {
    return this.datasets?.some((one) => one.projectId === projectId && one.datasetId === datasetId) ?? true;
  }

  require(dataset: DatasetReference): void {
    if (!this.allows(dataset)) this.#refuse(`the dataset ${nameOf(dataset)} is not allowed`);
  }

  /** Judges a statement by its dry run, and by its text for what a dry run leaves out. */
  check(text: string, job: Job, session: Session | undefined): void {
    if (!this.datasets) return;
    const facts = job.statistics?.query ?? {};
    const targets = targetsOf(job);
    if (!isTransparent(job) || (facts.statementType !== 'SELECT' && targets.length === 0))
      this.#refuse(`BigQuery does not say what a statement of the type ${facts.statementType} reaches`);
    if (
      [facts.referencedTables, facts.referencedPropertyGraphs].some(
        (list = []) => list.length >= MOST_LISTED_TABLES,
      )
    )
      this.#refuse(`BigQuery names at most ${MOST_LISTED_TABLES} of a query's tables, so use fewer`);
    const reached = [
      facts.referencedTables,
      facts.referencedLogicalViews,
      facts.referencedRoutines,
      facts.referencedPropertyGraphs,
      targets,
      this.#namedIn(text, facts.statementType),
    ];
    for (const dataset of reached.flatMap((list) => list ?? []))
      if (!isTemporary(dataset, session)) this.require(dataset);
  }

  /** The datasets of models, of copied tables and of INFORMATION_SCHEMA views. */
  #namedIn(text: string, statementType = ''): DatasetReference[] {
    const tokens = tokensOf(text, GOOGLE_SQL);
    const found: DatasetReference[] = [];
    // LIKE names a table until the query begins, and from there on compares.
    let introducers = statementType.startsWith('CREATE_TABLE') ? /^(CLONE|COPY|LIKE)$/ : IN_QUERY;
    for (let index = 0; index < tokens.length; ) {
      const before = keyword(tokens[index - 1]);
      const first = tokens[index];
      const [parts, next] = dottedName(tokens, index);
      index = Math.max(next, index + 1);
      if (parts.some((part) => part.includes('\\'))) this.#refuse('a name holds a backslash');
      const upper = parts.map((part) => part.toUpperCase());
      if (statementType === 'CREATE_TABLE_AS_SELECT' && keyword(first) === 'AS') introducers = IN_QUERY;
      const unseen = upper.find((part) => UNSEEN.test(part));
      if (unseen) this.#refuse(`${unseen} reads outside any dataset`);
      const schema = upper.indexOf('INFORMATION_SCHEMA');
      if (schema === 0) this.#refuse('INFORMATION_SCHEMA needs a dataset in front of it');
      if (schema > 0) found.push(this.#reference(parts.slice(0, schema)));
      else if (parts.length > 1 && introducers.test(before)) found.push(this.#reference(parts.slice(0, -1)));
    }
    return found;
  }

  /** A project's ID may hold a dot, as in example.com:shop. */
  #reference(parts: readonly string[]): DatasetReference {
    return { projectId: parts.slice(0, -1).join('.') || this.project, datasetId: parts.at(-1) ?? '' };
  }

  #refuse(why: string): never {
    throw new Refusal(`${why}. The source's allowedDatasets are ${this.datasets?.map(nameOf).join(', ')}.`);
  }
}

function nameOf({ projectId, datasetId }: DatasetReference): string {
  return `${projectId}.${datasetId}`;
}

/** The parts of a name such as my-project.`shop.orders`, and the index of the token after it. */
function dottedName(tokens: readonly Token[], start: number): [string[], number] {
  let name = '';
  let index = start;
  for (let token = tokens[index]; token; token = tokens[++index]) {
    const isPart = token.kind === 'word' || token.kind === 'name';
    const previous = tokens[index - 1];
    // After a dot a part may start with digits, and so come as a number and a word: `.2024`, `_pay`.
    const isJoint =
      token.text === '-' || name.endsWith('-') || (previous?.kind === 'number' && token.kind === 'word');
    const continues =
      name.endsWith('.') || token.text.startsWith('.') || (isJoint && previous?.end === token.start);
    if (name === '' ? !isPart : !continues || !(isPart || /^[\d.-]/.test(token.text))) break;
    name += unquoted(token);
  }
  return [name ? name.split('.') : [], index];
}
