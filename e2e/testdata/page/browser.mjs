// Headless Chromium on the page of a server that page_peers_test.go has started.

import { createRequire } from "node:module";

const { MODULES, CHROMIUM, LINK } = process.env;
const { chromium } = createRequire(`${MODULES}/`)("playwright-core");

export const origin = new URL(LINK).origin;
export const phone = { viewport: { width: 390, height: 844 }, isMobile: true, hasTouch: true };
export const browser = await chromium.launch({ executablePath: CHROMIUM, args: ["--disable-gpu", "--disable-quic"] });

/** Every console error, violation of the policy and foreign request of any device. */
export const faults = [];

export async function device(options = {}) {
  const context = await browser.newContext({ viewport: { width: 1280, height: 800 }, reducedMotion: "reduce", ...options });
  context.setDefaultTimeout(30_000);
  context.on("console", (message) => {
    const said = `${message.text()} at ${message.location().url}`;
    // The sign-in form is the body of a refusal.
    if (message.type() === "error" && !/status of 401 .*\/signin(#.*)?$/.test(said)) faults.push(said);
  });
  context.on("weberror", (failure) => faults.push(failure.error().stack));
  context.on("request", (request) => request.url().startsWith(`${origin}/`) || request.url().startsWith("data:") || faults.push(`a request for ${request.url()}`));
  await context.addInitScript(() => {
    addEventListener("securitypolicyviolation", (event) => console.error(`${event.violatedDirective} was violated by ${event.blockedURI}`));
    // Chromium's own offline mode does not end a socket that is open.
    let socket;
    window.WebSocket = class extends WebSocket {
      constructor(...given) {
        super(...given);
        socket = this;
        this.addEventListener("open", () => window.isCut && this.close());
      }
    };
    window.cut = (isCut) => (window.isCut = isCut) && socket.close();
  });
  return context.newPage();
}

export const button = (scope, name) => scope.getByRole("button", { name, exact: true });
export const field = (page) => page.getByRole("textbox", { name: "Prompt" });
export const said = (page, text) => page.locator("#conversation").getByText(text).first().waitFor();
export const idle = (page) => button(page, "Interrupt").waitFor({ state: "hidden" });

export async function say(page, text) {
  await field(page).fill(text);
  await field(page).press("Enter");
}

export async function newSession(page) {
  await page.getByRole("link", { name: "New session" }).first().click();
  await page.getByRole("heading", { name: "What should we work on?" }).waitFor();
}

/** Waits for the open question that has a text. */
export async function question(page, text) {
  const card = page.locator("form.question", { hasText: text });
  await card.locator(".actions:not([aria-disabled])").waitFor();
  return card;
}
