// What a person does on the page. The model's half of each scenario is in page_peers_test.go.

import assert from "node:assert/strict";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { after, afterEach, test } from "node:test";
import { browser, button, device, faults, field, idle, newSession, origin, phone, question, said, say } from "./browser.mjs";

const file = (name) => `${process.env.PROJECT}/${name}`;
const read = (name) => readFileSync(file(name), "utf8");
const texts = (page, selector) => page.locator(selector).allTextContents();

const page = await device();
after(() => browser.close());
afterEach(() => assert.deepEqual(faults.splice(0), []));

async function start(prompt) {
  await newSession(page);
  await say(page, prompt);
}

test("a link signs in, and leaves no code in the address", async () => {
  await page.goto(process.env.LINK);
  await page.getByRole("heading", { name: "What should we work on?" }).waitFor();
  assert.equal(page.url(), `${origin}/`);
});

test("a prompt, approved once by keyboard and then always", async () => {
  await say(page, "Approve these");
  await question(page, "touch once");
  await page.waitForFunction(() => document.title.startsWith("(1) Approve these"));
  await page.keyboard.press("Enter"); // The composer has kept the focus.
  assert.ok(!existsSync(file("once")));
  for (const key of ["ControlOrMeta+j", "Tab", "Enter"]) await page.keyboard.press(key);
  await button(await question(page, "mkdir kept"), "Always allow in this project").click();
  await page.locator(".reply strong", { hasText: "done" }).waitFor();
  await page.getByRole("region", { name: "Receipt" }).getByText("once", { exact: true }).waitFor();
  assert.match(read(".claude/settings.local.json"), /Bash\(mkdir/);
  assert.deepEqual(await texts(page, ".thinking .prose"), ["Let me see."]);
  await page.locator(".call summary").first().click();
  await said(page, "made-2");
  assert.equal(await page.title(), "Approve these · rein");
});

test("a refusal, whose reason survives a reload", async () => {
  await start("Refuse this");
  assert.equal(await (await question(page, "touch never")).locator("pre").textContent(), "touch never # U+202EU+001B[2KU+200B");
  await page.getByLabel("What to do instead").fill("Use the other file");
  await page.reload();
  await button(await question(page, "touch never"), "Refuse").click();
  await said(page, "Done.");
  assert.deepEqual(await texts(page, ".call .word"), ["refused"]);
  assert.ok(!existsSync(file("never")));
});

test("a reload and a lost connection in mid-turn lose nothing, and repeat nothing", async () => {
  await start("Reload now");
  await said(page, "Before the reload.");
  await say(page, "Not this one");
  await page.locator("#queue li", { hasText: "Queued" }).waitFor();
  await field(page).fill("Half a thought");
  await page.reload();
  await said(page, "Before the reload.");
  await button(page, "Take the prompt back").click();
  await page.locator("#queue").waitFor({ state: "hidden" });
  assert.equal(await field(page).inputValue(), "Not this one\n\nHalf a thought");

  await page.evaluate(() => window.cut(true));
  await page.getByText("Offline.").waitFor();
  writeFileSync(file("reloaded"), "");
  await say(page, "Sent while offline");
  await page.getByText("Goes when back online").waitFor();
  await page.evaluate(() => window.cut(false));
  await said(page, "While offline.");
  await page.locator("#queue li", { hasText: "Queued" }).waitFor();
  writeFileSync(file("back"), "");
  await said(page, "Got the queued one.");
  assert.deepEqual(await texts(page, ".bubble p, .reply"), ["Reload now", "Before the reload.", "While offline.", "After it.", "Sent while offline", "Got the queued one."]);
});

test("a rewind shows its diff first, gives the prompt back, and can be redone", async () => {
  await start("Rewind later");
  const card = await question(page, "Edit price.txt?");
  assert.deepEqual(await texts(card, ".removed, .added"), ["2-two", "2+2"]);
  await button(card, "Allow once").click();
  await button(page, "Undo").click();
  await page.getByRole("dialog").locator(".added", { hasText: "two" }).waitFor();
  assert.equal(read("price.txt"), "one\n2\nthree\n");
  await button(page, "Rewind both").click();
  await page.getByText("1 file restored").waitFor();
  await page.locator(".prompt").waitFor({ state: "detached" });
  assert.equal(read("price.txt"), "one\ntwo\nthree\n");
  assert.equal(await field(page).inputValue(), "Rewind later");
  await button(page, "Redo").click();
  await said(page, "Done.");
  assert.equal(read("price.txt"), "one\n2\nthree\n");
});

test("hostile Markdown stays text", async () => {
  await start("Hostile <img src=x onerror=alert(1)>");
  await said(page, "The end.");
  const reply = page.locator(".prose").first();
  const text = await reply.textContent();
  for (const part of ["<script>window.pwned = 1</script>", "<img src=x onerror=", "<svg onload=x>", "</code><i>", "reversed U+202Etxt.exe", "1 < 2"]) assert.ok(text.includes(part), part);
  const links = await reply.locator("a").evaluateAll((all) => all.map((a) => `${a.href} ${a.rel}`));
  assert.deepEqual(links, ["https://evil.example/pixel.png?secret=1 noreferrer noopener", "https://example.com/?a=1&b=2 noreferrer noopener"]);
  assert.equal(await page.locator(":is(#conversation, #sessions, #title) :is(script, style, iframe, img, i, [onerror], [onload], [onclick], [onmouseover])").count(), 0);
  assert.equal(await page.evaluate(() => window.pwned), undefined);
  assert.deepEqual(await texts(page, "th, blockquote"), ["a", "b"]);
});

test("a phone is paired, answers for both, and is revoked", async () => {
  await start("Pair a phone");
  await question(page, "touch paired");
  await button(page, "Devices").click();
  await button(page, "Pair another device").click();
  const code = await page.locator(".pairing-code").textContent();
  await page.keyboard.press("Escape");

  const other = await device(phone);
  await other.goto(`${origin}/signin`);
  await other.getByLabel("Pairing code").fill(code);
  await other.getByLabel("Name of this device").fill("The phone");
  await button(other, "Pair").tap();
  await other.waitForFunction(() => document.title.startsWith("(1)"));
  await button(other, "Sessions").tap();
  await other.getByRole("link", { name: /Needs you/ }).tap();
  const allow = button(await question(other, "touch paired"), "Allow once");
  assert.ok((await allow.boundingBox()).height >= 44);
  assert.deepEqual(await field(other).evaluate((e) => [getComputedStyle(e).fontSize, document.documentElement.scrollWidth]), ["16px", phone.viewport.width]);
  await allow.tap();
  await page.getByText("Allowed on The phone").waitFor();
  await said(page, "Done.");
  assert.equal(await page.locator("form.question").count(), 0);

  await button(page, "Devices").click();
  await button(page, "Revoke").click();
  await button(page, "Revoke for good?").click();
  await other.getByLabel("Pairing code").waitFor();
  await page.keyboard.press("Escape");
  await other.close();
});

test("a mode, a plan, a choice and a server's form", async () => {
  await newSession(page);
  await page.locator("#mode").click();
  await page.getByRole("dialog").getByRole("button", { name: /^Plan/ }).click();
  await page.locator("#mode", { hasText: "Plan" }).waitFor();
  await say(page, "Ask me");
  await button(await question(page, "Carry out this plan?"), "Yes, accept edits").click();
  await page.locator("#mode", { hasText: "Accept edits" }).waitFor();
  await (await question(page, "Which colour?")).getByLabel("Blue").check();
  await button(page, "Answer").click();
  await (await question(page, "Who are you?")).getByLabel("name").fill("Ada");
  await page.keyboard.press("Enter");
  await said(page, "Done.");
});

test("a subagent asks under its name and is stopped, and the turn is interrupted", async () => {
  await start("Delegate it");
  await button(await question(page, "Agent general-purpose: Scout ahead"), "Allow once").click();
  await page.getByText("0 of 1 task · 1 agent").click();
  await page.locator("#activity .work", { hasText: /\$0\.\d+ · 1 call/ }).waitFor();
  await button(page, "Stop general-purpose: Scout ahead").click();
  await said(page, "Alone again.");
  await field(page).press("Escape");
  await said(page, "Interrupted.");
  await page.locator(".call summary", { hasText: "Scout ahead" }).click();
  await page.locator(".call .call", { hasText: "touch scouted" }).waitFor();
});

test("an image survives a reload, and commands make a loop and show the context and the cost", async () => {
  await newSession(page);
  const buffer = await page.screenshot({ clip: { x: 0, y: 0, width: 40, height: 40 } });
  await page.locator("#files").setInputFiles({ name: "square.png", mimeType: "image/png", buffer });
  await page.locator("#attachments img").waitFor();
  await field(page).fill("Picture this");
  await page.reload();
  await page.locator("#attachments img").waitFor();
  await field(page).press("Enter");
  await said(page, "A small square.");
  await idle(page);
  assert.equal(await page.locator(".prompt img").evaluate((image) => image.naturalWidth), 40);

  await field(page).fill("/statu");
  await page.getByRole("option", { name: /^\/status /, selected: true }).waitFor();
  await field(page).press("Enter");
  await page.locator(".printed", { hasText: "claude-sonnet-4-5" }).waitFor();
  await say(page, "/loop 1h Look again");
  await said(page, "Still a square.");
  await page.locator("#activity").evaluate((details) => (details.open = true));
  await button(page, "Stop Look again").click();
  await page.locator("#activity").waitFor({ state: "hidden" });
  await say(page, "/cost");
  await page.getByRole("dialog").getByRole("rowheader", { name: "System prompt" }).waitFor();
  await page.getByRole("dialog").locator(".ranking li", { hasText: /Picture this\$0\.\d+/ }).waitFor();
  await page.keyboard.press("Escape");
});

test("search finds a long conversation, which opens at its end and pages back to its start", async () => {
  await page.locator("dialog").waitFor({ state: "detached" }); // Until then, it may still take the focus back.
  await page.keyboard.press("ControlOrMeta+k");
  await page.locator("#search:focus").fill("step* 1234.");
  await page.locator("#sessions a", { hasText: "1234" }).waitFor();
  await page.keyboard.press("Enter");
  await said(page, "2999.");
  assert.equal(await page.locator(".row").count(), 200);
  await page.waitForFunction(() => document.querySelector(".group:last-child > .row:last-child").getBoundingClientRect().bottom < innerHeight);
  await page.waitForFunction(() => (document.querySelector("#earlier").click(), document.querySelector("#earlier").hidden));
  const numbers = await page.evaluate(() => [...document.querySelectorAll(".row")].map((row) => Number(/\d+/.exec(row.textContent))));
  assert.deepEqual(numbers, [...Array(3000).keys()]);
});
