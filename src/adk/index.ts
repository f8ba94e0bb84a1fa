export { getGoogleIdToken } from '../client/auth.js';
export { type CredentialConfig, fromAdkCredential } from './credentials.js';
export { ToolboxToolset, type ToolboxToolsetOptions } from './toolset.js';
