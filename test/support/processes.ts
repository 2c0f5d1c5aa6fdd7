import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { expect, onTestFinished } from 'vitest';

/** Starts a process that is killed when the test ends. */
export function start(command, args, options) {
  const child = spawn(command, args, options);
  const output = { stdout: '', stderr: '' };
  for (const name of ['stdout', 'stderr']) {
    child[name].setEncoding('utf8').on('data', (text) => {
      output[name] += text;
    });
  }
  child.stdin.on('error', () => {});
  const exited = once(child, 'close').then(([code, signal]) => ({ code, signal, ...output }));
  onTestFinished(async () => {
    if (child.exitCode !== null || child.signalCode !== null) return;
    child.kill('SIGKILL');
    await once(child, 'exit');
  });
  let read = 0;
  return {
    child,
    output,
    exited,
    /** Waits for text on stdout that comes after what was last waited for. */
    async see(text) {
      await expect.poll(() => output.stdout.slice(read)).toContain(text);
      read = output.stdout.indexOf(text, read) + text.length;
    },
    type: (line) => child.stdin.write(`${line}\n`),
  };
}

/** Starts a process on a real pseudo-terminal. */
export function startAtTerminal(command, args, options) {
  const words = [command, ...args];
  const quoted = words.map((word) => `'${word.replaceAll("'", `'\\''`)}'`).join(' ');
  const scriptArgs =
    process.platform === 'darwin' ? ['-q', '/dev/null', ...words] : ['-qefc', `exec ${quoted}`, '/dev/null'];
  return start('script', scriptArgs, options);
}

export function isAlive(pid) {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}
