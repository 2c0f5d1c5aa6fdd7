import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { homedir, tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { AwsClient } from 'aws4fetch';

const FOLDER = join(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'gatehouse-seaweedfs');
const INSTALL = ['create', '-y', '-p', FOLDER, '-c', 'conda-forge', 'seaweedfs'];
const SERVICES = ['master', 'volume', 'filer', 's3'];
const START_MS = 90_000;
const WRITE_MS = 30_000;
const WARM_WRITES = 16; // several, since each goes to one of the bucket's volumes
const ADMIN = { accessKeyId: 'admin', secretAccessKey: 'admin-secret-for-tests' };
const USER = { accessKeyId: 'gatehouse', secretAccessKey: 'bucket-secret-for-tests' };

function find() {
  const folders = [...(process.env.PATH ?? '').split(delimiter).filter(Boolean), join(FOLDER, 'bin')];
  return folders.map((folder) => join(folder, 'weed')).find(existsSync);
}

/** The path of `weed` if it is there or can be installed, or else how to get it. */
export function locateSeaweed() {
  if (!find()) spawnSync('micromamba', INSTALL, { stdio: 'inherit', timeout: 300_000 });
  const path = find();
  const missing = `SeaweedFS was not found. Put "weed" on PATH, or run: micromamba ${INSTALL.join(' ')}`;
  return path ? { path } : { missing };
}

/** All are held at once, so that no two are the same. */
async function freePorts(count) {
  const servers = Array.from({ length: count }, () => createServer().listen(0, '127.0.0.1'));
  await Promise.all(servers.map((server) => once(server, 'listening')));
  const ports = servers.map((server) => server.address().port);
  await Promise.all(servers.map((server) => once(server.close(), 'close')));
  return ports;
}

const identity = ({ accessKeyId, secretAccessKey }, actions) => ({
  name: accessKeyId,
  credentials: [{ accessKey: accessKeyId, secretKey: secretAccessKey }],
  actions,
});

/** A throwaway server on loopback with one bucket. It checks signatures, and Gatehouse's key may make no bucket. */
export async function startSeaweed(weed) {
  const data = mkdtempSync(join(tmpdir(), 'gatehouse-seaweedfs-'));
  const identities = [identity(ADMIN, ['Admin']), identity(USER, ['Read', 'Write', 'List'])];
  writeFileSync(join(data, 's3.json'), JSON.stringify({ identities }));
  const ports = await freePorts(SERVICES.length * 2);
  const flags = [
    ...SERVICES.flatMap((name, at) => [
      `${name}.port=${ports[at * 2]}`,
      `${name}.port.grpc=${ports[at * 2 + 1]}`,
    ]),
    ...['ip', 'ip.bind', 's3.ip.bind'].map((name) => `${name}=127.0.0.1`),
    ...['filer', 's3'].map((name) => `${name}.localSocket=${join(data, `${name}.sock`)}`),
    ...['master.telemetry=false', 'master.peers=none', 'master.volumeSizeLimitMB=64', 'volume.max=32'],
    ...['s3', 's3.config=s3.json', 's3.port.iceberg=0', 'volume.minFreeSpace=0', `dir=${data}`],
  ];
  const child = spawn(weed, ['server', ...flags.map((flag) => `-${flag}`)], {
    cwd: data,
    env: { HOME: data },
    stdio: ['ignore', 'ignore', 'pipe'],
  });
  const exited = once(child, 'exit');
  const kill = () => child.kill('SIGKILL');
  process.once('exit', kill);
  let log = '';
  child.stderr.on('data', (text) => {
    log = (log + text).slice(-4000);
  });
  async function remove() {
    kill();
    await exited;
    // It puts these in /tmp, whatever it is told.
    for (const [at, name] of SERVICES.entries())
      rmSync(`/tmp/seaweedfs-${name}-grpc-${ports[at * 2 + 1]}.sock`, { force: true });
    rmSync(data, { recursive: true, force: true });
  }

  const port = ports[SERVICES.indexOf('s3') * 2];
  const url = `http://127.0.0.1:${port}/files`;
  const admin = new AwsClient({ ...ADMIN, service: 's3', region: 'us-east-1', retries: 0 });
  const put = (path, body) =>
    admin
      .fetch(url + path, { method: 'PUT', body, signal: AbortSignal.timeout(WRITE_MS) })
      .catch(() => undefined);
  // A new server may take over ten seconds for one of its early writes, so those are made before any test.
  async function isWarm() {
    await put('');
    if (!(await put('/ready', 'ready'))?.ok) return false;
    const content = Buffer.alloc(64 * 1024);
    const writes = Array.from({ length: WARM_WRITES }, (_, index) => put(`/warm-up/${index}`, content));
    return (await Promise.all(writes)).every((response) => response?.ok);
  }
  for (
    const deadline = Date.now() + START_MS;
    Date.now() < deadline && child.exitCode === null;
    await sleep(200)
  ) {
    if (await isWarm()) return { port, url, keys: USER, admin, remove };
  }
  await remove();
  throw new Error(`SeaweedFS did not start: ${log}`);
}
