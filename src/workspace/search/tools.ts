import { failureText } from '../failures.js';
import { entryMatcher } from '../glob.js';
import { counted, type Data, lines } from '../output.js';
import { choice, flag, integer, limit, narrowed, required } from '../parameters.js';
import { entryAt } from '../paths.js';
import { compilePattern } from '../pattern.js';
import { Skipped } from '../skipped.js';
import { toolsOf } from '../tool.js';
import { type Entry, FILE_CHOICE, prunedBy, RECURSIVE, WALK, walk, walkFiles } from '../walk.js';
import { excerpt, type Found, type Hit, LineSearch } from './line-search.js';
import { Page, pathFormatter, SEARCH_OPTIONS } from './page.js';

const tool = toolsOf('search');
const MOST_CONTEXT_LINES = 50;
const MOST_LINES_OF_A_MATCH = 200;
const PAGE = { next_offset: 'number', skipped: Skipped.output } as const;
const NAMED = { path: 'string', type: 'string', size: 'number', modified: 'string' } as const;

interface LineMatch {
  readonly path: string;
  readonly line: number;
  readonly text: string;
  readonly before: string[] | undefined;
  readonly after: string[] | undefined;
}

function lineMatch(path: string, found: Found, { line, lastLine, column }: Hit, context: number): LineMatch {
  const around = (from: number, to: number): string[] | undefined =>
    context > 0 ? found.lines.slice(Math.max(0, from), to).map((text) => excerpt(text)) : undefined;
  const matched = found.lines.slice(line - 1, Math.min(lastLine, line + MOST_LINES_OF_A_MATCH));
  const text = matched.map((part, index) => excerpt(part, index === 0 ? column : 0)).join('\n');
  return {
    path,
    line,
    text,
    before: around(line - 1 - context, line - 1),
    after: around(lastLine, lastLine + context),
  };
}

/** As grep prints them: `path:1:` before a match and `path-1-` before context, each line once. */
function matchLines(matches: readonly LineMatch[]): string {
  const rows = new Map<string, string>();
  for (const { path, line, text, before = [], after = [] } of matches) {
    const own = text.split('\n');
    for (const [index, row] of [...before, ...own, ...after].entries()) {
      const number = line - before.length + index;
      const mark = number >= line && number < line + own.length ? ':' : '-';
      const key = `${number} ${path}`;
      if (mark === ':' || !rows.has(key)) rows.set(key, `${path}${mark}${number}${mark}${row}`);
    }
  }
  return [...rows.values()].join('\n');
}

