import { keyOf } from '../../api/object.ts';
import { deepEqual } from '../../base/json.ts';
import { type Controller, on } from '../../client/controller.ts';
import { yieldAfterScan } from '../../client/yield-after-scan.ts';
import { isPodReady } from '../../rules/pod-status.ts';
import {
  backendOf,
  inheritedLabels,
  onBackendChange,
  podsOf,
  selectsPods,
  TRIGGER_TIME,
  TriggerTimes,
} from './backends.ts';
import { CAPACITY, subsetsOf } from './subsets.ts';

const MANAGED_BY = 'endpoints.kubernetes.io/managed-by';
const OVER_CAPACITY = 'endpoints.kubernetes.io/over-capacity';
const COMPONENT = 'endpoint-controller';

export const endpointsController: Controller = {
  name: 'endpoints-controller',
  eventSource: { component: COMPONENT },
  setUp(context) {
    const { collection } = context;
    const services = collection('v1', 'Service');
    const pods = collection('v1', 'Pod');
    const endpoints = collection('v1', 'Endpoints');
    const triggerTimes = new TriggerTimes();
    /** Endpoints that a user made go with their Service, but may be made before it. */
    const bereaved = new Set<string>();
    return {
      triggers: [
        on(services, ({ object, current }) => {
          if (!current) bereaved.add(keyOf(object.metadata));
          return [keyOf(object.metadata)];
        }),
        on(endpoints, ({ object, old, current }) => (old && current ? [] : [keyOf(object.metadata)])),
        onBackendChange(pods, services),
      ],
      async reconcile(key) {
        const service = services.cache.get(key);
        const old = endpoints.cache.get(key);
        if (!service) {
          if (old && (bereaved.has(key) || old.metadata.labels?.[MANAGED_BY] === COMPONENT))
            await endpoints.delete(old);
          triggerTimes.forget(key);
        }
        bereaved.delete(key);
        if (!service || !selectsPods(service)) return;

        const { publishNotReadyAddresses: all = false, ipFamilies, ports } = service.spec;
        const members = podsOf(service, pods);
        const backends = members.flatMap((pod) => {
          const backend = all || !pod.metadata.deletionTimestamp ? backendOf(service, pod, ipFamilies?.[0]) : undefined;
          return backend ? { ...backend, ready: all || isPodReady(pod) } : [];
        });
        const subsets = subsetsOf(backends, ports !== undefined);
        const labels = { ...inheritedLabels(service), [MANAGED_BY]: COMPONENT };
        const time = triggerTimes.next(key, service, members);
        if (old && deepEqual([old.subsets ?? [], old.metadata.labels], [subsets, labels]))
          return yieldAfterScan(context, members.length);

        const { [TRIGGER_TIME]: _, [OVER_CAPACITY]: __, ...annotations } = old?.metadata.annotations ?? {};
        if (time) annotations[TRIGGER_TIME] = time;
        if (backends.length > CAPACITY) annotations[OVER_CAPACITY] = 'truncated';
        const { name, namespace } = service.metadata;
        const wanted = { metadata: { ...old?.metadata, name, namespace, labels, annotations }, subsets };
        await (old ? endpoints.update(wanted) : endpoints.create(wanted));
        await yieldAfterScan(context, members.length);
      },
    };
  },
};
