import type { TypeModule } from '../../core/tool.js';

/** A folder of types. It is loaded only if a config names a type or a DSN scheme that `names` matches. */
export type ModuleEntry = readonly [names: RegExp, load: () => Promise<TypeModule>];
