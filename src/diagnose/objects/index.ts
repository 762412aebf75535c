// The verdict on objects: references that lead nowhere or cannot work, and whatever is stuck.
import { checkContainers } from '../detectors/containers.ts';
import type { Finding } from '../finding.ts';
import { Inventory } from './inventory.ts';
import type { Item } from './item.ts';
import { checkAdmissionPolicies } from './references/admission-policies.ts';
import { checkAutoscalers } from './references/autoscalers.ts';
import { checkBindings } from './references/bindings.ts';
import { checkClaims } from './references/claims.ts';
import { checkDeviceClasses } from './references/devices.ts';
import { checkApiServices, checkDefinitions, checkWebhooks } from './references/extensions.ts';
import { checkOwners } from './references/owners.ts';
import { checkPodReferences } from './references/pods.ts';
import { checkPolicies } from './references/policies.ts';
import { checkProbes } from './references/probes.ts';
import { checkQuantities } from './references/quantities.ts';
import { checkServices } from './references/services.ts';
import { checkCustomResources } from './stuck/custom-resources.ts';
import { checkFinalizers } from './stuck/finalizers.ts';
import { checkLoneEvents } from './stuck/lone-events.ts';
import { checkNamespaces } from './stuck/namespaces.ts';
import { checkNodes } from './stuck/nodes.ts';
import { checkPods } from './stuck/pods.ts';
import { checkRefusals } from './stuck/refusals.ts';
import { checkJobs, checkRollouts } from './stuck/rollouts.ts';
import { tooYoungIn } from './too-young.ts';
import { Verdict } from './verdict.ts';

/** Failed calls to a webhook are an effect of its fault if that is known, and otherwise the cause of what was refused. */
function linkWebhooks(broken: Map<string, Finding>, fromLogs: readonly Finding[]): void {
  for (const finding of fromLogs.filter(({ kind }) => kind === 'webhook-unavailable')) {
    const name = finding.subjects[0]?.replace(/^Webhook /, '') ?? '';
    const cause = broken.get(name);
    if (!cause) broken.set(name, finding);
    else if (cause.kind !== finding.kind) finding.causedBy.push(cause);
  }
}

/** The order is from causes to symptoms, since a symptom looks for its cause among what has been found. */
export function objectFindings(
  items: readonly Item[],
  fromLogs: readonly Finding[],
  redact: (text: string) => string,
  now: number,
): { findings: Finding[]; tooYoung: string[] } {
  const verdict = new Verdict(new Inventory(items, now), redact);
  checkPodReferences(verdict);
  checkProbes(verdict);
  checkQuantities(verdict);
  checkServices(verdict);
  checkPolicies(verdict);
  checkBindings(verdict);
  checkAdmissionPolicies(verdict);
  checkOwners(verdict);
  checkDeviceClasses(verdict);
  const claims = checkClaims(verdict);
  const nodes = checkNodes(verdict);

  checkJobs(verdict);
  checkContainers(verdict);
  checkPods(verdict, nodes, claims);
  const webhooks = checkWebhooks(verdict);
  linkWebhooks(webhooks, fromLogs);
  checkRefusals(verdict, webhooks);
  checkRollouts(verdict);
  checkAutoscalers(verdict);
  checkDefinitions(verdict);
  const apis = checkApiServices(verdict);
  checkNamespaces(verdict, checkFinalizers(verdict, nodes), apis);
  checkLoneEvents(verdict);
  checkCustomResources(verdict);
  return { findings: verdict.findings, tooYoung: tooYoungIn(verdict) };
}
