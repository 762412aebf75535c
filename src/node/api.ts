// What a node answers to the API server, whether that is in this process or asks over HTTP.
import type { Pod } from '../api/generated/core-v1.ts';
import type { NodeApi, Page } from '../api/node-api.ts';
import { badRequest, StatusError } from '../api/status.ts';
import { formatTime } from '../api/time.ts';
import { stringify } from '../base/json.ts';
import { messageOf } from '../base/log.ts';
import { containersOf } from '../rules/containers.ts';
import { type LiveRuntime, type MixedNode, type NodeRuntime, runtimeOf } from '../runtime/runtime.ts';
import type { PodState } from './life-cycle.ts';
import { readLog } from './logs.ts';

export interface ApiParts {
  name: string;
  runtime: NodeRuntime | MixedNode;
  pods(): Pod[];
  observe(pod: Pod): Promise<PodState>;
}

const page = (code: number, type: string, text: string): Page => ({
  code,
  headers: { 'content-type': type },
  body: [Buffer.from(text)],
});

const TEXT = 'text/plain; charset=utf-8';

function failed(error: unknown): never {
  throw error instanceof StatusError ? error : new StatusError(500, '', messageOf(error));
}

export function nodeApi({ name, runtime, pods, observe }: ApiParts): NodeApi {
  const usage: NodeApi['usage'] = (measured) =>
    Promise.all(
      measured.map((pod) =>
        runtimeOf(runtime, pod)
          .usage(pod)
          .catch(() => []),
      ),
    );

  function live(pod: Pod, container?: string): LiveRuntime {
    const own = runtimeOf(runtime, pod);
    const isSimulated = containersOf(pod).some((each) => each.name === container && own.simulates?.(each));
    if (own.live && !isSimulated) return own.live;
    const subject = `${isSimulated ? `container ${container} of ` : ''}pod ${pod.metadata.name}`;
    throw badRequest(
      `${subject} is simulated and runs nothing: start the cluster with the process or cri runtime and no simulate rule for it, or name its image in the images option`,
    );
  }

  async function summary(): Promise<object> {
    const time = formatTime(Date.now());
    const stats = (cpu: number, memory: number) => ({
      cpu: { time, usageNanoCores: Math.round(cpu) },
      memory: { time, workingSetBytes: memory },
    });
    const here = pods();
    const usages = await usage(here);
    const total = (field: 'cpu' | 'memory'): number => usages.flat().reduce((sum, each) => sum + each[field], 0);
    return {
      node: { nodeName: name, ...stats(total('cpu'), total('memory')) },
      pods: here.map(({ metadata }, index) => ({
        podRef: { name: metadata.name, namespace: metadata.namespace, uid: metadata.uid },
        containers: usages[index]?.map((each) => ({ name: each.name, ...stats(each.cpu, each.memory) })),
      })),
    };
  }

  return {
    isLive: runtime.live !== undefined,
    usage,
    logs: async (pod, container, wanted, until) =>
      readLog(runtimeOf(runtime, pod), await observe(pod), container, wanted, until),
    command: async (pod, container, streamOptions, signal) =>
      live(pod, container)
        .command(pod.metadata.uid ?? '', container, streamOptions, signal)
        .catch(failed),
    forward: async (pod, signal) =>
      live(pod)
        .forward(pod.metadata.uid ?? '', signal)
        .catch(failed),
    async page({ method, path }) {
      const route = path.replace(/\/?(\?.*)?$/, '');
      if (route === '/healthz') return page(200, TEXT, 'ok');
      if (route !== '/pods' && route !== '/stats/summary')
        return page(404, TEXT, '404 page not found: this node serves /healthz, /pods and /stats/summary\n');
      const allowed = route === '/pods' ? ['GET'] : ['GET', 'POST'];
      if (!allowed.includes(method)) {
        const refusal = page(405, TEXT, '405: Method Not Allowed');
        return { ...refusal, headers: { ...refusal.headers, allow: allowed.join(', ') } };
      }
      const content =
        route === '/pods' ? { kind: 'PodList', apiVersion: 'v1', metadata: {}, items: pods() } : await summary();
      return page(200, 'application/json', stringify(content));
    },
  };
}
