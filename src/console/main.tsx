import { render } from 'preact';
import { announceRequests } from './inbox/notifications.js';
import { Shell } from './shell/shell.js';
import { followEvents } from './state/live.js';
import { followMember } from './state/member.js';
import { followAddress } from './state/route.js';
import { followOtherTabs } from './state/session.js';
import { takeIssuerAnswer, takeSignInLink } from './state/sign-in.js';

followOtherTabs();
followAddress({ onSignInLink: takeSignInLink, onIssuerAnswer: takeIssuerAnswer });
followEvents();
followMember();
announceRequests();
render(<Shell />, document.body.appendChild(document.createElement('div')));
