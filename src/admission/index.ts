import type { Release } from '../api/release.ts';
import type { AdmissionStep } from '../registry/admission.ts';
import { certificateApproval, certificateSigning, trustBundleAttestation } from './certificate-signers.ts';
import { certificateSubjectRestriction } from './certificate-subject.ts';
import { claimResize } from './claim-resize.ts';
import { defaultIngressClass, defaultStorageClass } from './default-class.ts';
import { defaultTolerationSeconds } from './default-toleration-seconds.ts';
import { limitRanger } from './limit-ranger.ts';
import { mutatingAdmissionPolicy } from './mutating-policy/plugin.ts';
import { namespaceLifecycle } from './namespace-lifecycle.ts';
import { nodeRestriction } from './node-restriction/plugin.ts';
import { ownerPermissions } from './owner-permissions.ts';
import { podSecurity } from './pod-security/pod-security.ts';
import { podTopologyLabels } from './pod-topology-labels.ts';
import { validatingAdmissionPolicy } from './policy/plugin.ts';
import { priority } from './priority.ts';
import { resourceQuota } from './resource-quota.ts';
import { runtimeClass } from './runtime-class.ts';
import { serviceAccount } from './service-account.ts';
import { storageProtection } from './storage-protection.ts';
import { taintNodesByCondition } from './taint-nodes-by-condition.ts';
import { mutatingWebhooks, validatingWebhooks, type WebhookParts } from './webhooks/index.ts';

/** The plugins of one cluster, in upstream's order. */
export function admissionSteps(webhooks: WebhookParts, { gates }: Release): AdmissionStep[] {
  return [
    namespaceLifecycle,
    limitRanger,
    serviceAccount,
    nodeRestriction,
    taintNodesByCondition,
    podSecurity,
    priority,
    defaultTolerationSeconds,
    defaultStorageClass,
    storageProtection,
    ownerPermissions,
    claimResize,
    runtimeClass,
    certificateApproval,
    certificateSigning,
    ...(gates.ClusterTrustBundle ? [trustBundleAttestation] : []),
    certificateSubjectRestriction,
    defaultIngressClass,
    ...(gates.PodTopologyLabelsAdmission ? [podTopologyLabels] : []),
    ...(gates.MutatingAdmissionPolicy ? [mutatingAdmissionPolicy()] : []),
    mutatingWebhooks(webhooks),
    validatingAdmissionPolicy(),
    validatingWebhooks(webhooks),
    // Keep one plugin on each line, and the quota last: it must charge only for what nothing else refuses.
    resourceQuota(),
  ];
}
