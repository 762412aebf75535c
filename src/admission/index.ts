import type { AdmissionStep } from '../registry/admission.ts';
import { certificateSubjectRestriction } from './certificate-subject.ts';
import { claimResize } from './claim-resize.ts';
import { defaultIngressClass, defaultStorageClass } from './default-class.ts';
import { defaultTolerationSeconds } from './default-toleration-seconds.ts';
import { limitRanger } from './limit-ranger.ts';
import { namespaceLifecycle } from './namespace-lifecycle.ts';
import { podSecurity } from './pod-security/pod-security.ts';
import { validatingAdmissionPolicy } from './policy/plugin.ts';
import { priority } from './priority.ts';
import { resourceQuota } from './resource-quota.ts';
import { runtimeClass } from './runtime-class.ts';
import { serviceAccount } from './service-account.ts';
import { storageProtection } from './storage-protection.ts';
import { taintNodesByCondition } from './taint-nodes-by-condition.ts';

/** The plugins of one cluster, in upstream's order. */
export function admissionSteps(): AdmissionStep[] {
  return [
    namespaceLifecycle,
    limitRanger,
    serviceAccount,
    taintNodesByCondition,
    podSecurity,
    priority,
    defaultTolerationSeconds,
    defaultStorageClass,
    storageProtection,
    claimResize,
    runtimeClass,
    certificateSubjectRestriction,
    defaultIngressClass,
    validatingAdmissionPolicy(),
    // Keep one plugin on each line, and the quota last: it must charge only for what nothing else refuses.
    resourceQuota(),
  ];
}
