import { own } from '../../base/json.ts';
import { quote } from '../go-format.ts';
import { splitApiVersion } from '../object.ts';
import type { Apis, ReleaseFacts } from './facts.ts';
import type { Switches } from './switches.ts';

/** By plural, the gate without which upstream does not serve it. */
const GATED_RESOURCES: Record<string, string> = {
  clustertrustbundles: 'ClusterTrustBundle',
  podcertificaterequests: 'PodCertificateRequest',
  storageversionmigrations: 'StorageVersionMigrator',
};

/** Stable APIs that the API server does not itself depend on. Others cannot be switched off. */
const OPTIONAL =
  /^(?:(?:apps|autoscaling|batch|policy|(?:certificates|resource)\.k8s\.io)\/|.*\/(?:ingresses|networkpolicies|volumeattributesclasses)$)/;

const STAGES = ['api/all', 'api/ga', 'api/beta', 'api/alpha'];
/** Upstream's scheme still has this group. */
const RETIRED_GROUP = 'extensions';

const stageOf = (apiVersion: string): string => `api/${/(alpha|beta)\d+$/.exec(apiVersion)?.[1] ?? 'ga'}`;

/** With one spelling for the core group's keys. Throws at those that upstream refuses. */
function checked({ apis }: ReleaseFacts, switches: Switches): Switches {
  const keys = Object.keys(switches);
  if (keys.length === 1 && switches['api/all'] === false) throw new Error('invalid key with only api/all=false');
  const groups = new Set([RETIRED_GROUP, ...Object.keys(apis).map((each) => splitApiVersion(each).group)]);
  const spell = (key: string): string => {
    if (STAGES.includes(key)) return key;
    if (['v1', 'v1/', 'api/v1', 'api/v1/', 'api/legacy'].includes(key)) return 'v1';
    const [group = '', version, plural = '', ...rest] = key.split('/');
    if (version === undefined || rest.length) throw new Error(`runtime-config invalid key ${key}`);
    if (!groups.has(group)) throw new Error(`unknown api groups ${group}`);
    if (plural !== plural.toLowerCase())
      throw new Error(
        `invalid key ${key}: group/version/resource and resource is always lowercase plural, not ${quote(plural)}`,
      );
    return key.replace(/^\//, '');
  };
  return Object.fromEntries(keys.map((key) => [spell(key), switches[key] === true]));
}

/** Upstream's plugin reads the newest version of its policies, and without it lets no write through. */
function requirePolicies(facts: ReleaseFacts, apis: Apis): void {
  const newest =
    Object.keys(facts.apis)
      .filter((each) => facts.apis[each]?.mutatingadmissionpolicies)
      .sort()
      .at(-1) ?? '';
  if (!apis[newest]?.mutatingadmissionpolicies || !apis[newest].mutatingadmissionpolicybindings)
    throw new Error(`the feature gate MutatingAdmissionPolicy needs --runtime-config=${newest}=true`);
}

/** The keys that upstream accepts although they name nothing, such as a misspelled version or resource. */
export const idleKeys = (facts: ReleaseFacts, switches: Switches): string[] =>
  Object.keys(checked(facts, switches)).filter((key) => {
    const cut = key.lastIndexOf('/');
    return (
      !STAGES.includes(key) && !own(facts.apis, key) && !own(own(facts.apis, key.slice(0, cut)), key.slice(cut + 1))
    );
  });

/** kube-apiserver's `--runtime-config`: the narrowest switch decides, and with none the stable versions are served. */
export function switchApis(facts: ReleaseFacts, given: Switches, gates: Switches): Apis {
  const switches = checked(facts, given);
  const apis: Record<string, Record<string, string>> = {};
  for (const [apiVersion, resources] of Object.entries(facts.apis)) {
    const stage = stageOf(apiVersion);
    for (const [plural, kind] of Object.entries(resources)) {
      const key = [`${apiVersion}/${plural}`, apiVersion, stage, 'api/all'].find((each) => each in switches);
      const isOn = key ? switches[key] : stage === 'api/ga';
      if (!isOn && stage === 'api/ga' && !OPTIONAL.test(`${apiVersion}/${plural}`))
        throw new Error(`not supported: --runtime-config=${key}=false, since the cluster needs ${apiVersion}`);
      const gate = own(GATED_RESOURCES, plural);
      if (isOn && (!gate || gates[gate])) apis[apiVersion] = Object.assign(apis[apiVersion] ?? {}, { [plural]: kind });
    }
  }
  if (gates.MutatingAdmissionPolicy) requirePolicies(facts, apis);
  return apis;
}
