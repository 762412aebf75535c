import { comparisons } from '../harness/compare.ts';
import { define } from './definitions.ts';
import { comparePublished, digests, facts } from './published.ts';
import { RICH } from './published-definition.ts';

const compare = comparisons(import.meta.filename);

comparePublished(compare);

// Last, since the scenarios above list every group.
compare('the OpenAPI of a CRD', async (api) => {
  const { group } = await define(api, RICH);
  const own = (schemas) => facts(Object.fromEntries(Object.entries(schemas).filter(([name]) => name.includes(api.ns))));
  for (const version of ['v1', 'v2']) {
    const { info, paths, components } = await api.until(`/openapi/v3/apis/${group}/${version}`, (body) => body.paths);
    api.note(`${version} paths`, [info, digests(paths)]);
    api.note(`${version} schemas`, [Object.keys(components.schemas).sort(), own(components.schemas)]);
  }
  const { definitions } = await api.until('/openapi/v2', (body) => Object.keys(own(body.definitions)).length);
  api.note('definitions', own(definitions));
});
