import type { KubeObject } from '../api/object.ts';

export const helmHooksOf = ({ metadata }: KubeObject): string[] =>
  metadata.annotations?.['helm.sh/hook']?.split(',').map((hook) => hook.trim().toLowerCase()) ?? [];

/** Helm still takes `test-success`, its earlier name for the hook. */
export const isHelmTest = (object: KubeObject): boolean =>
  helmHooksOf(object).some((hook) => hook === 'test' || hook === 'test-success');
