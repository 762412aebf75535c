import path from 'node:path';

const file = (name) => path.resolve(import.meta.dirname, '../../examples/check', name);

/** The options that check the example operator, with one of its bugs or with none. */
export const example = (...bug) => ({
  manifests: [file('crd.yaml')],
  steps: [file('small.yaml'), file('larger.yaml')],
  command: [process.execPath, file('operator.mjs'), ...bug],
});

/** By bug: the id of its finding, and a plan that shows it. */
export const BUGS = {
  'half-done': ['end-state:ServiceAccount/default/orders', 'kill:step1:create:1:Secret/default/orders'],
  'ignores-error': ['end-state:Service/default/orders', 'error:step2:create:1:Service/default/orders'],
  'makes-twice': [
    'duplicate:ConfigMap/default/orders-licence-*',
    'lost-reply:step1:create:1:ConfigMap/default/orders-licence-*',
  ],
  'trusts-cache': ['duplicate:ConfigMap/default/orders-licence-*', 'lag:step1:configmaps'],
  'no-finalizer': ['left-behind:ConfigMap/kube-public/default.orders', 'down:delete'],
  'stale-delete': ['deleted:ConfigMap/kube-public/default.orders', 'stale:recreate:deleting'],
  'new-password': ['deleted:Secret/default/orders', 'down:step2'],
  'keeps-settings': ['edit:spec.settings', 'edit:remove:spec.settings'],
  'hot-loop': ['hot-loop:Database/default/orders', 'clean'],
  crashes: ['exit:spec.settings', 'edit:remove:spec.settings'],
};
