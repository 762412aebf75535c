// A folder under src/ imports only from itself and from the rows above its own.
const tiers = [
  ['base'],
  ['api'],
  ['codec', 'merge', 'cel', 'streams', 'pki', 'rules'],
  ['storage', 'client', 'runtime'],
  ['registry'],
  ['resources', 'admission', 'auth', 'controllers', 'scheduler', 'node', 'diagnose'],
  ['apiserver', 'history'],
  ['cluster'],
  ['check'],
  ['cli', 'fixtures', 'library'],
];
// These parts also run against a remote API server, so they may know only the Client.
const clientsOnly = ['controllers', 'scheduler', 'node'];

const folders = (names) => `^src/(${names.join('|')})/`;

module.exports = {
  forbidden: [
    ...tiers.flatMap((tier, row) =>
      tier.map((folder) => ({
        name: `${folder}-imports-from-above`,
        severity: 'error',
        from: { path: folders([folder]) },
        to: { path: '^(src|test|tools|bench)/', pathNot: folders([folder, ...tiers.slice(0, row).flat()]) },
      })),
    ),
    {
      name: 'clients-see-only-the-client',
      severity: 'error',
      from: { path: folders(clientsOnly) },
      to: { path: folders(['storage', 'registry']) },
    },
    // Imports of types count too.
    { name: 'no-circles', severity: 'error', from: {}, to: { circular: true } },
    {
      name: 'every-folder-has-a-tier',
      severity: 'error',
      from: { path: '^src/', pathNot: folders(tiers.flat()) },
      to: {},
    },
  ],
  options: { exclude: ['\\.test\\.ts$', 'node_modules'], tsPreCompilationDeps: true },
};
