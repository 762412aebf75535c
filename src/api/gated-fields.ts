const CONTAINER = { resizePolicy: 'InPlacePodVerticalScaling', restartPolicyRules: 'ContainerRestartRules' };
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
  'core.v1.Container': CONTAINER,
  'core.v1.ContainerStatus': {
    allocatedResources: 'InPlacePodVerticalScaling',
    allocatedResourcesStatus: 'ResourceHealthStatus',
    resources: 'InPlacePodVerticalScaling',
    user: 'SupplementalGroupsPolicy',
    volumeMounts: 'RecursiveReadOnlyMounts',
  },
  'core.v1.EnvVarSource': { fileKeyRef: 'EnvFiles' },
  'core.v1.EphemeralContainerCommon': CONTAINER,
  'core.v1.Lifecycle': { stopSignal: 'ContainerStopSignals' },
  'core.v1.PodAffinityTerm': {
    matchLabelKeys: 'MatchLabelKeysInPodAffinity',
    mismatchLabelKeys: 'MatchLabelKeysInPodAffinity',
  },
  'core.v1.PodCondition': { observedGeneration: 'PodObservedGenerationTracking' },
  'core.v1.PodSecurityContext': {
    seLinuxChangePolicy: 'SELinuxChangePolicy',
    supplementalGroupsPolicy: 'SupplementalGroupsPolicy',
  },
  'core.v1.PodSpec': {
    hostUsers: 'UserNamespacesSupport',
    hostnameOverride: 'HostnameOverride',
    resourceClaims: 'DynamicResourceAllocation',
    resources: 'PodLevelResources',
  },
  'core.v1.PodStatus': {
    extendedResourceClaimStatus: 'DRAExtendedResource',
    observedGeneration: 'PodObservedGenerationTracking',
    resourceClaimStatuses: 'DynamicResourceAllocation',
  },
  'core.v1.ServiceSpec': { trafficDistribution: 'ServiceTrafficDistribution' },
  'core.v1.TopologySpreadConstraint': {
    matchLabelKeys: 'MatchLabelKeysInPodTopologySpread',
    nodeAffinityPolicy: 'NodeInclusionPolicyInPodTopologySpread',
    nodeTaintsPolicy: 'NodeInclusionPolicyInPodTopologySpread',
  },
  'core.v1.VolumeMount': { recursiveReadOnly: 'RecursiveReadOnlyMounts' },
  'core.v1.VolumeProjection': {
    clusterTrustBundle: 'ClusterTrustBundleProjection',
    podCertificate: 'PodCertificateRequest',
  },
  'core.v1.VolumeSource': { image: 'ImageVolume' },
  'discovery.v1.Endpoint': { hints: 'TopologyAwareHints' },
  'discovery.v1.EndpointHints': { forNodes: 'PreferSameTrafficDistribution' },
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
  'resource.v1.DeviceRequest': { firstAvailable: 'DRAPrioritizedList' },
  'resource.v1.DeviceRequestAllocationResult': {
    ...BINDING_CONDITIONS,
    adminAccess: 'DRAAdminAccess',
    consumedCapacity: 'DRAConsumableCapacity',
    shareID: 'DRAConsumableCapacity',
  },
  'resource.v1.DeviceSubRequest': { capacity: 'DRAConsumableCapacity' },
  'resource.v1.ExactDeviceRequest': { adminAccess: 'DRAAdminAccess', capacity: 'DRAConsumableCapacity' },
  'resource.v1.ResourceClaimStatus': { devices: 'DRAResourceClaimDeviceStatus' },
  'resource.v1.ResourceSliceSpec': {
    perDeviceNodeSelection: 'DRAPartitionableDevices',
    sharedCounters: 'DRAPartitionableDevices',
  },
  'storage.v1.CSIDriverSpec': {
    nodeAllocatableUpdatePeriodSeconds: 'MutableCSINodeAllocatableCount',
    seLinuxMount: 'SELinuxMountReadWriteOncePod',
  },
  'storage.v1.VolumeError': { errorCode: 'MutableCSINodeAllocatableCount' },
};
