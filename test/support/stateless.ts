export const TOOLBOX_EXTENSION = { extensions: { 'com.google.cloud/toolbox.v1': {} } };

/** Sends one request of the 2026-07-28 revision by hand, and gives the reply with its HTTP `status`. */
export async function stateless(
  app,
  method,
  params = {},
  { capabilities = {}, headers = {}, ...request } = {},
) {
  const _meta = {
    'io.modelcontextprotocol/protocolVersion': '2026-07-28',
    'io.modelcontextprotocol/clientCapabilities': capabilities,
  };
  const name = params.name ?? params.uri;
  const standard = {
    'mcp-protocol-version': '2026-07-28',
    'mcp-method': method,
    ...(name ? { 'mcp-name': name } : {}),
  };
  const response = await app.post(
    { jsonrpc: '2.0', id: 1, method, params: { _meta, ...params } },
    { ...request, headers: { ...standard, ...headers } },
  );
  return { status: response.status, ...(await response.json()) };
}
