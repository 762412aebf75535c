import { once } from 'node:events';
import net from 'node:net';
import { Writable } from 'node:stream';
import { splice } from '../../streams/port-forward.ts';
import type { Sandbox, StreamingRuntime } from '../runtime.ts';
import type { HostContainer } from './container.ts';

const MAX_OUTPUT_BYTES = 10 << 10;

/** `pods` is by uid. */
export function processStreaming(
  pods: ReadonlyMap<string, { sandbox: Sandbox; running: ReadonlyMap<string, HostContainer> }>,
): StreamingRuntime {
  const open: StreamingRuntime['command'] = async (uid, name, streamOptions, signal) => {
    const container = pods.get(uid)?.running.get(name);
    if (!container) throw new Error(`container not found ("${name}")`);
    return streamOptions.command ? container.exec(streamOptions, signal) : container.attach(signal);
  };

  return {
    command: open,

    async execute(uid, name, command, seconds) {
      const signal = AbortSignal.timeout(seconds * 1000);
      let output = '';
      const sink = new Writable({
        write(chunk, _, done) {
          output = `${output}${chunk}`.slice(0, MAX_OUTPUT_BYTES);
          done();
        },
      });
      const code = await (await open(uid, name, { command }, signal))({ stdout: sink, stderr: sink });
      return signal.aborted ? undefined : { code, output };
    },

    forward: async (uid, signal) => async (port, connection) => {
      // The pod's own address and no other: on 127.0.0.1 are the rest of this machine's servers.
      const host = pods.get(uid)?.sandbox.address;
      if (!host) throw new Error('the pod has gone');
      const socket = net.connect({ host, port, allowHalfOpen: true, signal });
      await once(socket, 'connect');
      socket.on('error', () => {});
      await splice(connection, socket);
    },
  };
}
