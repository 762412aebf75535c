// kube-apiserver's --allow-privileged=false.
import type { PodSpec } from '../../api/generated/core-v1.ts';
import type { KubeObject } from '../../api/object.ts';
import type { Check } from '../../api/validation/check.ts';
import { own } from '../../base/json.ts';
import type { Resource, UpdateStrategy } from '../../registry/resource.ts';
import { eachContainer } from './containers.ts';

const IN_TEMPLATE = 'spec.template.spec';
const POD_SPECS: Record<string, string> = {
  Pod: 'spec',
  PodTemplate: 'template.spec',
  CronJob: `spec.jobTemplate.${IN_TEMPLATE}`,
  DaemonSet: IN_TEMPLATE,
  Deployment: IN_TEMPLATE,
  Job: IN_TEMPLATE,
  ReplicaSet: IN_TEMPLATE,
  ReplicationController: IN_TEMPLATE,
  StatefulSet: IN_TEMPLATE,
};

function refusePrivilege(object: KubeObject, path: string, root: Check): void {
  const spec = path.split('.').reduce<unknown>((parent, field) => own(parent as never, field), object) as
    | PodSpec
    | undefined;
  if (!spec) return;
  const at = root.field(path);
  let hasHostProcess = false;
  eachContainer(spec, at, ({ securityContext }, container) => {
    if (securityContext?.privileged)
      container.field('securityContext.privileged').forbidden('disallowed by cluster policy');
    if (securityContext?.windowsOptions?.hostProcess ?? spec.securityContext?.windowsOptions?.hostProcess)
      hasHostProcess = true;
  });
  if (hasHostProcess) at.forbidden('hostProcess containers are disallowed by cluster policy');
}

/** The same resource, but refusing privileged containers in its pods or their template. */
export function unprivileged(resource: Resource): Resource {
  const path = own(POD_SPECS, resource.kind);
  if (!path) return resource;
  const onUpdate = <S extends UpdateStrategy<KubeObject>>(strategy: S): S => ({
    ...strategy,
    async validateUpdate(object, old, at, context) {
      await strategy.validateUpdate(object, old, at, context);
      refusePrivilege(object, path, at);
    },
  });
  const ephemeral = resource.subresources?.ephemeralcontainers;
  return {
    ...onUpdate(resource),
    async validate(object, at, context) {
      await resource.validate(object, at, context);
      refusePrivilege(object, path, at);
    },
    subresources: {
      ...resource.subresources,
      ...(ephemeral?.type === 'stored' && { ephemeralcontainers: onUpdate(ephemeral) }),
    },
  };
}
