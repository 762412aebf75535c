import { comparisons } from '../harness/compare.ts';

const compare = comparisons(import.meta.filename);
const SOURCES = ['', "device.driver.matches('\\d+')", "device.driver.matches('^\\w*$')", 'size(*)', 'size(==) == 1'];

compare('syntax errors are reported past a missing operand', async (api) => {
  for (const expression of SOURCES) {
    const spec = { selectors: [{ cel: { expression } }] };
    const { body } = await api.quiet.post('/apis/resource.k8s.io/v1/deviceclasses', { metadata: { name: 'a' }, spec });
    api.note(expression, body.message);
  }
});
