// What the API server calls out to: webhooks, aggregated APIs and conversion.
import type { ServiceReference } from '../../../api/generated/apiregistration-v1.ts';
import { keyOf } from '../../../api/object.ts';
import { availabilityOf } from '../../../rules/api-service.ts';
import type { Finding } from '../../finding.ts';
import { type Item, MINUTE, timeOf } from '../item.ts';
import type { Verdict } from '../verdict.ts';
import { podIndexOf } from './pod-index.ts';
import { followService } from './services.ts';

const ADMISSION = 'admissionregistration.k8s.io/v1';
const STARTING_MS = 2 * MINUTE;

/** The finding, if any, that explains why calls to a Service fail. */
function checkBackend(
  verdict: Verdict,
  item: Item,
  service: ServiceReference | undefined,
  at: string,
): Finding | undefined {
  if (!service || item.coverage?.mappedServices?.includes(keyOf(service))) return undefined;
  const { namespace, name, port = 443 } = service;
  const own = followService(verdict, item, { namespace, name, port, field: `${at}.name`, portField: `${at}.port` });
  const found = verdict.inventory.find({ apiVersion: 'v1', kind: 'Service', namespace, name });
  const matchLabels = found?.object.spec.selector;
  if (own || !found || !matchLabels) return own;
  const servers = podIndexOf(verdict.inventory).select(namespace, { matchLabels });
  return [found, ...servers.map(({ workload }) => workload.item)].map((each) => verdict.troubleOf(each)).find(Boolean);
}

/** Returns what is wrong with each webhook, by its name. */
export function checkWebhooks(verdict: Verdict): Map<string, Finding> {
  const { inventory } = verdict;
  const broken = new Map<string, Finding>();
  for (const item of [
    ...inventory.staying(ADMISSION, 'MutatingWebhookConfiguration'),
    ...inventory.staying(ADMISSION, 'ValidatingWebhookConfiguration'),
  ]) {
    for (const [index, { name, clientConfig }] of (item.object.webhooks ?? []).entries()) {
      const finding = checkBackend(verdict, item, clientConfig.service, `webhooks[${index}].clientConfig.service`);
      if (finding) broken.set(name, finding);
    }
  }
  return broken;
}

export function checkDefinitions(verdict: Verdict): void {
  for (const item of verdict.inventory.staying('apiextensions.k8s.io/v1', 'CustomResourceDefinition')) {
    const { spec, status } = item.object;
    checkBackend(
      verdict,
      item,
      spec.conversion?.webhook?.clientConfig?.service,
      'spec.conversion.webhook.clientConfig.service',
    );
    const refusal = status.conditions?.find((each) => each.type === 'NamesAccepted' && each.status === 'False');
    if (refusal)
      verdict.report(item, {
        kind: 'status-failed',
        field: 'spec.names',
        says: `has names that were not accepted: ${refusal.message}`,
        message: refusal.message,
        advice: 'Choose names that no other definition in its group has.',
      });
  }
}

/** Returns what is wrong with each API, by its group and version. */
export function checkApiServices(verdict: Verdict): Map<string, Finding> {
  const broken = new Map<string, Finding>();
  for (const item of verdict.inventory.staying('apiregistration.k8s.io/v1', 'APIService')) {
    const { service, group, version } = item.object.spec;
    let finding = checkBackend(verdict, item, service, 'spec.service');
    const { status, reason, message, lastTransitionTime } = availabilityOf(item.object) ?? {};
    const since = timeOf(lastTransitionTime);
    const isStarting =
      reason !== 'ServiceNotFound' && verdict.inventory.times.lasted(item, since, STARTING_MS) === 'no';
    if (status === 'False' && !isStarting)
      finding = verdict.reportUnder(finding, item, {
        kind: 'api-unavailable',
        field: 'spec.service',
        says: `is not available: ${message ?? reason}`,
        message,
        since,
        advice:
          'Repair the pods behind its Service, or delete it. Until then discovery fails and no namespace can be deleted.',
      });
    if (finding) broken.set(`${group}/${version}`, finding);
  }
  return broken;
}
