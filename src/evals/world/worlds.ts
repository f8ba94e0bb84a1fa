import { randomBytes } from 'node:crypto';
import type { Logger } from '../../core/log.js';
import type { Launcher } from '../proxy/tool-server.js';
import type { Original } from './copy.js';
import { hireJanitor } from './janitor.js';
import { concealmentOf, planWorld, removeScratchFolder, type WorldSpec } from './plan.js';
import { type OwnDatabase, World } from './world.js';

/** Gives each session a world that no other session has, and that holds nothing of an earlier one. */
export async function openWorlds(server: Omit<WorldSpec, 'run'>, log: Logger): Promise<Launcher> {
  const spec = { ...server, run: randomBytes(8).toString('hex') };
  const plan = await planWorld(spec, log);
  const dismissJanitor = hireJanitor(spec, log);
  const originals: { sources: string[]; original: Original }[] = [];
  const idle: World[] = [];

  async function close(): Promise<void> {
    await Promise.all(idle.splice(0).map((world) => world.close()));
    await Promise.all(originals.map(({ original }) => original.close?.()));
    removeScratchFolder(spec.run);
    dismissJanitor();
  }

  async function startWorld(): Promise<World> {
    const databases: OwnDatabase[] = [];
    try {
      for (const { sources, original } of originals)
        databases.push({ sources, copy: await original.copy(), concealment: concealmentOf(sources, plan) });
      return await World.start(spec, plan, databases, log);
    } catch (error) {
      await Promise.allSettled(databases.map(({ copy }) => copy.remove()));
      throw error;
    }
  }

  try {
    for (const { sources, open } of plan.databases) originals.push({ sources, original: await open() });
  } catch (error) {
    await close();
    throw error;
  }
  return {
    async launch() {
      const world = idle.pop() ?? (await startWorld());
      return {
        tools: world.tools,
        call: (name, args, signal) => world.call(name, args, signal),
        async close() {
          if (await world.recycle()) idle.push(world);
          else await world.close();
        },
      };
    },
    close,
  };
}
