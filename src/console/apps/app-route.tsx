import type { VNode } from 'preact';
import { FramePage } from '../frame/index.js';
import { AppPage } from './app-page.js';

export function AppRoute({ id, section }: { id: string; section: string }): VNode {
  return section === 'open' ? <FramePage id={id} /> : <AppPage id={id} />;
}
