// Pods' networks, addresses and names.
import { captured, ifPassing, podIn, type Signature, says } from './signature.ts';

export const NETWORK: Signature[] = [
  {
    kind: 'addresses-exhausted',
    severity: 'critical',
    words: [
      'no IP addresses available',
      'failed to assign an IP address',
      'no available IP',
      'No more free affine blocks',
      'InsufficientFreeAddressesInSubnet',
      'no IPs currently available',
    ],
    isOfNode: true,
    read: (line) => ({
      subject: podIn(line),
      seen: 'No IP address was left for new pods',
      advice:
        'Widen the range or the subnet, or run fewer pods on the node. With host-local, look for leaked addresses in /var/lib/cni/networks.',
    }),
  },
  {
    kind: 'addresses-exhausted',
    severity: 'critical',
    words: ['no remaining CIDRs', 'CIDRNotAvailable'],
    read: says('No pod CIDR was left for a node', 'Widen --cluster-cidr, or raise --node-cidr-mask-size.'),
  },
  {
    kind: 'addresses-exhausted',
    severity: 'critical',
    words: ['range is full'],
    read: says(
      'No address or node port was left for a Service',
      'Delete unused Services, add a ServiceCIDR, or widen --service-node-port-range.',
    ),
  },
  {
    kind: 'cni-not-ready',
    severity: 'critical',
    words: [
      'NetworkPluginNotReady',
      'cni plugin not initialized',
      'cni config uninitialized',
      'No CNI configuration file',
      'runtime network not ready',
    ],
    isOfNode: true,
    isMinor: ifPassing,
    read: says(
      'The network plugin (CNI) was not ready, so the node could start no pods',
      'Install a network plugin, or see why its pod does not run on this node. It must write a file to /etc/cni/net.d.',
    ),
  },
  {
    kind: 'cni-failed',
    severity: 'critical',
    words: [
      'failed to setup network for sandbox',
      'failed to set up sandbox container',
      'failed to create pod network sandbox',
    ],
    isOfNode: true,
    isMinor: ifPassing,
    read: (line) => ({
      subject: podIn(line),
      seen: "The network plugin (CNI) could not set up pods' networks",
      quoteAfter: /(?:for sandbox|sandbox container|network sandbox) \S+ /,
      advice: "Read the log of the plugin's pod on this node, and check /etc/cni/net.d and /opt/cni/bin.",
    }),
  },
  {
    kind: 'dns-failure',
    severity: 'warning',
    words: [
      'no such host',
      'server misbehaving',
      'dial tcp: lookup ',
      'UnknownHostException',
      'Temporary failure in name resolution',
      'Name or service not known',
      'getaddrinfo E',
    ],
    isMinor: ifPassing,
    read(line) {
      const item = captured(
        /lookup ([-\w.]+)|UnknownHostException: ([-\w.]+)|getaddrinfo E\w+ ([-\w.]+)|to host ([-\w.]+)/,
        line,
      );
      if (/operation was canceled|context canceled/.test(line)) return undefined;
      return /no such host|UnknownHost|not known|ENOTFOUND/.test(line)
        ? {
            item,
            seen: 'DNS did not know a name',
            advice: 'Check its spelling, and that the Service exists in that namespace.',
          }
        : {
            item,
            seen: 'The DNS server did not answer for a name',
            advice: "Check CoreDNS's pods and its upstream servers, and that no NetworkPolicy blocks port 53.",
          };
    },
  },
  {
    kind: 'dns-failure',
    severity: 'warning',
    words: ['plugin/errors: '],
    isMinor: ifPassing,
    read: says(
      "CoreDNS's upstream servers did not answer",
      "Check the node's resolv.conf, and that pods can reach those servers.",
      /^(?!.* HINFO: ).*(?:i\/o timeout|refused|unreachable|no route)/,
    ),
  },
  {
    kind: 'dns-failure',
    severity: 'critical',
    words: ['plugin/loop: Loop'],
    read: says(
      'CoreDNS forwards to itself, and stopped',
      "Point the kubelet's resolvConf at a file with real servers, such as /run/systemd/resolve/resolv.conf.",
    ),
  },
];
