import type { Node } from '../../api/generated/core-v1.ts';
import { quote } from '../../api/go-format.ts';
import { deepEqual, own } from '../../base/json.ts';
import type { Restriction } from './restriction.ts';

const RESERVED_LABEL = /(?:^|\.)(?:kubernetes|k8s)\.io\//;
const KUBELET_DOMAIN = /(?:^|\.)(?:kubelet|node)\.kubernetes\.io\//;
const KUBELET_LABEL =
  /^(?:kubernetes\.io\/(?:hostname|os|arch)|beta\.kubernetes\.io\/(?:instance-type|os|arch)|(?:topology|failure-domain\.beta)\.kubernetes\.io\/(?:zone|region))$/;

/** The changed labels with which a node could draw other people's pods to itself. */
function forbiddenLabels(node: Node, old: Node | undefined): string {
  const now = node.metadata.labels;
  const before = old?.metadata.labels;
  return Object.keys({ ...now, ...before })
    .filter((key) => own(now, key) !== own(before, key))
    .filter((key) => RESERVED_LABEL.test(key) && !KUBELET_DOMAIN.test(key) && !KUBELET_LABEL.test(key))
    .sort()
    .join(', ');
}

export const nodes: Restriction = ({ name, object, oldObject }, self) => {
  const node = object as Node | undefined;
  const old = oldObject as Node | undefined;
  const mayNot = `node ${quote(self)} is not allowed to`;
  if (name !== self) return `${mayNot} modify node ${quote(name)}`;
  if (!node) return undefined;
  const labels = forbiddenLabels(node, old);
  const { configSource, taints } = node.spec;
  if (!old && configSource) return `${mayNot} create pods with a non-nil configSource`;
  if (!old) return labels && `${mayNot} set the following labels: ${labels}`;
  if (configSource && !deepEqual(configSource, old.spec.configSource))
    return `${mayNot} update configSource to a new non-nil configSource`;
  if (!deepEqual(taints, old.spec.taints)) return `${mayNot} modify taints`;
  if (!deepEqual(node.metadata.ownerReferences, old.metadata.ownerReferences))
    return `${mayNot} modify ownerReferences`;
  return labels && `is not allowed to modify labels: ${labels}`;
};
