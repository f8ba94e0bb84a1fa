import assert from 'node:assert/strict';
import { defineCase } from 'sluice-mcp/evals';

export const defaults = { scenario: 'shop' };

export const names_the_best_tea = defineCase({
  query: 'Which tea earns us the most?',
  checks: [{ changes: 'none' }],
  async test(x) {
    const [best] = await x.sql(`
      SELECT p.name
      FROM order_items i JOIN products p ON p.id = i.product_id JOIN orders o ON o.id = i.order_id
      WHERE p.category = 'tea' AND o.status NOT IN ('cancelled', 'refunded')
      GROUP BY p.id ORDER BY sum(i.quantity * i.price_cents) DESC LIMIT 1`);
    const tea = String(best?.name).split(',')[0] ?? '';
    assert.ok(x.response.includes(tea), `the response does not name ${tea}`);
  },
});
