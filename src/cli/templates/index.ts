export { linkInstallation } from './link-installation.js';
export { writeTemplate } from './write-template.js';
