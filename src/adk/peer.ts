import { importPeer } from '../client/peer.js';

// biome-ignore-start lint/suspicious/noTsIgnore: these survive in the published types, which then compile without the peer.
/** @ts-ignore */
export type Adk = typeof import('@google/adk');
/** @ts-ignore */
export type AuthConfig = import('@google/adk').AuthConfig;
/** @ts-ignore */
export type BaseTool = import('@google/adk').BaseTool;
/** @ts-ignore */
export type Context = import('@google/adk').Context;
// biome-ignore-end lint/suspicious/noTsIgnore: as above.

// The classes must extend ADK's own, so it is loaded with this module.
export const adk: Adk = await importPeer('@google/adk', () => import('@google/adk'));
