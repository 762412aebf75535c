import type { Call } from '../verbs.ts';
import { serveCommand, servePortForward } from './connect.ts';
import { serveLog } from './logs.ts';
import { serveProxy } from './proxy.ts';

/** By subresource. */
export const STREAM_HANDLERS: Record<string, (call: Call) => Promise<void>> = {
  attach: serveCommand,
  exec: serveCommand,
  log: serveLog,
  portforward: servePortForward,
  proxy: serveProxy,
};
