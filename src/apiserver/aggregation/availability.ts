import type { APIService } from '../../api/generated/apiregistration-v1.ts';
import { quote } from '../../api/go-format.ts';
import { networkProblem } from '../../api/network-problem.ts';
import { messageOf } from '../../base/log.ts';
import type { Client } from '../../client/client.ts';
import type { Availability } from '../../rules/api-service.ts';
import type { ServiceRef } from '../outbound/dialer.ts';
import { type Backend, type Backends, serviceOf } from './backends.ts';

export const SERVICE_NAME_LABEL = 'kubernetes.io/service-name';

const PASSED: Availability = { status: 'True', reason: 'Passed', message: 'all checks passed' };

const failed = (reason: string, message: string): Availability => ({ status: 'False', reason, message });

async function serviceProblem(client: Client, ref: Required<ServiceRef>): Promise<Availability | undefined> {
  const { namespace, name, port } = ref;
  const shown = `service/${name} in ${quote(namespace)}`;
  const service = await client.resource('v1', 'Service').find(ref);
  if (!service) return failed('ServiceNotFound', `${shown} is not present`);
  if (service.spec.type !== 'ClusterIP') return undefined;
  const servicePort = service.spec.ports?.find((each) => each.port === port);
  if (!servicePort) return failed('ServicePortError', `${shown} is not listening on port ${port}`);
  const { items } = await client
    .resource('discovery.k8s.io/v1', 'EndpointSlice')
    .list({ namespace, labelSelector: `${SERVICE_NAME_LABEL}=${name}` });
  if (!items.length) return failed('EndpointsNotFound', `cannot find endpointslices for ${shown}`);
  const portName = servicePort.name ?? '';
  const serving = items.some(
    ({ endpoints, ports }) =>
      endpoints?.some(({ conditions }) => conditions.ready !== false) &&
      ports?.some((each) => each.name === portName && each.port !== undefined),
  );
  return serving
    ? undefined
    : failed('MissingEndpoints', `endpointslices for ${shown} have no addresses with port name ${quote(portName)}`);
}

async function probe(backends: Backends, backend: Backend, { spec }: APIService): Promise<Availability> {
  const path = spec.group ? `/apis/${spec.group}/${spec.version}` : `/api/${spec.version}`;
  const url = `https://${backend.host}:${backend.port}${path}`;
  // As upstream, this asks only whether something answers: a bad certificate fails the requests themselves.
  const problem = await backends.read({ ...backend, rejectUnauthorized: false }, path).then(
    ({ status }) => (status >= 200 && status < 300 ? '' : `bad status from ${url}: ${status}`),
    (error) => `Get ${quote(url)}: ${networkProblem(error)}`,
  );
  return problem ? failed('FailedDiscoveryCheck', `failing or missing response from ${url}: ${problem}`) : PASSED;
}

/** `backend` is there if it was dialled, in which case the verdict can change without any object changing. */
export async function checkAvailability(
  client: Client,
  backends: Backends,
  apiService: APIService,
): Promise<{ availability: Availability; backend?: Backend }> {
  const service = serviceOf(apiService);
  const problem = backends.dialer.isMapped(service) ? undefined : await serviceProblem(client, service);
  if (problem) return { availability: problem };
  try {
    const backend = await backends.locate(apiService);
    return { availability: await probe(backends, backend, apiService), backend };
  } catch (error) {
    return { availability: failed('FailedDiscoveryCheck', `failing or missing response: ${messageOf(error)}`) };
  }
}
