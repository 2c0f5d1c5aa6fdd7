import { spawn } from 'node:child_process';

export const isRemoteShell = (): boolean => Boolean(process.env.SSH_CONNECTION || process.env.SSH_TTY);

/** Whether a browser that we start would open in front of the person. `BROWSER=none` says no. */
export function hasDesktop(): boolean {
  const { BROWSER, DISPLAY, WAYLAND_DISPLAY, CI } = process.env;
  if (BROWSER) return BROWSER !== 'none';
  return !isRemoteShell() && !CI && (process.platform !== 'linux' || Boolean(DISPLAY || WAYLAND_DISPLAY));
}

function opener(): string[] {
  if (process.env.BROWSER) return [process.env.BROWSER];
  if (process.platform === 'darwin') return ['open'];
  return process.platform === 'win32' ? ['rundll32', 'url.dll,FileProtocolHandler'] : ['xdg-open'];
}

/** No shell is involved, so the address stays one argument. False if no browser could be started. */
export function openInBrowser(address: string): Promise<boolean> {
  const [command = '', ...args] = opener();
  return new Promise((resolve) => {
    spawn(command, [...args, address], { stdio: 'ignore', detached: true })
      .once('spawn', () => resolve(true))
      .once('error', () => resolve(false))
      .unref();
  });
}
