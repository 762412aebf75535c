const object = (apiVersion, kind, name, fields, annotations) => ({
  apiVersion,
  kind,
  metadata: { name, annotations },
  ...fields,
});
const storage = (...rest) => object('storage.k8s.io/v1', ...rest);
const claim = (...rest) => object('v1', 'PersistentVolumeClaim', ...rest);
const accessModes = ['ReadWriteOnce'];
const volume = (name, spec, rest, annotations) =>
  object(
    'v1',
    'PersistentVolume',
    name,
    { spec: { capacity: { storage: '1Gi' }, accessModes, ...spec }, ...rest },
    annotations,
  );

const time = '2020-01-01T00:00:00Z';
const secretRef = { name: 'secret', namespace: 'a' };
const zone = 'failure-domain.beta.kubernetes.io/zone';
const nodeAffinity = {
  required: {
    nodeSelectorTerms: [
      {
        matchExpressions: [{ key: zone, operator: 'In', values: ['a'] }],
        matchFields: [{ key: 'metadata.name', operator: 'In', values: ['a'] }],
      },
    ],
  },
};
const selector = { matchLabels: { [zone]: 'a' }, matchExpressions: [{ key: zone, operator: 'In', values: ['a'] }] };
const csi = { driver: 'csi.example.com', volumeHandle: 'a' };
const resources = { requests: { storage: '1Gi' } };

const sources = {
  hostPath: { path: '/data', type: 'Directory' },
  gcePersistentDisk: { pdName: 'a', partition: 1 },
  awsElasticBlockStore: { volumeID: 'a', partition: 1 },
  glusterfs: { endpoints: 'a', path: 'a', endpointsNamespace: 'a' },
  flocker: { datasetName: 'a' },
  nfs: { server: 'example.com', path: '/a' },
  rbd: { monitors: ['a'], image: 'a', secretRef },
  quobyte: { registry: 'a:1', volume: 'a', tenant: 'a' },
  cephfs: { monitors: ['a'], secretRef },
  iscsi: {
    targetPortal: 'a:1',
    iqn: 'iqn.2001-04.com.example:a',
    lun: 1,
    chapAuthSession: true,
    secretRef,
    initiatorName: 'iqn.2001-04.com.example:b',
  },
  cinder: { volumeID: 'a', secretRef },
  fc: { targetWWNs: ['a'], lun: 1 },
  flexVolume: { driver: 'a', options: { a: 'b' }, secretRef },
  azureFile: { secretName: 'a', shareName: 'a', secretNamespace: 'a' },
  vsphereVolume: { volumePath: 'a' },
  photonPersistentDisk: { pdID: 'a' },
  portworxVolume: { volumeID: 'a' },
  azureDisk: { diskName: 'a', diskURI: 'https://example.com/a.vhd' },
  scaleIO: { gateway: 'a', system: 'a', volumeName: 'a', secretRef },
  storageos: { volumeName: 'a', volumeNamespace: 'a', secretRef },
};

export const samples = [
  ...Object.entries(sources).map(([kind, source]) => volume(kind.toLowerCase(), { [kind]: source })),
  volume(
    'local',
    { local: { path: '/data' }, nodeAffinity, volumeMode: 'Block', persistentVolumeReclaimPolicy: 'Recycle' },
    {},
    { 'volume.beta.kubernetes.io/storage-class': 'fast' },
  ),
  volume('mounted', { nfs: sources.nfs }, {}, { 'volume.beta.kubernetes.io/mount-options': 'ro' }),
  volume(
    'csi',
    {
      csi: {
        ...csi,
        fsType: 'ext4',
        volumeAttributes: { a: 'b' },
        controllerPublishSecretRef: secretRef,
        nodeStageSecretRef: secretRef,
        nodePublishSecretRef: secretRef,
        controllerExpandSecretRef: secretRef,
        nodeExpandSecretRef: secretRef,
      },
      claimRef: { namespace: 'a', name: 'b' },
      storageClassName: 'fast',
      mountOptions: ['ro'],
      volumeAttributesClassName: 'gold',
    },
    { status: { phase: 'Bound', reason: 'Done', message: 'done', lastPhaseTransitionTime: time } },
  ),
  volume('plain-csi', { csi }),
  claim('full', {
    spec: {
      accessModes,
      selector,
      resources: { ...resources, limits: { storage: '2Gi' } },
      volumeName: 'a',
      storageClassName: 'fast',
      volumeMode: 'Block',
      dataSource: { kind: 'PersistentVolumeClaim', name: 'a' },
      volumeAttributesClassName: 'gold',
    },
    status: {
      phase: 'Bound',
      accessModes,
      capacity: { storage: '1Gi' },
      conditions: [{ type: 'Resizing', status: 'True', lastProbeTime: time, lastTransitionTime: time }],
      allocatedResources: { storage: '1Gi' },
      allocatedResourceStatuses: { storage: 'NodeResizePending' },
      currentVolumeAttributesClassName: 'gold',
      modifyVolumeStatus: { targetVolumeAttributesClassName: 'gold', status: 'Pending' },
    },
  }),
  claim('populated', {
    spec: { accessModes, resources, dataSourceRef: { apiGroup: 'example.com', kind: 'Image', name: 'a' } },
  }),
  claim(
    'annotated',
    { spec: { accessModes: ['ReadWriteOncePod'], resources } },
    { 'volume.beta.kubernetes.io/storage-class': 'fast' },
  ),
  storage('StorageClass', 'fast', {
    provisioner: 'example.com/disks',
    parameters: { type: 'ssd' },
    reclaimPolicy: 'Retain',
    mountOptions: ['ro'],
    allowVolumeExpansion: true,
    volumeBindingMode: 'WaitForFirstConsumer',
    allowedTopologies: [{ matchLabelExpressions: [{ key: zone, values: ['a', 'b'] }] }],
  }),
  storage('VolumeAttributesClass', 'gold', { driverName: 'csi.example.com', parameters: { iops: '100' } }),
  storage('CSIDriver', 'csi.example.com', {
    spec: {
      attachRequired: false,
      podInfoOnMount: true,
      volumeLifecycleModes: ['Persistent', 'Ephemeral'],
      storageCapacity: true,
      fsGroupPolicy: 'File',
      tokenRequests: [{ audience: 'a', expirationSeconds: 3600 }],
      requiresRepublish: true,
      seLinuxMount: true,
      nodeAllocatableUpdatePeriodSeconds: 60,
    },
  }),
  storage('CSINode', 'node', {
    spec: {
      drivers: [
        { name: 'csi.example.com', nodeID: 'a', topologyKeys: ['example.com/zone'], allocatable: { count: 8 } },
      ],
    },
  }),
  storage('CSIStorageCapacity', 'room', {
    nodeTopology: selector,
    storageClassName: 'fast',
    capacity: '1Ti',
    maximumVolumeSize: '1Gi',
  }),
  storage('VolumeAttachment', 'named', {
    spec: { attacher: 'csi.example.com', nodeName: 'node', source: { persistentVolumeName: 'a' } },
    status: {
      attached: true,
      attachmentMetadata: { a: 'b' },
      attachError: { time, message: 'failed', errorCode: 8 },
      detachError: { time, message: 'failed' },
    },
  }),
  storage('VolumeAttachment', 'inline', {
    spec: { attacher: 'csi.example.com', nodeName: 'node', source: { inlineVolumeSpec: { accessModes, csi } } },
  }),
];
