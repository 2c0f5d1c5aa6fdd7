export { assertGranted, type Candidate, type ChooseData, manifestOf, PackageInstaller } from './installer.js';
export { type DataChoice, Installs, type Release } from './installs.js';
export type { DataQuestion, MarketEntry, MarketView } from './market-view.js';
export { readArchiveFile, readPackageFile, writePackageFile } from './package-files.js';
