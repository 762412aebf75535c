import { once } from 'node:events';
import os from 'node:os';
import spawn from 'cross-spawn';
import { IS_WINDOWS } from '../base/platform.ts';
import { complain } from './output.ts';

export const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;

export const codeOf = (signal: NodeJS.Signals): number => 128 + os.constants.signals[signal];

/** Runs the user's command with our terminal and signals. Resolves to the exit code that a shell would give. */
export async function runCommand([file = '', ...args]: string[], env: NodeJS.ProcessEnv): Promise<number> {
  const child = spawn(file, args, { stdio: 'inherit', env });
  // A terminal sends its Ctrl-C to the command too, and a second one would cut the command's own clean-up short.
  // On Windows every signal comes from the console, and one that is passed on kills outright.
  for (const signal of SIGNALS)
    process.on(signal, () => IS_WINDOWS || (signal === 'SIGINT' && process.stdin.isTTY) || child.kill(signal));
  try {
    const [code, signal] = await once(child, 'exit');
    return code ?? codeOf(signal);
  } catch (error) {
    const isMissing = (error as NodeJS.ErrnoException).code === 'ENOENT';
    complain(`cannot run ${file}: ${isMissing ? 'no such command' : 'it is not executable'}`);
    return isMissing ? 127 : 126;
  }
}
