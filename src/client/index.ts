export { type ClientOptions, ToolboxClient } from './client.js';
export * from './common.js';
export { getSupportedMcpVersions, Protocol } from './protocol.js';
