const kindOf =
  (apiVersion, kind) =>
  (name, fields, metadata = {}) => ({ apiVersion, kind, metadata: { name, ...metadata }, ...fields });
const service = kindOf('v1', 'Service');
const slice = kindOf('discovery.k8s.io/v1', 'EndpointSlice');
const networking = (kind, ...rest) => kindOf('networking.k8s.io/v1', kind)(...rest);

const condition = {
  type: 'Ready',
  status: 'True',
  reason: 'Up',
  message: 'up',
  lastTransitionTime: '2020-01-01T00:00:00Z',
};
const selector = { matchLabels: { app: 'a' }, matchExpressions: [{ key: 'tier', operator: 'In', values: ['web'] }] };
const targetRef = { kind: 'Pod', name: 'a' };
const balancerPorts = [{ port: 80, protocol: 'TCP', error: 'Failed' }];
const backend = { service: { name: 'web', port: { number: 80 } } };

export const samples = [
  service(
    'internal',
    {
      spec: {
        type: 'ClusterIP',
        clusterIP: '127.96.0.10',
        clusterIPs: ['127.96.0.10'],
        ipFamilies: ['IPv4'],
        ipFamilyPolicy: 'PreferDualStack',
        selector: { app: 'a' },
        ports: [
          { name: 'http', port: 80, targetPort: 'http', appProtocol: 'kubernetes.io/h2c' },
          { name: 'dns', port: 53, protocol: 'UDP', targetPort: 5353 },
        ],
        externalIPs: ['192.0.2.1'],
        sessionAffinity: 'ClientIP',
        sessionAffinityConfig: { clientIP: { timeoutSeconds: 60 } },
        internalTrafficPolicy: 'Local',
        trafficDistribution: 'PreferClose',
        publishNotReadyAddresses: true,
      },
    },
    {
      annotations: {
        'service.kubernetes.io/topology-mode': 'Auto',
        'service.kubernetes.io/topology-aware-hints': 'Auto',
      },
    },
  ),
  service('headless', { spec: { clusterIP: 'None', selector: { app: 'a' } } }),
  service('manual', { spec: { clusterIP: 'None', ipFamilies: ['IPv6', 'IPv4'], ports: [{ port: 80 }] } }),
  service('alias', { spec: { type: 'ExternalName', externalName: 'example.com.' } }),
  service('exposed', {
    spec: {
      type: 'NodePort',
      clusterIP: '127.96.0.11',
      ports: [
        { name: 'tcp', port: 53, nodePort: 30010 },
        { name: 'udp', port: 53, protocol: 'UDP', nodePort: 30010 },
      ],
    },
  }),
  service('balanced', {
    spec: {
      type: 'LoadBalancer',
      clusterIP: '127.96.0.12',
      ports: [{ port: 80, nodePort: 30020 }],
      externalTrafficPolicy: 'Local',
      healthCheckNodePort: 30030,
      loadBalancerIP: '192.0.2.2',
      loadBalancerClass: 'example.com/balancer',
      loadBalancerSourceRanges: ['192.0.2.0/24'],
    },
    status: {
      loadBalancer: {
        ingress: [{ ip: '192.0.2.2', ipMode: 'Proxy', ports: balancerPorts }, { hostname: 'example.com' }],
      },
      conditions: [condition],
    },
  }),
  service(
    'direct',
    {
      spec: {
        type: 'LoadBalancer',
        clusterIP: '127.96.0.13',
        allocateLoadBalancerNodePorts: false,
        ports: [{ port: 80 }],
      },
    },
    { annotations: { 'service.beta.kubernetes.io/load-balancer-source-ranges': '192.0.2.0/24, 10.0.0.0/8' } },
  ),
  networking('IPAddress', '192.0.2.9', {
    spec: { parentRef: { group: 'example.com', resource: 'gateways', namespace: 'a', name: 'b' } },
  }),
  networking('ServiceCIDR', 'single', { spec: { cidrs: ['127.97.0.0/24'] }, status: { conditions: [condition] } }),
  networking('ServiceCIDR', 'dual', { spec: { cidrs: ['127.98.0.0/24', '2001:db8::/112'] } }),
  kindOf('v1', 'Endpoints')('web', {
    subsets: [
      {
        addresses: [{ ip: '192.0.2.1', hostname: 'a', nodeName: 'node', targetRef }],
        notReadyAddresses: [{ ip: '2001:db8::1' }],
        ports: [
          { name: 'http', port: 80, appProtocol: 'http' },
          { name: 'dns', port: 53, protocol: 'UDP' },
        ],
      },
      { addresses: [{ ip: '192.0.2.2' }], ports: [{ port: 80 }] },
    ],
  }),
  slice('four', {
    addressType: 'IPv4',
    endpoints: [
      {
        addresses: ['192.0.2.1'],
        conditions: { ready: true, serving: true, terminating: false },
        hostname: 'a',
        nodeName: 'node',
        zone: 'a',
        targetRef,
        deprecatedTopology: { a: 'b' },
        hints: { forZones: [{ name: 'a' }], forNodes: [{ name: 'node' }] },
      },
    ],
    ports: [{ name: 'http', port: 80, protocol: 'TCP', appProtocol: 'http' }, { port: 81 }],
  }),
  slice('six', { addressType: 'IPv6', endpoints: [{ addresses: ['2001:db8::1'] }] }),
  slice('named', { addressType: 'FQDN', endpoints: [{ addresses: ['example.com'] }] }),
  networking('Ingress', 'routed', {
    spec: {
      ingressClassName: 'web',
      tls: [{ hosts: ['example.com', '*.example.com'], secretName: 'tls' }],
      rules: [
        {
          host: 'example.com',
          http: {
            paths: [
              { path: '/a', pathType: 'Prefix', backend },
              { pathType: 'ImplementationSpecific', backend: { service: { name: 'web', port: { name: 'http' } } } },
            ],
          },
        },
        { host: '*.example.com', http: { paths: [{ path: '/b', pathType: 'Exact', backend }] } },
      ],
    },
    status: { loadBalancer: { ingress: [{ ip: '192.0.2.2', hostname: 'example.com', ports: balancerPorts }] } },
  }),
  networking(
    'Ingress',
    'fallback',
    { spec: { defaultBackend: { resource: { apiGroup: 'example.com', kind: 'Bucket', name: 'a' } } } },
    { annotations: { 'kubernetes.io/ingress.class': 'web' } },
  ),
  networking('IngressClass', 'local', {
    spec: {
      controller: 'example.com/ingress',
      parameters: { apiGroup: 'example.com', kind: 'Settings', name: 'a', scope: 'Namespace', namespace: 'a' },
    },
  }),
  networking('IngressClass', 'global', {
    spec: { controller: 'example.com/ingress', parameters: { kind: 'Settings', name: 'a' } },
  }),
  networking('NetworkPolicy', 'fence', {
    spec: {
      podSelector: selector,
      policyTypes: ['Ingress', 'Egress'],
      ingress: [
        {
          ports: [{ port: 80, endPort: 90, protocol: 'UDP' }, { port: 'http' }],
          from: [{ podSelector: selector, namespaceSelector: { matchLabels: { a: 'b' } } }],
        },
      ],
      egress: [{ ports: [{}], to: [{ ipBlock: { cidr: '10.0.0.0/8', except: ['10.1.0.0/16'] } }] }],
    },
  }),
];
