import { expect, test } from 'vitest';
import { aggregate, compare, htmlReport, junitReport, readResults } from '../../dist/evals.js';
import { scratch } from '../support/sluice.js';

/** Rows as ThinkingBox writes them, with no version. */
function rows(...written) {
  using folder = scratch({
    'rows.jsonl': written.map((row) => JSON.stringify({ uid: 'a', messages: [], ...row })).join('\n'),
  });
  return readResults(folder.file('rows.jsonl'));
}
const runs = (passed, total, uid = 'a') =>
  rows(...Array.from({ length: total }, (_, run) => ({ uid, test_result: { result: run < passed } })));

test('pass@k and pass^k', () => {
  const { metrics } = aggregate(runs(3, 10));
  expect(metrics.unbiased_pass_at_k).toEqual([
    [1, expect.closeTo(0.3, 12)],
    [5, expect.closeTo(11 / 12, 12)],
    [10, 1],
  ]);
  expect(metrics.pass_power_k[1]).toEqual([5, expect.closeTo(0.00243, 12)]);
  expect(aggregate([...runs(3, 10), ...runs(10, 10, 'b')]).metrics.pass_power_k[1][1]).toBeCloseTo(
    0.501215,
    12,
  );
  expect(aggregate([...runs(3, 10), ...runs(1, 2, 'b')]).metrics).toMatchObject({
    mean_pass: 4 / 12,
    pass_power_k: [],
  });
});

// The expected values are SciPy 1.17's: beta.ppf, beta.cdf, and quad over the candidate's quantiles.
test.for([
  [0, 1, 0.000385580980756, 0.85325368369, 0.678277506979],
  [3, 10, 0.0926945939382, 0.605818318149, 0.992621516662],
  [20, 20, 0.883361017095, 0.999975753522, 0.105912079612],
  [499, 1000, 0.468050664157, 0.52995511511, 1],
  [1, 5000, 2.158037448e-5, 0.000934450239592, 0],
])('the posterior of %i passes in %i runs', ([passed, total, low, high, inZone]) => {
  const { metrics, per_test } = aggregate(runs(passed, total));
  expect(metrics.mean_pass_ci_low).toBeCloseTo(low, 10);
  expect(metrics.mean_pass_ci_high).toBeCloseTo(high, 10);
  expect(per_test[0].likelihood_in_goldilocks_zone).toBeCloseTo(inZone, 10);
  expect(per_test[0].in_goldilocks_zone).toBe(inZone >= 0.95);
});

test.for([
  [3, 10, 8, 10, 0.988904178, 0.984092037],
  [0, 1, 1, 1, 0.905284735, 0.892133948],
  [10, 10, 10, 10, 0.5, 0.268763567],
  [0, 20, 0, 3, 0.757086619, 0.565516798],
  [480, 1000, 520, 1000, 0.963194057, 0.672399758],
  [2500, 5000, 1, 2, 0.5, 0.46182957],
])('%i of %i against %i of %i', ([before, beforeRuns, after, afterRuns, better, lifted]) => {
  const [comparison] = compare(runs(before, beforeRuns), runs(after, afterRuns));
  expect(comparison.p_better).toBeCloseTo(better, 6);
  expect(comparison.p_lift).toBeCloseTo(lifted, 6);
});

test('an error is a run in a summary, and no run in a comparison', () => {
  const mixed = [
    ...runs(1, 2),
    ...rows({ is_system_error: true }, { test_result: { result: false, is_system_error: true } }),
  ];
  expect(aggregate(mixed).per_test[0]).toMatchObject({
    runs: 4,
    passed: 1,
    failed: 1,
    error: 2,
    success_pct: 0.25,
  });
  expect(compare(mixed, mixed)[0].baseline).toEqual({ passed: 1, runs: 2 });
});

test('turns, tokens and characters', () => {
  const messages = [
    { role: 'user', content: '😀' },
    { role: 'assistant', content: 'ab' },
    { name: 't', content: 'unseen' },
  ];
  const usage = [{ output_tokens: 5, output_tokens_details: { reasoning_tokens: 2 } }, { output_tokens: 1 }];
  expect(aggregate(rows({ messages, usage }, {})).per_test[0]).toMatchObject({
    char_lengths: { avg_val: 1.5, min_val: 0, max_val: 3, count: 2 },
    tool_turns: { max_val: 1 },
    output_tokens: { max_val: 6 },
    reasoning_tokens: { max_val: 2 },
  });
});

test.for([htmlReport, junitReport])('stored text stays text in a report', (report) => {
  const text = '"><b id=x>]]>&\u001b\ud800';
  const changes = {
    inserted: { [text]: [{ [text]: text }] },
    updated: {},
    deleted: {},
    created_tables: [text],
    dropped_tables: [],
  };
  const page = report(
    rows({
      uid: `${text}:${text}`,
      finish_reason: text,
      metadata: { agent: text },
      messages: [
        { role: 'user', content: text },
        { name: text, arguments: { text } },
      ],
      test_result: { result: false, tb: text, prints: text },
      effects: { [text]: changes, other: { text } },
    }),
  );
  expect(page).toContain('&#34;&#62;&#60;b id=x&#62;]]&#62;&#38;\\u001b');
  for (const raw of ['<b id', ']]>', '\u001b', '\ud800']) expect(page).not.toContain(raw);
});
