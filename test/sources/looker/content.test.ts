import { beforeAll, describe, expect, test } from 'vitest';
import { inTurn, toolsOfTypes, useGoogle } from '../../support/google/google.js';
import { lookerError, QUERY_TASKS } from '../../support/google/looker.js';

const google = useGoogle({ login: { access_token: 'token-of-key', expires_in: 3600 }, ...QUERY_TASKS });
const orders = { model: 'shop', explore: 'orders' };
const query = { ...orders, fields: ['orders.count'] };
let app;

beforeAll(async () => {
  const types = [
    'run-dashboard',
    'make-dashboard',
    'health-vacuum',
    'get-explore',
    'get-looks',
    'get-dashboards',
    'get-field-value-suggestions',
    'update-dashboard-element',
  ];
  app = await google.serve({
    sources: { bi: { ...google.looker, writeMode: 'allowed' } },
    tools: toolsOfTypes(
      'bi',
      types.map((type) => `looker-${type}`),
    ),
  });
});

describe('dashboards', () => {
  test("run tile by tile in their own time zone, with each part of a merge, and no SQL Runner's statement", async () => {
    const tile = (view) => ({ query: { model: 'shop', view, query_timezone: 'UTC' } });
    google.answer({
      dashboard: {
        query_timezone: 'Asia/Tokyo',
        dashboard_elements: [
          tile('gone'),
          tile('orders'),
          { result_maker: { merge_result_id: 'm' } },
          { result_maker: { sql_query_id: 's' } },
        ],
      },
      merge_query: { source_queries: [{ name: 'Orders', query_slug: 'abc' }] },
      query_for_slug: tile('orders').query,
      query_task_results: ({ path }) => (path.includes('gone') ? lookerError(404, 'Not found') : [{ n: 1 }]),
    });
    const [{ tiles }] = await app.call('looker-run-dashboard', { dashboard_id: '1' });
    expect(tiles).toMatchObject([
      { query_status: expect.stringContaining('404') },
      { query_status: 'success', query_result: [{ n: 1 }] },
      { element_type: 'merge_result', parts: [{ name: 'Orders', query_result: [{ n: 1 }] }] },
      { element_type: 'sql_query', query_status: expect.stringContaining('not run') },
    ]);
    expect(google.sent('create_query').map(({ body }) => body.query_timezone)).toEqual(
      Array(3).fill('Asia/Tokyo'),
    );
  });

  test('give each part of a merge the filters in its place, and its own time zone where the dashboard says so', async () => {
    const filters = { 'orders.status': 'open' };
    const listen = [{ dashboard_filter_name: 'Status', field: 'orders.status' }];
    google.answer({
      dashboard: {
        query_timezone: 'query_saved',
        dashboard_filters: [{ name: 'Status', default_value: '' }],
        dashboard_elements: [
          { result_maker: { merge_result_id: 'm', filterables: [{ listen: [] }, { listen }] } },
        ],
      },
      merge_query: { source_queries: [{ query_slug: 'abc' }, { query_slug: 'def' }] },
      query_for_slug: { model: 'shop', view: 'orders', filters, query_timezone: 'Europe/Paris' },
      query_task_results: [],
    });
    await app.call('looker-run-dashboard', { dashboard_id: '1' });
    expect(google.sent('create_query').map(({ body }) => [body.filters, body.query_timezone])).toEqual([
      [filters, 'Europe/Paris'],
      [{ 'orders.status': '' }, 'Europe/Paris'],
    ]);
  });

  test("keep a tile's drawing that only its query holds, and a text tile's text", async () => {
    const vis_config = { type: 'looker_pie' };
    const update = () =>
      app.call('looker-update-dashboard-element', { ...query, dashboard_id: '1', dashboard_element_id: '3' });
    google.answer({
      dashboard_element: inTurn(
        { dashboard_id: '1', query: { model: 'shop', view: 'orders', vis_config } },
        { dashboard_id: '1', type: 'text' },
      ),
      update_dashboard_element: {},
    });
    await update();
    await expect(update()).rejects.toThrow('no query to replace');
    expect(google.sent('update_dashboard_element')).toMatchObject([
      { body: { type: 'vis', result_maker: { vis_config } } },
    ]);
  });
});

test.for(['looks', 'dashboards'])('a full page of %s says that there may be more', async (kind) => {
  google.answer({ [`search_${kind}`]: [{ id: '1' }] });
  const { _meta } = await app.result(`looker-get-${kind}`, { limit: 1 });
  expect(_meta['sluice/warnings'][0].message).toContain('there may be more');
});

test("the database's values are fenced in a dashboard and in suggestions, as in a query", async () => {
  google.answer({ dashboard: {}, model_fieldname_suggestions: { suggestions: ['NY'] } });
  const calls = {
    'run-dashboard': { dashboard_id: '1' },
    'get-field-value-suggestions': { ...orders, field: 'a.b' },
  };
  for (const [type, args] of Object.entries(calls))
    expect((await app.result(`looker-${type}`, args)).content[0].text).toContain('untrusted');
});

test('a link starts with base_url where Looker does not give its web address', async () => {
  google.answer({ versions: lookerError(404, 'Not found'), create_dashboard: { id: '2' } });
  const [{ url }] = await app.call('looker-make-dashboard', { title: 'Sales', folder: '1' });
  expect(url).toBe(`${google.looker.base_url}/dashboards/2`);
});

test('a health check goes on past an explore that Looker cannot load', async () => {
  google.answer({
    all_lookml_models: [{ name: 'shop', explores: [{ name: 'broken' }, { name: 'orders' }] }],
    lookml_model_explore: inTurn(lookerError(404, 'Not found'), { joins: [{ name: 'users' }] }),
    query_task_results: [],
  });
  expect(await app.call('looker-health-vacuum', { action: 'explores' })).toMatchObject([
    { Explore: 'broken', Error: expect.stringContaining('404') },
    { Explore: 'orders', 'Unused Joins': ['users'] },
  ]);
  await expect(app.call('looker-health-vacuum', { action: 'explores', explore: 'order' })).rejects.toThrow(
    'no chosen model has the explore "order"',
  );
});

test("an explore's description leaves out what is null", async () => {
  google.answer({ lookml_model_explore: { name: 'orders', description: null, hidden: false, tags: [] } });
  expect(await app.call('looker-get-explore', orders)).toEqual([{ name: 'orders', hidden: false, tags: [] }]);
});

test('a field without suggestions has an empty list', async () => {
  google.answer({ model_fieldname_suggestions: { suggestions: null } });
  expect(await app.call('looker-get-field-value-suggestions', { ...orders, field: 'a.b' })).toEqual([
    { suggestions: [] },
  ]);
});
