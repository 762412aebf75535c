// What switching each feature gate does. `npm run generate` makes the table in docs/compatibility.md of it.

export type Support = 'honoured' | 'elsewhere' | 'unseen' | 'fixed';

/** The API server answers as upstream's does, in both positions. */
const HONOURED = `
  AllAlpha AllBeta AllowInsecureKubeletCertificateSigningRequests AnyVolumeDataSource
  ClearingNominatedNodeNameAfterBinding ClusterTrustBundle ClusterTrustBundleProjection ContainerRestartRules
  ContainerStopSignals CoordinatedLeaderElection CrossNamespaceVolumeDataSource DRAAdminAccess DRAConsumableCapacity
  DRADeviceBindingConditions DRADeviceTaints DRAExtendedResource DRAPartitionableDevices DRAPrioritizedList
  DRAResourceClaimDeviceStatus DeploymentReplicaSetTerminatingReplicas DynamicResourceAllocation EnvFiles
  GitRepoVolumeDriver HPAConfigurableTolerance HPAScaleToZero HostnameOverride ImageVolume InPlacePodVerticalScaling
  InPlacePodVerticalScalingAllocatedStatus JobBackoffLimitPerIndex JobManagedBy JobPodReplacementPolicy JobSuccessPolicy
  KubeletFineGrainedAuthz KubeletServiceAccountTokenForCredentialProviders MatchLabelKeysInPodAffinity
  MatchLabelKeysInPodTopologySpread MatchLabelKeysInPodTopologySpreadSelectorMerge MaxUnavailableStatefulSet
  MutableCSINodeAllocatableCount MutatingAdmissionPolicy NodeInclusionPolicyInPodTopologySpread PodDeletionCost
  PodLevelResources PodLifecycleSleepAction PodLifecycleSleepActionAllowZero PodObservedGenerationTracking
  PodTopologyLabelsAdmission PreferSameTrafficDistribution ProcMountType RecoverVolumeExpansionFailure
  RecursiveReadOnlyMounts RelaxedDNSSearchValidation RelaxedEnvironmentVariableValidation RelaxedServiceNameValidation
  ResourceHealthStatus SELinuxChangePolicy SELinuxMount SELinuxMountReadWriteOncePod
  ServiceAccountNodeAudienceRestriction ServiceAccountTokenNodeBinding ServiceTrafficDistribution SidecarContainers
  StrictIPCIDRValidation SupplementalGroupsPolicy TokenRequestServiceAccountUIDValidation TopologyAwareHints
  UserNamespacesPodSecurityStandards UserNamespacesSupport VolumeAttributesClass WatchList`;

/** Only a kubelet, kube-proxy, the scheduler, a controller manager, a client or the logs go by these. */
const ELSEWHERE = `
  AllowDNSOnlyNodeCSR AllowOverwriteTerminationGracePeriodSeconds CPUManagerPolicyAlphaOptions
  CPUManagerPolicyBetaOptions CPUManagerPolicyOptions CSIMigrationPortworx CSIVolumeHealth ClientsAllowCBOR
  ClientsPreferCBOR CloudControllerManagerWebhook ContainerCheckpoint ContextualLogging CronJobsScheduledAnnotation
  CustomCPUCFSQuotaPeriod DRASchedulerFilterTimeout DisableCPUQuotaWithExclusiveCPUs DisableNodeKubeProxyVersion
  EventedPLEG ExecProbeTimeout GracefulNodeShutdown GracefulNodeShutdownBasedOnPodPriority
  HonorPVReclaimPolicy ImageMaximumGCAge InOrderInformers InPlacePodVerticalScalingExclusiveCPUs
  InPlacePodVerticalScalingExclusiveMemory InTreePluginPortworxUnregister InformerResourceVersion
  KubeletCgroupDriverFromCRI KubeletCrashLoopBackOffMax KubeletEnsureSecretPulledImages KubeletInUserNamespace
  KubeletPSI KubeletPodResourcesDynamicResources KubeletPodResourcesGet KubeletPodResourcesListUseActivePods
  KubeletRegistrationGetOnExistsOnly KubeletSeparateDiskGC KubeletTracing LegacySidecarContainers
  LocalStorageCapacityIsolationFSQuotaMonitoring LoggingAlphaOptions LoggingBetaOptions MemoryQoS NFTablesProxyMode
  NodeLogQuery NodeSwap NominatedNodeNameForExpectation OrderedNamespaceDeletion PodAndContainerStatsFromCRI
  PodReadyToStartContainersCondition PreventStaticPodAPIReferences QOSReserved ReduceDefaultCrashLoopBackOffDecay
  ReloadKubeletServerCertificateFile RotateKubeletServerCertificate RuntimeClassInImageCriApi SchedulerAsyncAPICalls
  SchedulerAsyncPreemption SchedulerPopFromBackoffQ SchedulerQueueingHints SeparateTaintEvictionController
  SizeMemoryBackedVolumes StatefulSetSemanticRevisionComparison StorageCapacityScoring SystemdWatchdog
  TopologyManagerPolicyAlphaOptions TopologyManagerPolicyBetaOptions TopologyManagerPolicyOptions VolumeCapacityPriority
  WatchListClient WinDSR WinOverlay WindowsCPUAndMemoryAffinity WindowsGracefulNodeShutdown WindowsHostNetwork`;

/** They change how upstream's API server comes to an answer, or only allow a flag that Coracle refuses. */
const UNSEEN = `
  APIServerTracing APIServingWithRoutine AnonymousAuthConfigurableEndpoints BtreeWatchCache ConcurrentWatchObjectDecode
  ConsistentListFromCache DetectCacheInconsistency DisableAllocatorDualWrite ExternalServiceAccountTokenSigner KMSv1
  ListFromCacheSnapshot ResilientWatchCacheInitialization SeparateCacheWatchRPC SizeBasedListCostEstimate StorageNamespaceIndex
  StreamingCollectionEncodingToJSON StreamingCollectionEncodingToProtobuf StructuredAuthenticationConfiguration
  StructuredAuthenticationConfigurationEgressSelector UnauthenticatedHTTP2DOSMitigation WatchCacheInitializationPostStartHook
  WatchFromStorageWithoutResourceVersion DeclarativeValidation DeclarativeValidationTakeover`;

const LISTS: [Support, string][] = [
  ['honoured', HONOURED],
  ['elsewhere', ELSEWHERE],
  ['unseen', UNSEEN],
];

/** A gate that is in no list, as a new release's are at first, stays at its default. */
export const supportOf = (gate: string): Support =>
  LISTS.find(([, names]) => names.split(/\s+/).includes(gate))?.[0] ?? 'fixed';
