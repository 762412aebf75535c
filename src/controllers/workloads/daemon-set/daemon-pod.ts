// The pod that a DaemonSet makes, and the nodes that it belongs on.
import type { DaemonSet } from '../../../api/generated/apps-v1.ts';
import type { Node, Pod, PodSpec, Toleration } from '../../../api/generated/core-v1.ts';
import { isTolerated, selectsNode, untoleratedTaint } from '../../../rules/node-fit.ts';
import { REVISION_HASH } from '../history.ts';
import { podFrom } from '../pod-control.ts';

const GENERATION = 'pod-template-generation';

const tolerating = (effect: string, ...names: string[]): Toleration[] =>
  names.map((name) => ({ key: `node.kubernetes.io/${name}`, operator: 'Exists', effect }));

/** The template's spec, with the tolerations that keep a daemon on a node in trouble. */
export function daemonSpec({ spec: { template } }: DaemonSet): PodSpec {
  const { tolerations = [], hostNetwork } = template.spec;
  const added = [
    ...tolerating('NoExecute', 'not-ready', 'unreachable'),
    ...tolerating('NoSchedule', 'disk-pressure', 'memory-pressure', 'pid-pressure', 'unschedulable'),
    ...(hostNetwork ? tolerating('NoSchedule', 'network-unavailable') : []),
  ];
  const isLike = (a: Toleration) => (b: Toleration) =>
    a.key === b.key && a.effect === b.effect && a.operator === b.operator;
  const given = tolerations.map((each) => added.find(isLike(each)) ?? each);
  return { ...template.spec, tolerations: [...given, ...added.filter((each) => !given.includes(each))] };
}

/** `stay`: a pod that is there may go on, but no new one may come. */
export type Fit = 'run' | 'stay' | 'leave';

export function fitOf(spec: PodSpec, node: Node): Fit {
  if ((spec.nodeName && spec.nodeName !== node.metadata.name) || !selectsNode(spec, node)) return 'leave';
  if (!untoleratedTaint(spec, node)) return 'run';
  return node.spec.taints?.some((taint) => taint.effect === 'NoExecute' && !isTolerated(taint, spec))
    ? 'leave'
    : 'stay';
}

export const generationOf = ({ metadata }: DaemonSet): string | undefined =>
  metadata.annotations?.['deprecated.daemonset.template.generation'];

export const isCurrent = (set: DaemonSet, hash: string, { metadata: { labels } }: Pod): boolean =>
  labels?.[REVISION_HASH] === hash || (generationOf(set) !== undefined && labels?.[GENERATION] === generationOf(set));

/** The scheduler places it, but has only one choice. */
export function daemonPod(set: DaemonSet, hash: string, nodeName: string): Pod {
  const { metadata } = podFrom({ apiVersion: 'apps/v1', kind: 'DaemonSet', ...set.metadata }, set.spec.template);
  const spec = daemonSpec(set);
  const generation = generationOf(set);
  const nodeSelectorTerms = [{ matchFields: [{ key: 'metadata.name', operator: 'In', values: [nodeName] }] }];
  const nodeAffinity = {
    ...spec.affinity?.nodeAffinity,
    requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms },
  };
  return {
    metadata: {
      ...metadata,
      labels: { ...metadata.labels, [REVISION_HASH]: hash, ...(generation && { [GENERATION]: generation }) },
    },
    spec: { ...spec, affinity: { ...spec.affinity, nodeAffinity } },
    status: {},
  };
}

export function targetOf({ spec }: Pod): string | undefined {
  const terms = spec.affinity?.nodeAffinity?.requiredDuringSchedulingIgnoredDuringExecution?.nodeSelectorTerms;
  return (
    spec.nodeName ??
    terms?.flatMap(({ matchFields = [] }) => matchFields).find(({ operator }) => operator === 'In')?.values?.[0]
  );
}
