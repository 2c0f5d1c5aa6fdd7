import type { AppState } from '../../host/index.js';
import type { Label } from '../parts/index.js';

export const STATES: Record<AppState['state'], Label> = {
  ready: { text: 'Ready', tone: 'good' },
  idle: { text: 'Starts on use', tone: 'plain' },
  unavailable: { text: 'Unavailable', tone: 'bad' },
};
