import type { WorkspaceConfig } from './config.js';

const BASICS =
  /^(PATH|HOME|USER|LOGNAME|SHELL|TERM|LANG|LANGUAGE|LC_[A-Z]+|TZ|TMPDIR|TEMP|TMP|PATHEXT|COMSPEC|SYSTEMROOT|SYSTEMDRIVE|WINDIR|USERNAME|USERPROFILE|HOMEDRIVE|HOMEPATH|(LOCAL)?APPDATA|PROGRAMFILES|PROGRAMDATA)$/i;
const DESKTOP = /^(DISPLAY|WAYLAND_DISPLAY|XAUTHORITY|DBUS_SESSION_BUS_ADDRESS|BROWSER|XDG_[A-Z_]+)$/;

function variables(passes: (name: string) => boolean): Record<string, string> {
  return Object.fromEntries(
    Object.entries(process.env).filter(([name]) => BASICS.test(name) || passes(name)),
  ) as Record<string, string>;
}

/** The server's own environment holds database passwords, so a command gets only what is listed. */
export function commandEnvironment({ passEnv }: WorkspaceConfig): Record<string, string> {
  return variables((name) => passEnv.includes(name));
}

export function desktopEnvironment(): Record<string, string> {
  return variables((name) => DESKTOP.test(name));
}
