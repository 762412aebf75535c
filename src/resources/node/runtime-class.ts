import type { RuntimeClass } from '../../api/generated/node-v1.ts';
import { goValue } from '../../api/go-value.ts';
import { dnsLabel, dnsSubdomain } from '../../api/validation/formats.ts';
import { validateCommonMetadata, validateCommonMetadataUpdate, validateLabels } from '../../api/validation/metadata.ts';
import { own } from '../../base/json.ts';
import { defineResource } from '../../registry/resource.ts';
import { ageColumn, nameColumn } from '../columns.ts';
import { validateRequirements } from '../pod/resources.ts';
import { validateToleration } from '../pod/tolerations.ts';
import { OLD_NODE_LABELS } from '../pod/warnings.ts';

export const runtimeClasses = defineResource<RuntimeClass>({
  group: 'node.k8s.io',
  version: 'v1',
  kind: 'RuntimeClass',
  plural: 'runtimeclasses',
  namespaced: false,
  createOnUpdate: true,
  requiresResourceVersion: true,
  validate({ metadata, handler, overhead, scheduling }, at) {
    validateCommonMetadata(metadata, at, dnsSubdomain, false);
    at.field('handler').format(handler, dnsLabel);
    validateRequirements({ limits: overhead?.podFixed }, at.field('overhead'));
    validateLabels(scheduling?.nodeSelector, at.field('scheduling.nodeSelector'));
    const list = at.field('scheduling.tolerations');
    list.field('tolerations').each(scheduling?.tolerations, validateToleration);
    const seen = new Set<string>();
    list.each(scheduling?.tolerations, (toleration, item) => {
      const identity = JSON.stringify({ ...toleration, tolerationSeconds: undefined });
      if (seen.has(identity)) item.duplicate(goValue('core.v1.Toleration', toleration));
      seen.add(identity);
    });
  },
  validateUpdate(runtimeClass, old, at, context) {
    this.validate(runtimeClass, at, context);
    validateCommonMetadataUpdate(runtimeClass.metadata, old.metadata, at);
    at.field('handler').immutable(runtimeClass.handler, old.handler);
  },
  *warnings({ scheduling }) {
    for (const key in scheduling?.nodeSelector)
      if (own(OLD_NODE_LABELS, key)) yield `scheduling.nodeSelector: ${OLD_NODE_LABELS[key]}`;
  },
  columns: [nameColumn, { name: 'Handler', cell: ({ handler }) => handler }, ageColumn],
});
