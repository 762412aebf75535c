import type { Pod } from '../../api/generated/core-v1.ts';
import { badRequest, notFound } from '../../api/status.ts';
import { find } from '../../registry/get.ts';
import type { ApiRequest } from '../../registry/request.ts';
import { containersOf } from '../../rules/containers.ts';

export async function podOf(request: ApiRequest): Promise<Pod> {
  const pod = await find({ ...request, subresource: '' });
  if (!pod) throw notFound(request.resource, request.name);
  return pod as Pod;
}

/** The container that a request names, or else the pod's only one. */
export function containerIn(pod: Pod, name: string | undefined): string {
  const names = containersOf(pod).map((container) => container.name);
  const [only, ...others] = pod.spec.containers ?? [];
  if (name && !names.includes(name)) throw badRequest(`container ${name} is not valid for pod ${pod.metadata.name}`);
  if (name) return name;
  if (only && others.length === 0) return only.name;
  throw badRequest(
    `a container name must be specified for pod ${pod.metadata.name}, choose one of: [${names.join(' ')}]`,
  );
}
