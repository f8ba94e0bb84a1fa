import type { Call } from '../../core/call.js';
import { redact } from '../../core/secret.js';
import { KIB, MIB } from '../parameters.js';
import { outputOf, powershell } from '../programs.js';

export interface RunningProcess {
  readonly pid: number;
  /** Percent of a core; on Windows, seconds used. */
  readonly cpu: number;
  readonly memory_bytes: number;
  readonly command: string;
}

/** Both print a line for each process: its id, CPU, KiB of memory and command. */
function lister(withArguments: boolean): readonly [string, ...string[]] {
  if (process.platform !== 'win32')
    return [
      'ps',
      '-A',
      '-ww',
      '-o',
      'pid=',
      '-o',
      'pcpu=',
      '-o',
      'rss=',
      '-o',
      withArguments ? 'args=' : 'comm=',
    ];
  const fields = `$_.ProcessId, [int](($_.UserModeTime + $_.KernelModeTime) / 1e7), [int]($_.WorkingSetSize / 1KB), $_.${withArguments ? 'CommandLine' : 'Name'}`;
  return powershell(`Get-CimInstance Win32_Process | ForEach-Object { (${fields}) -join ' ' }`);
}

export async function runningProcesses(call: Call, withArguments: boolean): Promise<RunningProcess[]> {
  const listed = await outputOf({ argv: lister(withArguments) }, call, 64 * MIB);
  return [...listed.matchAll(/^ *(\d+) +([\d.,]+) +(\d+) +(.*)$/gm)].map(
    ([, pid, cpu = '', memory, command = '']) => ({
      pid: Number(pid),
      cpu: Number(cpu.replace(',', '.')),
      memory_bytes: Number(memory) * KIB,
      command: withArguments ? redact(command) : command,
    }),
  );
}
