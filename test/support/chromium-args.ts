/** Each would start a renderer for every profile, for parts of a window that no test sees. */
const UNSEEN = `WebUIOmniboxPopup WebUIOmniboxAimPopup WebUIOmniboxFullPopup InitialWebUI WebUIReloadButton
  PreloadTopChromeWebUI SpareRendererForSitePerProcess`;

/** Chromium heeds only the last list, so what Playwright turns off is named again. Some of these would call Google. */
const OFF_IN_PLAYWRIGHT = `AimEnabled AvoidCorsURLLoaderRestartOnRedirect AvoidUnnecessaryBeforeUnloadCheckSync
  DestroyProfileOnBrowserClose HttpsFirstBalancedModeAutoEnable HttpsUpgrades LensOverlay MediaRouter
  NetworkTimeServiceQuerying OptimizationHints PaintHolding PreconnectToSearch SuppressFullscreenFromUnfocusedView
  TcpPortRandomizationWin ThirdPartyStoragePartitioning`;

export const CHROMIUM_ARGS = [
  '--disable-gpu', // an emulated GPU costs more than drawing without one
  `--disable-features=${`${UNSEEN} ${OFF_IN_PLAYWRIGHT}`.split(/\s+/).join(',')}`,
];
