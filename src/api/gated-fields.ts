const RESTART_RULES = { restartPolicyRules: 'ContainerRestartRules' };
const TERMINATING_REPLICAS = { terminatingReplicas: 'DeploymentReplicaSetTerminatingReplicas' };
const BINDING_CONDITIONS = {
  bindingConditions: 'DRADeviceBindingConditions',
  bindingFailureConditions: 'DRADeviceBindingConditions',
};

/**
 * By message and field, the feature gate without which upstream drops the field. Its executable does not say, so this
 * is written by hand. It keeps some gated fields regardless, such as a claim's tolerations, and those are not here.
 */
export const GATED_FIELDS: Readonly<Record<string, Readonly<Record<string, string>>>> = {
  'apps.v1.DeploymentStatus': TERMINATING_REPLICAS,
  'apps.v1.ReplicaSetStatus': TERMINATING_REPLICAS,
  'apps.v1.RollingUpdateStatefulSetStrategy': { maxUnavailable: 'MaxUnavailableStatefulSet' },
  'autoscaling.v2.HPAScalingRules': { tolerance: 'HPAConfigurableTolerance' },
  'coordination.v1.LeaseSpec': { strategy: 'CoordinatedLeaderElection', preferredHolder: 'CoordinatedLeaderElection' },
  'core.v1.Container': RESTART_RULES,
  'core.v1.ContainerStatus': { allocatedResourcesStatus: 'ResourceHealthStatus' },
  'core.v1.EnvVarSource': { fileKeyRef: 'EnvFiles' },
  'core.v1.EphemeralContainerCommon': RESTART_RULES,
  'core.v1.Lifecycle': { stopSignal: 'ContainerStopSignals' },
  'core.v1.PodSpec': { hostnameOverride: 'HostnameOverride' },
  'core.v1.PodStatus': { extendedResourceClaimStatus: 'DRAExtendedResource' },
  'core.v1.VolumeProjection': {
    clusterTrustBundle: 'ClusterTrustBundleProjection',
    podCertificate: 'PodCertificateRequest',
  },
  'core.v1.VolumeSource': { image: 'ImageVolume' },
  'resource.v1.AllocatedDeviceStatus': { shareID: 'DRAConsumableCapacity' },
  'resource.v1.AllocationResult': { allocationTimestamp: 'DRADeviceBindingConditions' },
  'resource.v1.Device': {
    ...BINDING_CONDITIONS,
    allNodes: 'DRAPartitionableDevices',
    allowMultipleAllocations: 'DRAConsumableCapacity',
    bindsToNode: 'DRADeviceBindingConditions',
    consumesCounters: 'DRAPartitionableDevices',
    nodeName: 'DRAPartitionableDevices',
    nodeSelector: 'DRAPartitionableDevices',
    taints: 'DRADeviceTaints',
  },
  'resource.v1.DeviceCapacity': { requestPolicy: 'DRAConsumableCapacity' },
  'resource.v1.DeviceClassSpec': { extendedResourceName: 'DRAExtendedResource' },
  'resource.v1.DeviceRequestAllocationResult': {
    ...BINDING_CONDITIONS,
    consumedCapacity: 'DRAConsumableCapacity',
    shareID: 'DRAConsumableCapacity',
  },
  'resource.v1.DeviceSubRequest': { capacity: 'DRAConsumableCapacity' },
  'resource.v1.ExactDeviceRequest': { capacity: 'DRAConsumableCapacity' },
  'resource.v1.ResourceSliceSpec': {
    perDeviceNodeSelection: 'DRAPartitionableDevices',
    sharedCounters: 'DRAPartitionableDevices',
  },
  'storage.v1.CSIDriverSpec': { nodeAllocatableUpdatePeriodSeconds: 'MutableCSINodeAllocatableCount' },
  'storage.v1.VolumeError': { errorCode: 'MutableCSINodeAllocatableCount' },
};