export const searchTools = [
  tool({
    name: 'search_files',
    description: 'Find files and directories by name.',
    parameters: {
      pattern: required('A glob for the name, such as *.sql. With / or ** it tests the relative path.'),
      ...SEARCH_OPTIONS,
      recursive: RECURSIVE,
      ...WALK,
      max_results: limit(100, 'The most results.'),
      output_mode: choice(['paths', 'details'], 'details adds the type, size and time of change.'),
      entry_type: choice(['any', 'file', 'dir'], 'What to find.'),
    },
    output: { results: [NAMED], ...PAGE },
    writes: 'never',
    async run({ source, args, call }) {
      const { roots } = source;
      const regex =
        args.use_regex && compilePattern(args.pattern, { regex: true, caseless: args.case_insensitive });
      const subject = args.pattern.replaceAll('[^/]', '').includes('/') ? 'relative' : 'name';
      const matches = regex
        ? (entry: Entry) => regex.test(entry[subject])
        : entryMatcher(args.pattern, args.case_insensitive);
      const wanted = { file: 'file', dir: 'directory' }[args.entry_type];
      const shown = pathFormatter(roots, args.path_format);
      const describe = ({ path, type }: Entry): Data<typeof NAMED> => {
        const stats = args.output_mode === 'details' && entryAt(path);
        return stats
          ? { path: shown(path), type, size: stats.size, modified: stats.mtime.toISOString() }
          : { path: shown(path) };
      };
      const [page, skipped] = [new Page<Data<typeof NAMED>>(args, call), new Skipped(roots)];
      const unreadable = (path: string): void => skipped.add(path, 'unreadable');
      const options = { prunes: prunedBy(roots, args), maxDepth: args.recursive ? undefined : 1, unreadable };
      await source.holding(call, [[args.path, 'read']], ([start]) =>
        walk(
          call,
          start,
          options,
          (entry) =>
            (wanted && entry.type !== wanted) || !matches(entry) || page.offer(() => describe(entry)),
        ),
      );
      const text = lines(
        page.items.map((item) => Object.values(item).join('\t')).join('\n'),
        page.note,
        skipped.text(),
      );
      return { text, data: { results: page.items, ...page.continuation, skipped: skipped.data() } };
    },
  }),
  tool({
    name: 'grep_files',
    description: 'Find lines in text files. The pattern is plain text unless use_regex is set.',
    parameters: {
      pattern: required('What to find.'),
      ...SEARCH_OPTIONS,
      multiline: flag('Let a match, and "." in it, span lines.'),
      ...FILE_CHOICE,
      context_lines: integer(0, `Lines to show around each match, up to ${MOST_CONTEXT_LINES}.`),
      max_results: limit(50, 'The most matches, or files in the modes that list files.'),
      max_matches_per_file: limit(20, 'The most matches to show of one file.'),
      max_file_size: limit(0, 'The largest file to search, in bytes.'),
      output_mode: choice(
        ['auto', 'content', 'files_with_matches', 'count'],
        'auto gives lines if they fit in one page, and otherwise the files.',
      ),
    },
    output: {
      matches: [{ path: 'string', line: 'number', text: 'string', before: ['string'], after: ['string'] }],
      files: [{ path: 'string', count: 'number' }],
      capped_files: 'number',
      ...PAGE,
    },
    writes: 'never',
    async run({ source, args, call }) {
      const { roots, config } = source;
      const search = new LineSearch(args, roots, narrowed(args.max_file_size, config.maxFileBytes));
      const mode = args.output_mode;
      const context = Math.min(args.context_lines, MOST_CONTEXT_LINES);
      const perFile = narrowed(args.max_matches_per_file, Number.POSITIVE_INFINITY);
      const shown = pathFormatter(roots, args.path_format);
      const [matches, files] = [
        new Page<LineMatch>(args, call),
        new Page<{ path: string; count: number }>(args, call),
      ];
      const skipped = new Skipped(roots);
      // A later page continues the list of files that the first one fell back to.
      const showsLines = (): boolean =>
        mode === 'content' || (mode === 'auto' && args.offset === 0 && !matches.more);
      let capped = 0;

      function searchFile({ path }: Entry): boolean {
        let found: ReturnType<LineSearch['in']>;
        try {
          found = search.in(path);
        } catch (error) {
          skipped.add(path, failureText(error, roots, call));
        }
        if (found === 'binary') skipped.add(path, 'binary');
        if (typeof found !== 'object') return true;
        const file = found;
        files.offer(() => ({ path: shown(path), count: file.hits.length }));
        if (showsLines()) {
          capped += Number(file.hits.length > perFile);
          file.hits
            .slice(0, perFile)
            .every((hit) => matches.offer(() => lineMatch(shown(path), file, hit, context)));
        }
        return showsLines() ? !matches.more : !files.more;
      }

      const unread = await source.holding(call, [[args.path, 'read']], ([start]) =>
        walkFiles(call, roots, start, args, searchFile),
      );
      for (const path of unread) skipped.add(path, 'unreadable');
      if (showsLines()) {
        const text = lines(
          matchLines(matches.items),
          matches.note,
          capped > 0 && `[${counted(capped, 'file')} had more than the ${perFile} matches shown of each.]`,
          skipped.text(),
        );
        return {
          text,
          data: {
            matches: matches.items,
            capped_files: capped,
            ...matches.continuation,
            skipped: skipped.data(),
          },
        };
      }
      const text = lines(
        mode === 'auto' &&
          '[Too many lines match, so these are the files. Set output_mode to content for lines.]',
        files.items
          .map(({ path, count }) => (mode === 'files_with_matches' ? path : `${path}:${count}`))
          .join('\n'),
        files.note,
        skipped.text(),
      );
      return { text, data: { files: files.items, ...files.continuation, skipped: skipped.data() } };
    },
  }),
];
