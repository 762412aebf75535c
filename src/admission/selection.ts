import type { AdmissionStep } from '../registry/admission.ts';

/** Upstream's plugins that are there only under a feature gate, or that do nothing. */
const IDLE = ['ClusterTrustBundleAttest', 'MutatingAdmissionPolicy', 'PodTopologyLabels', 'AlwaysAdmit'];
/** Upstream's plugins that are off unless asked for, and that we do not have. */
const UNSUPPORTED = [
  'AlwaysDeny',
  'AlwaysPullImages',
  'DenyServiceExternalIPs',
  'EventRateLimit',
  'ExtendedResourceToleration',
  'ImagePolicyWebhook',
  'LimitPodHardAntiAffinityTopology',
  'NamespaceAutoProvision',
  'NamespaceExists',
  'PodNodeSelector',
  'PodTolerationRestriction',
];
const OFF_BY_DEFAULT = ['OwnerReferencesPermissionEnforcement'];

export interface PluginChoice {
  enableAdmissionPlugins?: readonly string[];
  disableAdmissionPlugins?: readonly string[];
}

export const isUnsupportedPlugin = (name: string): boolean => UNSUPPORTED.includes(name);

/** The steps that are switched on, in their order. Throws for a name that cannot be honoured. */
export function selectSteps(all: readonly AdmissionStep[], choice: PluginChoice): AdmissionStep[] {
  const { enableAdmissionPlugins: enabled = [], disableAdmissionPlugins: disabled = [] } = choice;
  const known = [...all.map(({ name }) => name), ...IDLE, ...UNSUPPORTED];
  for (const name of [...enabled, ...disabled])
    if (!known.includes(name)) throw new Error(`the admission plugin ${JSON.stringify(name)} is unknown`);
  for (const name of enabled) {
    if (isUnsupportedPlugin(name)) throw new Error(`Coracle does not support the admission plugin ${name}`);
    if (disabled.includes(name)) throw new Error(`the admission plugin ${name} is both enabled and disabled`);
  }
  return all.filter(
    ({ name }) => !disabled.includes(name) && (enabled.includes(name) || !OFF_BY_DEFAULT.includes(name)),
  );
}
