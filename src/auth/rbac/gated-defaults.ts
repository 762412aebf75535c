// What the default roles gain when a gate that serves an API is switched on. The generated table has the gates at their defaults.
import type { ReleaseData } from '../../api/release.ts';

/** By role, its further rules. A controller's role is bound to its account. */
type Grants = Record<string, string[]>;

const EVENTS = 'create,patch,update ,events.k8s.io events';
const READ_BUNDLES = 'get,list,watch certificates.k8s.io clustertrustbundles';
const VIEW_CLAIMS = 'get,list,watch resource.k8s.io resourceclaims,resourceclaims/status,resourceclaimtemplates';
const EDIT_CLAIMS = 'create,delete,deletecollection,patch,update resource.k8s.io resourceclaims,resourceclaimtemplates';

const CLAIM_CONTROLLER = 'system:controller:resource-claim-controller';
export const BUNDLE_DISCOVERY = 'system:cluster-trust-bundle-discovery';

const DEVICES: Grants = {
  'system:node': ['get resource.k8s.io resourceclaims', 'deletecollection resource.k8s.io resourceslices'],
  'system:kube-scheduler': [
    'get,list,watch resource.k8s.io deviceclasses',
    'get,list,patch,update,watch resource.k8s.io resourceclaims',
    'get,list,patch,update,watch resource.k8s.io resourceclaims/status',
    'get,list,patch,update,watch  pods/finalizers',
    'get,list,watch resource.k8s.io resourceslices',
  ],
  [CLAIM_CONTROLLER]: [
    'get,list,watch  pods',
    'update  pods/finalizers',
    'create,delete,get,list,watch resource.k8s.io resourceclaims',
    'patch,update resource.k8s.io resourceclaims,resourceclaims/status',
    'patch,update  pods/status',
    EVENTS,
  ],
};

const CLAIMS_FOR_USERS: Grants = {
  'system:aggregate-to-view': [VIEW_CLAIMS],
  'system:aggregate-to-edit': [EDIT_CLAIMS],
  view: [VIEW_CLAIMS],
  edit: [EDIT_CLAIMS, VIEW_CLAIMS],
  admin: [EDIT_CLAIMS, VIEW_CLAIMS],
};

const TAINT_RULES: Grants = { 'system:kube-scheduler': ['get,list,watch resource.k8s.io devicetaintrules'] };

const VOLUME_ATTRIBUTES: Grants = {
  'system:controller:volumeattributesclass-protection-controller': [
    'get,list,watch  persistentvolumeclaims',
    'get,list,watch  persistentvolumes',
    'get,list,update,watch storage.k8s.io volumeattributesclasses',
    EVENTS,
  ],
};

const TRUST_BUNDLES: Grants = {
  'system:node': [READ_BUNDLES],
  [BUNDLE_DISCOVERY]: [READ_BUNDLES],
  'system:controller:kube-apiserver-serving-clustertrustbundle-publisher': [
    'attest certificates.k8s.io signers kubernetes.io/kube-apiserver-serving',
    'create,delete,list,update,watch certificates.k8s.io clustertrustbundles',
    EVENTS,
  ],
};

/** `roles` are those that the release has by default. */
export function gatedGrants({ gates, has }: ReleaseData, roles: object): [role: string, rules: string[]][] {
  const devices = gates.DynamicResourceAllocation && !(CLAIM_CONTROLLER in roles);
  return [
    devices && DEVICES,
    devices && has.claimsInUserRoles && CLAIMS_FOR_USERS,
    devices && has.claimsInUserRoles && TAINT_RULES,
    gates.VolumeAttributesClass && VOLUME_ATTRIBUTES,
    gates.ClusterTrustBundle && TRUST_BUNDLES,
  ].flatMap((grants) => Object.entries(grants || {}));
}
