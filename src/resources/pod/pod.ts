import type { Pod } from '../../api/generated/core-v1.ts';
import { defineResource, type StreamSubresource, type Verb } from '../../registry/resource.ts';
import { isPodTerminal } from '../../rules/pod-status.ts';
import { qosClass } from '../../rules/qos.ts';
import { hostnameWarnings } from '../name-warnings.ts';
import { mergeLabelKeys } from './affinity.ts';
import { copyAppArmorAnnotations, copyAppArmorFields } from './annotations.ts';
import { binding } from './binding.ts';
import { podColumns, podRowConditions } from './columns.ts';
import { setCondition } from './conditions.ts';
import { defaultPod } from './defaults.ts';
import { eviction } from './eviction.ts';
import { ephemeralContainers, resize } from './spec-subresources.ts';
import { podStatus } from './status.ts';
import { countSpecChange, keepStatus, validatePodUpdate } from './update.ts';
import { validateNewPod } from './validate.ts';
import { podWarnings } from './warnings.ts';

const stream = (kind: string, verbs: Verb[] = ['create', 'get']): StreamSubresource => ({
  type: 'stream',
  kind,
  verbs,
});

export const pods = defineResource<Pod>({
  group: '',
  version: 'v1',
  kind: 'Pod',
  plural: 'pods',
  shortNames: ['po'],
  categories: ['all'],
  namespaced: true,
  defaults: defaultPod,
  sharesSpec: true,
  prepareCreate(draft, context) {
    const { metadata, spec } = draft;
    if (context.release.has.podGeneration) metadata.generation = 1;
    draft.status = { phase: 'Pending', qosClass: qosClass(spec) };
    if (spec.schedulingGates) {
      const message = 'Scheduling is blocked due to non-empty scheduling gates';
      setCondition(
        draft.status,
        { type: 'PodScheduled', status: 'False', reason: 'SchedulingGated', message },
        context.now,
      );
    }
    mergeLabelKeys(spec, metadata.labels, context.release);
    for (const warning of copyAppArmorAnnotations(draft)) context.warn(warning);
    if (!context.release.has.appArmorOnlyInFields) copyAppArmorFields(draft);
  },
  prepareUpdate(draft, old, { release }) {
    keepStatus(draft, old, release);
    countSpecChange(draft, old, release);
  },
  resetFields: [['status']],
  validate: validateNewPod,
  validateUpdate: validatePodUpdate,
  warnings: (pod, old, release) =>
    old ? [] : [...hostnameWarnings(pod, "the Pod's hostname"), ...podWarnings(pod, '', release)],
  gracePeriod(pod, requested) {
    const { spec } = pod;
    if (!spec.nodeName || isPodTerminal(pod)) return 0;
    const seconds = requested ?? spec.terminationGracePeriodSeconds ?? 0;
    return seconds < 0 ? 1 : seconds;
  },
  returnsDeletedObject: true,
  columns: podColumns,
  rowConditions: podRowConditions,
  selectableFields: {
    'spec.nodeName': ({ spec }) => spec.nodeName ?? '',
    'spec.host': ({ spec }) => spec.nodeName ?? '',
    'spec.restartPolicy': ({ spec }) => spec.restartPolicy ?? '',
    'spec.schedulerName': ({ spec }) => spec.schedulerName ?? '',
    'spec.serviceAccountName': ({ spec }) => spec.serviceAccountName ?? '',
    'spec.hostNetwork': ({ spec }) => String(spec.hostNetwork ?? false),
    'status.phase': ({ status }) => status.phase ?? '',
    'status.podIP': ({ status }) => status.podIP ?? '',
    // Upstream accepts this field but gives it no value.
    'status.podIPs': () => '',
    'status.nominatedNodeName': ({ status }) => status.nominatedNodeName ?? '',
  },
  unknownFieldMessage: (field) => `field label not supported: ${field}`,
  subresources: {
    attach: stream('PodAttachOptions'),
    binding,
    ephemeralcontainers: ephemeralContainers,
    eviction,
    exec: stream('PodExecOptions'),
    log: stream('Pod', ['get']),
    portforward: stream('PodPortForwardOptions'),
    proxy: stream('PodProxyOptions', ['create', 'delete', 'get', 'patch', 'update']),
    resize: { ...resize, gate: 'InPlacePodVerticalScaling' },
    status: podStatus,
  },
});
