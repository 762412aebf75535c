// Selectors that select no pod, and the pods that they nearly select.
import type { LabelSelector } from '../../../api/generated/meta-v1.ts';
import { formatSelector } from '../../../api/label-selector.ts';
import { own } from '../../../base/json.ts';
import { perObject } from '../../../base/lazy.ts';
import { subjectOf } from '../../sourced-object.ts';
import { allows, grantsIn } from '../grants.ts';
import type { Inventory } from '../inventory.ts';
import { type Item, isCustom } from '../item.ts';
import type { Verdict } from '../verdict.ts';
import { isHidden } from './missing.ts';
import { isTypo } from './near-miss.ts';
import { type Candidate, podIndexOf } from './pod-index.ts';

/** Labels that a controller gives each pod, and that its template therefore lacks. */
const ADDED_LATER =
  /^((statefulset|apps|batch)\.kubernetes\.io\/.*|job-name|controller-(uid|revision-hash)|.*pod-template-hash)$/;
/** Custom resources that never lead to pods. */
const PASSIVE = /(Monitor|Rule|Route|Certificate|Issuer|Secret|SecretStore|Policy|VirtualService|Grant|Autoscaler)$/;
const POD_SOURCES = [
  ['v1', 'Pod'],
  ['apps/v1', 'Deployment'],
  ['apps/v1', 'StatefulSet'],
  ['apps/v1', 'DaemonSet'],
  ['batch/v1', 'CronJob'],
] as const;

interface NearMiss {
  /** 3 for a slip of the hand, 2 for the workload of the same name, 1 for all labels but one, 0 for the same key. */
  closeness: number;
  words: string;
}

function compare(
  wanted: Record<string, string>,
  name: string | undefined,
  { workload, labels }: Candidate,
): NearMiss[] {
  const terms = Object.entries(wanted);
  const wrong = terms.filter(([key, value]) => own(labels, key) !== value);
  const isNamesake = workload.item.object.metadata.name === name;
  const [key, value] = wrong[0] ?? [];
  if (key === undefined || value === undefined || (wrong.length > 1 && !isNamesake)) return [];
  const whose = subjectOf(workload.item.object);
  const actual = own(labels, key);
  if (actual !== undefined) {
    const closeness = isTypo(value, actual) ? 3 : isNamesake ? 2 : Number(terms.length > 1);
    return [{ closeness, words: `${whose} has ${key}=${actual}` }];
  }
  const other = Object.keys(labels).find((each) => labels[each] === value && !Object.hasOwn(wanted, each));
  if (other) return [{ closeness: isNamesake || isTypo(key, other) ? 3 : 1, words: `${whose} has ${other}=${value}` }];
  return isNamesake || terms.length > 1 ? [{ closeness: 1, words: `the pods of ${whose} lack ${key}` }] : [];
}

const namespacesWithOperands = perObject(
  (inventory: Inventory) =>
    new Set(
      inventory.items
        .filter((each) => isCustom(each) && !PASSIVE.test(each.object.kind))
        .map(({ object }) => object.metadata.namespace),
    ),
);

/** Whether an operator may yet make pods, or label them. A hosted control plane's are never to be seen. */
function mayGetPods(inventory: Inventory, { object: { metadata } }: Item): boolean {
  const { namespace } = metadata;
  if (namespace === 'kube-system' || metadata.ownerReferences || namespacesWithOperands(inventory).has(namespace))
    return true;
  return grantsIn(inventory, namespace).some(
    (grant) =>
      (grant.namespace ?? grant.home) === namespace &&
      POD_SOURCES.some(([, kind]) => allows(grant, kind === 'Pod' ? ['create', 'patch', 'update'] : ['create'], kind)),
  );
}

export interface Selection {
  field: string;
  selector: LabelSelector;
  /** The least closeness of a near miss that makes it a warning where all pods are known. -1 needs none. */
  warnsFrom: number;
}

/** Returns what it selects, unless some of that is only described, and reports it if it selects nothing. */
export function checkSelector(verdict: Verdict, item: Item, { field, selector, warnsFrom }: Selection): Candidate[] {
  const { inventory } = verdict;
  const { namespace, name } = item.object.metadata;
  const index = podIndexOf(inventory);
  const selected = index.select(namespace, selector);
  const text = formatSelector(selector);
  if (selected.some(({ isPrinted }) => isPrinted)) return [];
  if (selected.length > 0 || !text || isHidden(text)) return selected;
  const wanted = Object.fromEntries(
    Object.entries(selector.matchLabels ?? {}).filter(([key]) => !ADDED_LATER.test(key)),
  );
  if (index.select(namespace, { ...selector, matchLabels: wanted }).length > 0) return [];

  const [miss] = [...index.around(namespace, name, wanted)]
    .flatMap((each) => compare(wanted, name, each))
    .sort((a, b) => b.closeness - a.closeness);
  const closeness = miss?.closeness ?? -1;
  const isWhole = POD_SOURCES.every(([apiVersion, kind]) => inventory.isWhole(item, { apiVersion, kind, namespace }));
  if (!isWhole && closeness < 2) return [];
  const isSure = closeness >= Math.max(warnsFrom, isWhole && !mayGetPods(inventory, item) ? -1 : 2);
  const elsewhere = closeness < 2 ? index.selectAnywhere(selector)[0]?.workload.item.object : undefined;
  const hint = elsewhere ? `${subjectOf(elsewhere)} matches, in another namespace` : miss?.words;
  verdict.report(item, {
    kind: 'selects-nothing',
    severity: isSure ? 'warning' : 'info',
    field,
    says: `selects no pod with ${text}${hint ? `; ${hint}` : ''}`,
    advice: `Make ${field} and the pods' labels agree${hint ? `: ${hint}` : ', or deploy the pods that it is for'}.`,
    inferred: isWhole ? [] : ['The input may lack pods, but this one is too close to be chance.'],
  });
  return [];
}
