// Keeps the page current. The server renders everything; this only patches it in, and guards what is being typed.
"use strict";

const $ = (selector) => document.querySelector(selector);
const main = $("main");

function say(selector, text) {
  const element = $(selector);
  if (element && element.textContent !== text) element.textContent = text;
}

// Patching in place keeps focus, selection, scroll position, open details and typed text.

function patch(old, fresh) {
  if (old.nodeType !== Node.ELEMENT_NODE) {
    if (old.data !== fresh.data) old.data = fresh.data;
    return;
  }
  if (fresh.hasAttribute("data-unchanged") || old.isEqualNode(fresh)) return;
  for (const name of new Set([...old.getAttributeNames(), ...fresh.getAttributeNames()])) {
    const value = fresh.getAttribute(name);
    if (name === "open" || value === old.getAttribute(name)) continue;
    if (value === null) old.removeAttribute(name);
    else old.setAttribute(name, value);
  }
  const kindOf = (node) => `${node.nodeName}#${node.getAttribute?.("id") ?? ""}`;
  const spare = new Map();
  for (const node of old.childNodes) {
    if (!node.dataset?.said) spare.set(kindOf(node), [...(spare.get(kindOf(node)) ?? []), node]);
  }
  const pairs = [...fresh.childNodes].map((node) => [spare.get(kindOf(node))?.shift(), node]);
  for (const node of [...spare.values()].flat()) node.remove();
  let at = old.firstChild;
  for (const [kept, node] of pairs) {
    if (kept) patch(kept, node);
    // Moving an element takes its focus, so one with an id stays, and what stood before it is moved instead.
    if (kept?.attributes?.id && at && at.compareDocumentPosition(kept) & Node.DOCUMENT_POSITION_FOLLOWING) at = kept;
    if (kept && kept === at) at = at.nextSibling;
    else old.insertBefore(kept ?? node, at);
  }
}

function show(html) {
  const fresh = new DOMParser().parseFromString(html, "text/html").getElementById("live");
  const gate = $("#gate")?.dataset.gate;
  patch($("#live"), fresh);
  if (gate !== $("#gate")?.dataset.gate) $("#gate [data-said]")?.remove();
  refresh();
  if (!fresh.dataset.status) return;
  say("#announcer", fresh.dataset.news);
  document.title = `${fresh.dataset.status === "waiting" ? "Waiting: " : ""}${fresh.dataset.title} · council`;
}

const CLOCKS = {
  time: new Intl.DateTimeFormat([], { timeStyle: "short" }),
  full: new Intl.DateTimeFormat([], { dateStyle: "medium", timeStyle: "short" }),
};

function refresh() {
  for (const time of document.querySelectorAll("time")) {
    time.textContent = CLOCKS[time.dataset.style].format(new Date(time.dateTime));
  }
  tick();
  restoreDrafts();
}

function tick() {
  for (const timer of document.querySelectorAll("[data-since]")) {
    timer.textContent = `${Math.max(0, Math.round((Date.now() - new Date(timer.dataset.since)) / 1000))} s`;
  }
}

// Drafts outlive a reload. One whose field is gone, because another door answered first, is shown instead.

const DRAFTS = `drafts:${location.pathname}`;
const drafts = JSON.parse(sessionStorage.getItem(DRAFTS) ?? "{}");
const sending = new Set();
const isTick = (field) => field.type === "checkbox" || field.type === "radio";
const orphans = () =>
  Object.keys(drafts).filter((id) => !document.getElementById(id) && !sending.has(id) && drafts[id].trim?.());

function storeDrafts() {
  try {
    sessionStorage.setItem(DRAFTS, JSON.stringify(drafts));
  } catch {
    // Too large to store, as a pasted diff may be. It is still in its field.
  }
}

function restoreDrafts() {
  for (const [id, value] of Object.entries(drafts)) {
    const field = document.getElementById(id);
    if (field && isTick(field)) field.checked = value;
    else if (field && field.value !== value) field.value = value;
  }
  if (!$("#unsent")) return;
  say("#unsent pre", orphans().map((id) => drafts[id]).join("\n\n"));
  $("#unsent").hidden = !orphans().length;
}

function forget(ids) {
  for (const id of ids) delete drafts[id];
  storeDrafts();
  restoreDrafts();
}

document.addEventListener("input", ({ target }) => {
  if (!target.id || (target.type === "select-one" && $("#live"))) return;
  for (const field of target.type === "radio" ? target.form.elements[target.name] : [target]) {
    drafts[field.id] = isTick(field) ? field.checked : field.value;
  }
  storeDrafts();
});
$("#unsent button")?.addEventListener("click", () => forget(orphans()));

