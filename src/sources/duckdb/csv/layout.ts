import { AgentError } from '../../../core/errors.js';

/** What the author of a query said of a file. */
export interface Stated {
  readonly skip?: number | undefined;
  readonly header?: boolean | undefined;
  readonly delimiter?: string | undefined;
}

export interface Layout {
  readonly delimiter: string;
  /** The lines above the table. */
  readonly skip: number;
  /** The cells of the table's first row, untrimmed. */
  readonly first: readonly string[];
}

/** Where two fit equally well, the one that is rarer in text wins. */
const DELIMITERS = ['\t', ';', '|', ','];
const SAMPLED_LINES = 50;
const QUOTED = /"[^"]*"/g;
const LINE_END = /\r\n?|\n/;
const EMPTY_ROW = /^[\s,;|]*$/;
/** Not `#`, `#id` or their like as the first name of a header. */
const COMMENT = /^#(?![\w-]*[\t;|,])/;

/** Finds the table in the start of a file. It passes only over lines that cannot be part of it. */
export function layoutOf(start: string, stated: Stated): Layout {
  const lines = start.split(LINE_END);
  const declared = /^"?sep=(.)"?[,;]*$/i.exec(lines[0] ?? '')?.[1];
  const holdsTable = (line: string, index: number): boolean =>
    !(index === 0 && declared) && !EMPTY_ROW.test(line) && !COMMENT.test(line);
  const skip = stated.skip ?? lines.findIndex(holdsTable);
  if (!lines[skip]) throw new AgentError('it holds no table.');
  if (lines[skip].includes('\0')) throw new AgentError('its encoding cannot be told. Save it as UTF-8.');

  // With quoted text blanked out, every line end and delimiter that is left counts.
  const table = lines.slice(skip).join('\n');
  const rows = table.replace(QUOTED, (text) => '"'.repeat(text.length)).split('\n', SAMPLED_LINES);
  const delimiter = stated.delimiter ?? declared ?? delimiterOf(rows.filter((row) => row.trim()));
  let at = 0;
  const first = (rows[0] as string).split(delimiter).map(({ length }) => {
    const cell = table.slice(at, at + length);
    at += length + delimiter.length;
    return /^ ?"(.*)" *$/s.exec(cell)?.[1]?.replaceAll('""', '"') ?? cell;
  });

  const above = lines[skip - 1] ?? '';
  if (
    stated.skip === undefined &&
    COMMENT.test(above) &&
    above.split(delimiter).filter(Boolean).length === first.length
  )
    throw new AgentError(
      `line ${skip} may be a comment or the header. Read it with read_csv(…, skip = ${skip}) or skip = ${skip - 1}.`,
    );
  return { delimiter, skip, first };
}

function delimiterOf([header = '', ...rows]: readonly string[]): string {
  const width = (row: string, delimiter: string): number => row.split(delimiter).length;
  const fit = (delimiter: string): number =>
    rows.filter((row) => width(row, delimiter) === width(header, delimiter)).length;
  const [best] = DELIMITERS.filter((delimiter) => header.includes(delimiter)).sort(
    (a, b) => fit(b) - fit(a) || width(header, b) - width(header, a),
  );
  // Under a title, the rows are then too wide, which is an error and not a table of one column.
  const inMostRows = (delimiter: string): boolean =>
    rows.filter((row) => row.includes(delimiter)).length > rows.length / 2;
  return best ?? DELIMITERS.find(inMostRows) ?? ',';
}
