// Nodes that cannot join their cluster, or that fall silent.
import { captured, ifBrief, ifPassing, podIn, type Signature, says } from './signature.ts';

const CHECK_KUBELET = 'Check that the machine and its kubelet run, and can reach the API server.';
const NODE_NAME =
  /\bnode"?[=:]"([-\w.]+)|"node":\{"name":"([-\w.]+)|[Nn]ode ([-\w.]+) (?:status is now|is NotReady|is unresponsive|hasn't been)|for node ([-\w.]+)/;

export const MEMBERSHIP: Signature[] = [
  {
    kind: 'join-refused',
    severity: 'critical',
    words: ['Node password rejected', 'Node password validation failed'],
    isOfNode: true,
    read: says(
      'The server knows this node name with another password',
      'Give the node a name of its own, or delete the old Node and its Secret NAME.node-password in kube-system.',
    ),
  },
  {
    kind: 'join-refused',
    severity: 'critical',
    words: [
      'could not find a JWS signature',
      'is invalid for this cluster or it has expired',
      'token CA hash does not match',
      'encrypted with different token',
    ],
    isOfNode: true,
    read: says(
      "The join token has expired, or is another cluster's",
      "Make a new one with kubeadm token create. For k3s, use the one in the server's data directory.",
    ),
  },
  {
    kind: 'node-unregistered',
    severity: 'warning',
    words: [
      'Unable to register node',
      'Error getting node',
      'Error getting the current node',
      'failed to get CA certs',
    ],
    isOfNode: true,
    isSymptom: true,
    isMinor: ifPassing,
    read: says(
      'A node could not register with the API server',
      "Check that the API server is up, that the node can reach it, and the kubelet's credentials and node name.",
      /to register node|node \S+ not found|CA certs/,
    ),
  },
  {
    kind: 'node-not-ready',
    severity: 'critical',
    words: [
      ' is unresponsive',
      ' is NotReady',
      "hasn't been updated",
      'stopped posting node status',
      'all Nodes are not-Ready',
      'NodeNotReady',
    ],
    isInObjects: true,
    read(line) {
      // That is also so before the first node of a new cluster is ready.
      if (line.includes('all Nodes are')) return { seen: 'No node was ready', advice: CHECK_KUBELET, isMinor: ifBrief };
      if (
        !/Taint queue|node_lifecycle_controller|stopped posting|status is now: NodeNotReady|Recording status change/.test(
          line,
        )
      )
        return undefined;
      if (/kubelet_node_status|setters\.go/.test(line)) return undefined;
      const name = captured(NODE_NAME, line);
      // A node that has just joined is queued for a taint too.
      const isVague = line.includes(' is NotReady');
      return {
        subject: name && `Node ${name}`,
        seen: `${name ? `The node ${name}` : 'A node'} stopped posting its status, or was not ready`,
        advice: CHECK_KUBELET,
        isVague,
        isMinor: isVague ? ifPassing : undefined,
      };
    },
  },
  {
    kind: 'taint-evicted',
    severity: 'warning',
    words: ['Deleting pod', 'is deleting pod', 'is deleting Pod'],
    read(line) {
      if (!/taint_eviction|taint_manager|taint-eviction|NoExecuteTaintManager/.test(line)) return undefined;
      return {
        seen: 'Pods were deleted for a NoExecute taint on their node',
        item: podIn(line)?.slice('Pod '.length) ?? captured(/deleting Pod: ([-\w./]+)/, line),
        advice: 'A node gets such a taint when it is not ready or is silent. See why with kubectl describe node.',
      };
    },
  },
  {
    kind: 'node-status-failed',
    severity: 'warning',
    words: [
      'Unable to update node status',
      'Error updating node status',
      'Failed to update lease',
      'Failed to ensure lease exists',
      'ailed to update node lease',
    ],
    isOfNode: true,
    isSymptom: true,
    isMinor: ifPassing,
    read: says(
      'A kubelet could not post its status or renew its Lease, which makes its node NotReady',
      'Check that the API server is up, and that the node can reach it.',
      // Leaders and API servers have Leases too.
      /^(?!.*has been modified).*(?:node status|node[- ]lease)/,
    ),
  },
];