// Forms are sent without leaving the page, so a refusal costs nothing that was typed or chosen.

function tell(form, text, tone) {
  const line = Object.assign(document.createElement("p"), { className: `banner ${tone}`, textContent: text });
  line.setAttribute("role", "alert");
  line.dataset.said = "yes";
  (form.isConnected ? form : $("#floor")).append(line);
  line.scrollIntoView({ block: "nearest" });
}

document.addEventListener("submit", async (event) => {
  const { target: form, submitter } = event;
  if (form.method !== "post" || "plain" in form.dataset) return;
  event.preventDefault();
  if (form.busy || (submitter?.dataset.confirm && !confirm(submitter.dataset.confirm))) return;
  const fields = [...form.elements].filter((field) => field.id);
  const [body, typed] = [new FormData(form, submitter), { ...drafts }];
  const atGate = Boolean(form.closest("#gate"));
  for (const line of document.querySelectorAll("[data-said]")) line.remove();
  for (const field of fields) sending.add(field.id);
  form.busy = true;
  form.setAttribute("aria-busy", "true");
  let answer;
  try {
    answer = await (await fetch(form.action, { method: "POST", body, headers: { Accept: "application/json" } })).json();
  } catch {
    answer = { error: "The service did not answer. What you typed is still here: try again." };
  }
  form.busy = false;
  form.removeAttribute("aria-busy");
  for (const field of fields) sending.delete(field.id);
  const sent = answer.error ? [] : fields.filter((field) => drafts[field.id] === typed[field.id]);
  forget(sent.map((field) => field.id));
  if (answer.error) return tell(form, answer.error, "bad");
  if (answer.location !== location.pathname) return location.assign(answer.location);
  if (sent.length === fields.length) form.reset();
  if (answer.said) tell(form, answer.said, "good");
  if (atGate && document.activeElement === document.body) $("#gate")?.focus();
  if (!source) listen();
});

document.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey) || event.target.type !== "textarea") return;
  event.target.form.requestSubmit(event.target.form.querySelector("button"));
});

// The stream. A hidden tab lets go of it, since a browser keeps only six connections to one server.

const SILENCE_MS = 40_000;
let source, timer;

function hangUp() {
  source?.close();
  source = null;
  clearTimeout(timer);
}

function retry(why) {
  hangUp();
  say("#connection", why);
  timer = setTimeout(listen, 1000);
}

function listen() {
  hangUp();
  if (!main.dataset.stream || document.hidden || $("#live").dataset.status === "concluded") return;
  const stream = (source = new EventSource(main.dataset.stream));
  const on = (name, act) =>
    stream.addEventListener(name, ({ data }) => {
      clearTimeout(timer);
      timer = setTimeout(listen, SILENCE_MS); // the server pings, so silence is a dead connection
      say("#connection", "");
      act(JSON.parse(data));
    });
  on("ping", () => {});
  on("view", show);
  on("end", (html) => (hangUp(), show(html)));
  on("trouble", retry);
  stream.onerror = async () => {
    const refused = stream.readyState === EventSource.CLOSED;
    const lost = "The connection is lost. Reconnecting…";
    hangUp();
    retry((refused && (await causeOfRefusal())) || lost);
  };
}

async function causeOfRefusal() {
  const response = await fetch(location.pathname, { headers: { Accept: "application/json" } }).catch(() => null);
  return response?.ok ? "" : (await response?.json().catch(() => null))?.error;
}

// The list asks again every two seconds, and as a search is typed.

async function relist() {
  clearTimeout(timer);
  if (document.hidden) return;
  const address = location.href;
  try {
    const response = await fetch(address, { headers: { Accept: "application/json" } });
    const body = await response.text();
    if (address !== location.href) return;
    if (response.ok) show(body);
    say("#connection", response.ok ? "" : JSON.parse(body).error);
  } catch {
    say("#connection", "The connection is lost. Reconnecting…");
  }
  clearTimeout(timer);
  timer = setTimeout(relist, 2000);
}

$("[type=search]")?.addEventListener("input", ({ target }) => {
  history.replaceState(null, "", target.value ? `/?${new URLSearchParams({ q: target.value })}` : "/");
  clearTimeout(timer);
  timer = setTimeout(relist, 150);
});

const follow = "list" in main.dataset ? relist : listen;
document.addEventListener("visibilitychange", follow);
window.addEventListener("focus", () => source || follow()); // a halted council may have been resumed elsewhere
setInterval(tick, 1000);
refresh();
if (follow === relist) timer = setTimeout(relist, 2000);
else listen();
