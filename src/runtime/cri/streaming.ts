import { remoteCommand } from '../../streams/command.ts';
import { GRPC, GrpcError } from '../../streams/grpc.ts';
import { remoteForwarder } from '../../streams/port-forward.ts';
import type { StreamingRuntime } from '../runtime.ts';
import type { CriClient } from './client.ts';
import type { Inventory } from './inventory.ts';

export function criStreaming(cri: CriClient, inventory: Inventory): StreamingRuntime {
  function idOf(uid: string, name: string): string {
    const id = inventory.running(uid, name)?.id;
    if (!id) throw new Error(`container not found ("${name}")`);
    return id;
  }

  return {
    async command(uid, name, streamOptions, signal) {
      const { command: cmd, ...streams } = streamOptions;
      const request = { containerId: idOf(uid, name), ...streams };
      const { url } = await (cmd ? cri.call('Exec', { ...request, cmd }) : cri.call('Attach', request));
      return remoteCommand(url, streamOptions, { signal });
    },

    async execute(uid, name, cmd, timeout) {
      try {
        const request = { containerId: idOf(uid, name), cmd, timeout };
        const { exitCode = 0, stdout = '', stderr = '' } = await cri.call('ExecSync', request, timeout + 120);
        return { code: exitCode, output: `${stdout}${stderr}` };
      } catch (error) {
        if (error instanceof GrpcError && error.code === GRPC.deadlineExceeded) return undefined;
        throw error;
      }
    },

    async forward(uid, signal) {
      const podSandboxId = inventory.pods.get(uid)?.sandboxes.at(-1)?.id;
      return remoteForwarder((await cri.call('PortForward', { podSandboxId })).url, { signal });
    },
  };
}
