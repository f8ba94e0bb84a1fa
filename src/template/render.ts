import { ArgumentError } from '../core/errors.js';
import { isRecord, own } from '../util/json.js';
import type { Block, Operand, Pipeline, Template, TemplateNode } from './syntax.js';
import { isTruthy, printValue, sortedEntries, unmarked } from './values.js';

/** A value that an action printed. Whoever joins the pieces decides how to make it safe where it stands. */
export interface Interpolation {
  readonly value: unknown;
  /** The action as written, such as `{{.table}}`. */
  readonly action: string;
}

/** The author's own text, or an interpolation. */
export type Piece = string | Interpolation;

const MAX_STEPS = 1_000_000;

export function renderPieces(template: Template, data: Readonly<Record<string, unknown>>): Piece[] {
  const renderer = new Renderer(template, data);
  renderer.render(template.nodes, data);
  return renderer.pieces;
}

/** Renders with no escaping, for text that no machine will interpret. */
export function renderText(template: Template, data: Readonly<Record<string, unknown>>): string {
  return renderPieces(template, data)
    .map((piece) => (typeof piece === 'string' ? piece : printValue(piece.value)))
    .join('');
}

class Renderer {
  readonly pieces: Piece[] = [];
  readonly #variables: [name: string, value: unknown][];
  #steps = 0;

  constructor(
    private readonly template: Template,
    data: unknown,
  ) {
    this.#variables = [['$', data]];
  }

  render(nodes: readonly TemplateNode[], dot: unknown): 'break' | 'continue' | undefined {
    if (++this.#steps > MAX_STEPS) throw new ArgumentError(`the template loops more than ${MAX_STEPS} times`);
    for (const node of nodes) {
      if (node.kind === 'text') this.pieces.push(node.text);
      else if (node.kind === 'action') this.#action(node.pipeline, dot);
      else {
        const jump = 'body' in node ? this.#block(node, dot) : node.kind;
        if (jump) return jump;
      }
    }
    return undefined;
  }

  #action(pipeline: Pipeline, dot: unknown): void {
    const value = this.#evaluate(pipeline, dot);
    if (pipeline.variables.length > 0) this.#bind(pipeline, [value]);
    else if (pipeline.commands.every((command) => command.every(({ kind }) => kind === 'constant'))) {
      this.pieces.push(printValue(value));
    } else this.pieces.push({ value, action: pipeline.source });
  }

  #block({ kind, pipeline, body, otherwise }: Block, dot: unknown): 'break' | 'continue' | undefined {
    const scope = this.#variables.length;
    const value = this.#evaluate(pipeline, dot);
    let jump: 'break' | 'continue' | undefined;
    this.#bind(pipeline, [value]);
    if (!isTruthy(value)) jump = this.render(otherwise, dot);
    else if (kind !== 'range') jump = this.render(body, kind === 'with' ? value : dot);
    else {
      for (const [key, item] of entriesOf(unmarked(value), pipeline)) {
        this.#variables.length = scope;
        this.#bind(pipeline, pipeline.variables.length === 2 ? [key, item] : [item]);
        if (this.render(body, item) === 'break') break;
      }
    }
    this.#variables.length = scope;
    return jump;
  }

  #bind({ variables, assigns }: Pipeline, values: unknown[]): void {
    variables.forEach((name, index) => {
      const existing = assigns ? this.#variable(name) : undefined;
      if (existing) existing[1] = values[index];
      else this.#variables.push([name, values[index]]);
    });
  }

  #variable(name: string): [string, unknown] | undefined {
    return this.#variables.findLast(([declared]) => declared === name);
  }

  #evaluate({ commands }: Pipeline, dot: unknown): unknown {
    let piped: unknown[] = [];
    for (const [head, ...operands] of commands) {
      if (head?.kind === 'function') piped = [this.#call(head.name, operands, piped, dot)];
      else if (head) piped = [this.#operand(head, dot)];
    }
    return piped[0];
  }

  #call(name: string, operands: readonly Operand[], piped: unknown[], dot: unknown): unknown {
    const args: unknown[] = [];
    for (const operand of operands) {
      const value = this.#operand(operand, dot);
      if ((name === 'and' && !isTruthy(value)) || (name === 'or' && isTruthy(value))) return value;
      args.push(value);
    }
    return this.template.functions[name]?.(...[...args, ...piped].map(unmarked));
  }

  #operand(operand: Operand, dot: unknown): unknown {
    if (operand.kind === 'constant') return operand.value;
    if (operand.kind === 'function') return this.#call(operand.name, [], [], dot);
    let value = dot;
    if (operand.kind === 'group') value = this.#evaluate(operand.pipeline, dot);
    else if (operand.base !== '.') value = this.#variable(operand.base)?.[1];
    for (const field of operand.fields) {
      const map = unmarked(value);
      value = isRecord(map) ? own(map, field) : undefined;
    }
    return value;
  }
}

function* entriesOf(value: unknown, { source }: Pipeline): Iterable<[unknown, unknown]> {
  if (Array.isArray(value)) yield* value.entries();
  else if (isRecord(value)) yield* sortedEntries(value);
  else if (typeof value === 'number') for (let index = 0; index < value; index++) yield [index, index];
  else throw new ArgumentError(`${source} needs an array, a map or a whole number`);
}
