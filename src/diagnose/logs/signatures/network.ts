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
    kind: 'cni-failed',
    severity: 'critical',
    words: ['pod cidr not assigned'],
    read: says(
      'The network plugin (CNI) found no pod CIDR on its node',
      'Give kube-controller-manager --allocate-node-cidrs and --cluster-cidr (--pod-network-cidr for kubeadm).',
    ),
  },
  {
    kind: 'kube-proxy-failed',
    severity: 'warning',
    words: ['Failed to execute iptables-restore', 'nftables sync failed'],
    isOfNode: true,
    isMinor: ifPassing,
    read: (line) => ({
      seen: 'kube-proxy could not write its rules, so Services did not follow their pods',
      advice: line.includes('xtables lock')
        ? 'Find the other program that holds the xtables lock.'
        : "Check the node's netfilter modules, and that all its programs use one of iptables-legacy and iptables-nft.",
    }),
  },
  {
    kind: 'kubelet-unreachable',
    severity: 'warning',
    words: [':10250: connect: ', ':10250: i/o timeout'],
    isMinor: ifPassing,
    read: (line) => ({
      seen: 'A kubelet could not be reached, so logs, exec or metrics failed',
      item: captured(/dial tcp ([-\w.:[\]]+):10250/, line),
      advice: "Check that it runs, and that port 10250 is open on the node's InternalIP.",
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
      'host not found in upstream',
    ],
    isMinor: ifPassing,
    read(line) {
      const item = captured(
        /lookup ([-\w.]+)|UnknownHostException: ([-\w.]+)|getaddrinfo E\w+ ([-\w.]+)|(?:to host |in upstream ")([-\w.]+)/,
        line,
      );
      if (/operation was canceled|context canceled/.test(line)) return undefined;
      return /no such host|UnknownHost|not known|ENOTFOUND|host not found/.test(line)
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
