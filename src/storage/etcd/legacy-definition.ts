// Upstream still stores a CustomResourceDefinition as v1beta1, in which what all versions share is said once.
import type { CustomResourceDefinition } from '../../api/generated/apiextensions-v1.ts';
import type { CustomResourceDefinition as Legacy } from '../../api/generated/apiextensions-v1beta1.ts';
import type { Input } from '../../api/object.ts';

export function fromLegacyDefinition({ spec, ...rest }: Legacy): Input<CustomResourceDefinition> {
  const {
    version: _,
    validation,
    subresources,
    additionalPrinterColumns,
    selectableFields,
    conversion,
    ...common
  } = spec;
  const versions = spec.versions?.map((version) => ({
    ...version,
    schema: version.schema ?? validation,
    subresources: version.subresources ?? subresources,
    selectableFields: version.selectableFields ?? selectableFields,
    additionalPrinterColumns: (version.additionalPrinterColumns ?? additionalPrinterColumns)?.map(
      ({ JSONPath, ...column }) => ({ ...column, jsonPath: JSONPath }),
    ),
  }));
  const { strategy, webhookClientConfig: clientConfig, conversionReviewVersions } = conversion ?? {};
  const webhook = clientConfig && { clientConfig, conversionReviewVersions };
  const converted = {
    ...common,
    preserveUnknownFields: spec.preserveUnknownFields || undefined,
    versions,
    conversion: { strategy, webhook },
  };
  return { ...rest, apiVersion: 'apiextensions.k8s.io/v1', spec: converted } as Input<CustomResourceDefinition>;
}
