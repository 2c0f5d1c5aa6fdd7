import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { installPackages } from './debian.mjs';

const NAMES = ['chromium', 'chromium-browser', 'google-chrome', 'google-chrome-stable', 'chrome.exe'];
const WINDOWS_FOLDERS = [process.env.PROGRAMFILES, process.env.LOCALAPPDATA].filter(Boolean);
const USUAL_PLACES = [
  '/usr/bin/chromium',
  '/snap/bin/chromium',
  '/opt/google/chrome/chrome',
  '/Applications/Chromium.app/Contents/MacOS/Chromium',
  '/Applications/Google Chrome.app/Contents/MacOS/Google Chrome',
  ...WINDOWS_FOLDERS.map((folder) => join(folder, 'Google/Chrome/Application/chrome.exe')),
];
const OLDEST = 156; // the first that was seen to keep WebRTC from an app's frame, which the tests expect
const INSTALL_LINES = { darwin: 'brew install --cask google-chrome', win32: 'winget install Google.Chrome' };

/** On Windows it prints no version, and is taken to be new. */
function isRecent(path) {
  const printed =
    process.platform === 'win32' ? '' : spawnSync(path, ['--version'], { encoding: 'utf8' }).stdout;
  return Number(/\b(\d+)\.\d+\./.exec(printed)?.[1] ?? OLDEST) >= OLDEST;
}

function find() {
  const folders = (process.env.PATH ?? '').split(delimiter).filter(Boolean);
  const onPath = NAMES.flatMap((name) => folders.map((folder) => join(folder, name)));
  return [...onPath, ...USUAL_PLACES].find((path) => existsSync(path) && isRecent(path));
}

function install() {
  installPackages('chromium');
  return find();
}

function locate() {
  const named = process.env.CHROMIUM_PATH;
  if (named && !existsSync(named)) return { missing: `CHROMIUM_PATH names ${named}, which does not exist.` };
  const path = named || find() || install();
  const line = INSTALL_LINES[process.platform] ?? 'sudo apt-get install chromium';
  return path
    ? { path }
    : { missing: `Chromium ${OLDEST} or later was not found. Set CHROMIUM_PATH, or install it: ${line}` };
}

/** Vitest's global setup: tells the tests where Chromium is, or how to get it. */
export default function provideChromium(project) {
  const chromium = locate();
  if (chromium.missing) console.warn(`The browser tests cannot run. ${chromium.missing}`);
  project.provide('chromium', chromium);
}
