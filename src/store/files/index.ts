export { Files } from './files.js';
export { archiveFile, archiveFolder, imageFile, imageFolder, type StoredFile } from './names.js';
export { assertNoneAdded, type Moved, moveFiles, type Relocation } from './relocation.js';
