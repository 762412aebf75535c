// The volumes whose files come from API objects.

import type * as core from '../../api/generated/core-v1.ts';
import { goValue } from '../../api/go-value.ts';
import type { Check } from '../../api/validation/check.ts';
import { dnsSubdomain } from '../../api/validation/formats.ts';
import { validateLabelSelector } from '../../api/validation/metadata.ts';
import { validateSignerName } from '../certificates/validation.ts';
import { validateProjectedPath } from '../volumes/paths.ts';
import { FILE_FIELDS, validateFieldRef, validateResourceFieldRef } from './downward-api.ts';

function validateMode(mode: number | undefined, at: Check, field: string): void {
  if (mode === undefined || (mode >= 0 && mode <= 0o777)) return;
  at.field(field).invalid(mode, 'must be a number between 0 and 0777 (octal), both inclusive');
}

function validateFilePath(path: string, at: Check): void {
  if (at.present(path)) validateProjectedPath(path, at);
}

function validateKeyFile({ key, path, mode }: core.KeyToPath, at: Check): void {
  at.field('key').present(key);
  validateFilePath(path, at.field('path'));
  validateMode(mode, at, 'mode');
}

function validateFieldFile({ path, fieldRef, resourceFieldRef, mode }: core.DownwardAPIVolumeFile, at: Check): void {
  validateFilePath(path, at.field('path'));
  if (fieldRef) {
    validateFieldRef(fieldRef, at.field('fieldRef'), FILE_FIELDS);
    if (resourceFieldRef) at.invalid('resource', 'fieldRef and resourceFieldRef can not be specified simultaneously');
  } else if (resourceFieldRef) validateResourceFieldRef(resourceFieldRef, at.field('resourceFieldRef'), true);
  else at.required('one of fieldRef and resourceFieldRef is required');
  validateMode(mode, at, 'mode');
}

export function validateKeyFiles({ defaultMode, items }: core.ConfigMapVolumeSource, at: Check): void {
  validateMode(defaultMode, at, 'defaultMode');
  at.field('items').each(items, validateKeyFile);
}

export function validateDownwardApi({ defaultMode, items = [] }: core.DownwardAPIVolumeSource, at: Check): void {
  validateMode(defaultMode, at, 'defaultMode');
  for (const file of items) validateFieldFile(file, at);
}

function validateTrustBundle(source: core.ClusterTrustBundleProjection, at: Check): void {
  const { name, signerName, labelSelector, path } = source;
  if (name !== undefined && signerName !== undefined) {
    at.invalid(goValue('core.v1.ClusterTrustBundleProjection', source), 'only one of name and signerName may be used');
  } else if (name !== undefined) {
    const nameAt = at.field('name');
    nameAt.present(name, undefined, 'must be a valid object name');
    // A bundle's name begins with that of its signer, if it has one.
    for (const problem of dnsSubdomain(name.slice(name.lastIndexOf(':') + 1)))
      nameAt.invalid(name, `not a valid clustertrustbundlename: ${problem}`);
    if (labelSelector) {
      const shown = goValue('meta.v1.LabelSelector', labelSelector);
      at.field('labelSelector').invalid(shown, 'labelSelector must be unset if name is specified');
    }
  } else if (signerName !== undefined) {
    at.field('signerName').present(signerName, undefined, 'must be a valid signer name');
    validateSignerName(signerName, at.field('signerName'));
    validateLabelSelector(labelSelector, at.field('labelSelector'));
  } else at.required('either name or signerName must be specified');
  validateFilePath(path, at.field('path'));
}

export function validateProjected({ defaultMode, sources }: core.ProjectedVolumeSource, volume: Check): void {
  validateMode(defaultMode, volume, 'defaultMode');
  const paths = new Set<string>();
  const claim = (path: string, owner: string): void => {
    if (path && paths.has(path)) volume.invalid(owner, 'conflicting duplicate paths');
    paths.add(path);
  };
  volume.field('sources').each(sources, (source, at) => {
    const { secret, configMap, downwardAPI, serviceAccountToken: token, clusterTrustBundle: bundle } = source;
    for (const kind of ['secret', 'configMap'] as const) {
      const { name = '', items } = source[kind] ?? {};
      if (source[kind] && !name) at.field(`${kind}.name`).required();
      if (!items) continue;
      at.field(`${kind}.items`).each(items, (file, item) => {
        validateKeyFile(file, item);
        claim(file.path, name);
      });
    }
    for (const file of downwardAPI?.items ?? []) {
      validateFieldFile(file, at.field('downwardAPI'));
      claim(file.path, file.path);
    }
    if (token) {
      const seconds = token.expirationSeconds ?? 0;
      const secondsAt = at.field('serviceAccountToken.expirationSeconds');
      if (seconds < 600) secondsAt.invalid(seconds, 'may not specify a duration less than 10 minutes');
      if (seconds > 2 ** 32) secondsAt.invalid(seconds, 'may not specify a duration larger than 2^32 seconds');
      validateFilePath(token.path, volume.field('path'));
    }
    if (bundle) {
      validateTrustBundle(bundle, at.field('clusterTrustBundle'));
      claim(bundle.path, bundle.path);
    }
    if ([secret, configMap, downwardAPI, token, bundle].filter(Boolean).length > 1) {
      at.forbidden('may not specify more than 1 volume type per source');
    }
  });
}
