import {
  AgentError,
  capability,
  createSluice,
  defineSource,
  defineTool,
  field,
  rowsResult,
} from 'sluice-mcp';

const rates = capability<{ perKilo: Map<string, number> }>('rates');

const rateCard = defineSource({
  type: 'rate-card',
  summary: 'Shipping rates.',
  provides: [rates],
  config: { cents: field.count() },
  open: ({ cents }) => ({ perKilo: new Map([['NL', cents]]), close() {} }),
});

const quote = defineTool({
  type: 'shipping-quote',
  description: 'Price some parcels.',
  needs: rates,
  writes: 'never',
  parameters: {
    country: { type: 'string', description: 'A two-letter code.' },
    parcels: {
      type: 'array',
      items: { type: 'map', fields: { kilos: { type: 'integer', minValue: 1, maxValue: 30 } } },
    },
  },
  run({ source, args, call }) {
    const rate = source.perKilo.get(args.country);
    if (rate === undefined) throw new AgentError(`we do not ship to ${args.country}`);
    call.peer.progress?.(1, 2, 'found the rate');
    const quotes = args.parcels.map(({ kilos }) => ({ kilos, cents: kilos * rate }));
    return rowsResult(quotes, call);
  },
});

const sluice = await createSluice({
  types: { sources: [rateCard], tools: [quote] },
  config: {
    sources: { post: { kind: 'rate-card', cents: 250 } },
    tools: { quote: { kind: 'shipping-quote', source: 'post' } },
  },
});
const tool = await sluice.loadTool('quote');
console.log(await tool.rows({ country: 'NL', parcels: [{ kilos: 2 }] }, { onProgress: console.log }));
await sluice.close();
