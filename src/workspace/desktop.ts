import { forPlatform, type Program, powershell } from './programs.js';

// The programs by which each system opens, copies and notifies.

/** The target is an absolute path or a URL, so it cannot pass for an option. */
export function opener(target: string, app?: string): Program {
  return forPlatform<Program>({
    linux: { argv: ['xdg-open', target] },
    darwin: { argv: ['open', ...(app ? ['-a', app] : []), target] },
    win32: { argv: powershell('Start-Process -FilePath $env:SLUICE_TARGET'), env: { SLUICE_TARGET: target } },
  });
}

export function clipboardReader(): Program {
  return forPlatform<Program>({
    linux: {
      argv: process.env.WAYLAND_DISPLAY
        ? ['wl-paste', '--no-newline']
        : ['xclip', '-selection', 'clipboard', '-out'],
    },
    darwin: { argv: ['pbpaste'], env: { LC_CTYPE: 'UTF-8' } },
    win32: { argv: powershell('[Console]::Out.Write((Get-Clipboard -Raw))') },
  });
}

export function clipboardWriter(input: string): Program {
  return forPlatform<Program>({
    linux: {
      argv: process.env.WAYLAND_DISPLAY ? ['wl-copy'] : ['xclip', '-selection', 'clipboard', '-in'],
      input,
    },
    darwin: { argv: ['pbcopy'], env: { LC_CTYPE: 'UTF-8' }, input },
    win32: { argv: powershell('Set-Clipboard -Value ([Console]::In.ReadToEnd())'), input },
  });
}

export function notifier(title: string, message: string, level: string, seconds: number): Program {
  const env = {
    SLUICE_TITLE: title,
    SLUICE_MESSAGE: message,
    SLUICE_LEVEL: level,
    SLUICE_SECONDS: String(seconds),
  };
  // Notification servers read the message as markup, and notify-send reads backslashes as escapes.
  const escaped = message.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('\\', '\\\\');
  const urgency = level === 'error' ? 'critical' : 'normal';
  const appleScript = [
    'on run argv',
    'display notification (item 2 of argv) with title (item 1 of argv)',
    'end run',
  ];
  const balloon = [
    'Add-Type -AssemblyName System.Windows.Forms, System.Drawing',
    '$icon = [Windows.Forms.NotifyIcon]@{ Icon = [Drawing.SystemIcons]::Information; Visible = $true }',
    '$icon.ShowBalloonTip(1000 * $env:SLUICE_SECONDS, $env:SLUICE_TITLE, $env:SLUICE_MESSAGE, $env:SLUICE_LEVEL)',
    'Start-Sleep $env:SLUICE_SECONDS; $icon.Dispose()',
  ];
  return forPlatform<Program>({
    linux: {
      argv: ['notify-send', `--urgency=${urgency}`, `--expire-time=${seconds * 1000}`, '--', title, escaped],
    },
    darwin: { argv: ['osascript', ...appleScript.flatMap((line) => ['-e', line]), '--', title, message] },
    win32: { argv: powershell(balloon.join('; ')), env },
  });
}
