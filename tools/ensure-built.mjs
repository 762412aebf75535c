// Lets `npm start` and `npm test` work in a fresh clone: installs and builds whatever is missing or out of date.
import { execSync } from 'node:child_process';
import fs from 'node:fs';

const changedAt = (file) => fs.statSync(file, { throwIfNoEntry: false })?.mtimeMs ?? 0;
const newestIn = (folder) =>
  Math.max(...fs.readdirSync(folder, { recursive: true }).map((name) => changedAt(`${folder}/${name}`)));
const run = (command) => execSync(command, { stdio: ['ignore', 2, 2] });

const installedAt = () => changedAt('node_modules/.package-lock.json');
// An install writes its own record just before it updates the lock file.
if (installedAt() + 5000 < changedAt('package-lock.json'))
  run('npm ci --include=dev --ignore-scripts --no-audit --no-fund');
if (changedAt('dist/types/library/index.d.ts') < Math.max(newestIn('src'), newestIn('tools'), installedAt()))
  run('npm run --silent build');
