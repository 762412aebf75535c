// A write is turned into JSON before it has its revision, to be measured and journalled. Its answer reuses that text.
import type { KubeObject } from '../api/object.ts';
import { forgetJsonText, jsonText, stringify } from '../base/json.ts';

const UNNUMBERED = '"resourceVersion":"0"';
const MOST = 256;

/** From each object that was published in this turn of the event loop to what it was before. */
const drafts = new Map<object, KubeObject>();

function forgetDrafts(): void {
  drafts.forEach(forgetJsonText);
  drafts.clear();
}

/** `draft` and `object` must differ only in their revisions, of which the first is 0. */
export function notePublished(object: KubeObject, draft: KubeObject): void {
  if (drafts.size === 0) setImmediate(forgetDrafts);
  if (drafts.size < MOST) drafts.set(object, draft);
}

export function recentJson(object: object): string {
  const draft = drafts.get(object);
  const text = draft ? jsonText(draft) : '';
  const at = text.indexOf(UNNUMBERED);
  // Some other field may read the same.
  if (at < 0 || text.includes(UNNUMBERED, at + 1)) return stringify(object);
  const cut = at + UNNUMBERED.length - 2;
  return `${text.slice(0, cut)}${(object as KubeObject).metadata.resourceVersion}${text.slice(cut + 1)}`;
}
