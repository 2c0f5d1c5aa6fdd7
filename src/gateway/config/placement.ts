import type { Placement } from '../../store/index.js';
import { filesConfigOf } from './files.js';
import type { Settings } from './load.js';
import { tokensFromEnvironment } from './tokens.js';

/** What each home would otherwise make for itself. */
function assertNothingIsPerHome({ config, document }: Settings): void {
  const { agent, secretKey } = tokensFromEnvironment;
  const lacking = [
    !config.store && '"store" (each home would have its own SQLite file)',
    !config.publicUrl && '"publicUrl" (a review address would be a loopback port of one machine)',
    !agent && 'GATEHOUSE_TOKEN (each home would make another agent token)',
    !secretKey && "GATEHOUSE_SECRET_KEY (credentials would be sealed by one machine's keyring)",
  ].filter(Boolean);
  if (lacking.length === 0) return;
  throw document.errorAt(
    ['files', 'separateHomes'],
    `set these too, to the same on every replica: ${lacking.join(', ')}.`,
  );
}

/** Where the config puts images and packages. */
export async function placementOf(settings: Settings): Promise<Placement> {
  const files = filesConfigOf(settings);
  if (!files) return {};
  const { separateHomes, ...access } = files;
  if (separateHomes) assertNothingIsPerHome(settings);
  const { s3Bucket } = await import('../../store/s3/index.js');
  return { bucket: s3Bucket(access), separateHomes, secretKey: tokensFromEnvironment.secretKey };
}
