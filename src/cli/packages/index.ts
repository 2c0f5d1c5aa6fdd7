export { describePackage, readArchiveFile } from './archive-file.js';
export { dataChooser } from './data-choice.js';
export { type PlaceOptions, placeOf } from './place.js';
