// Keyboard control, and keeping what was typed. Each key presses the control that names it in
// aria-keyshortcuts, so every page works without this file.
"use strict";

const cards = [...document.querySelectorAll(".proposal")];
const boxes = cards.map((card) => card.querySelector("[form=bulk][name=id]"));
const all = document.getElementById("all");
let sending = false;

function focusOn(card) {
  card?.focus({ preventScroll: true });
  card?.scrollIntoView({ block: "nearest" });
}

function isOnScreen(card) {
  const words = card.querySelector(".statement").getBoundingClientRect();
  const covered = Math.max(document.querySelector(".toolbar").getBoundingClientRect().bottom, 0);
  return words.bottom > covered + 8 && words.top < innerHeight - 24;
}

// The keys act on the card in focus, so the focus never stays on one that has scrolled away.
function cardInView() {
  const focused = document.activeElement.closest(".proposal");
  if (!focused || isOnScreen(focused)) return focused;
  const card = cards.find(isOnScreen);
  card?.focus({ preventScroll: true });
  return card ?? null;
}

function countChosen() {
  const chosen = boxes.filter((box) => box.checked);
  all.checked = chosen.length === boxes.length;
  all.indeterminate = chosen.length > 0 && !all.checked;
  const label = chosen.length ? `${chosen.length} selected` : "Select all";
  document.getElementById("chosen").textContent = label;
  for (const button of document.querySelectorAll("#bulk button")) {
    const allowed = chosen.every((box) => box.dataset.options.split(" ").includes(button.value));
    button.disabled = !(chosen.length && allowed);
  }
}

function isTyping(element) {
  return element.matches("textarea, select, input:not([type=checkbox])");
}

function whileTyping(event) {
  const card = event.target.closest(".proposal");
  if (event.isComposing) return;
  if (event.key === "Escape" && card) {
    card.querySelector("footer details").open = false;
    focusOn(card);
  } else if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) {
    event.target.form.querySelector("button").click();
  }
}

document.addEventListener("keydown", (event) => {
  if (isTyping(event.target)) return whileTyping(event);
  if (event.ctrlKey || event.metaKey || event.altKey || sending) return;
  const card = cardInView();
  const letter = event.key.toLowerCase();
  const key = event.shiftKey && letter !== "/" ? `Shift+${letter.toUpperCase()}` : letter;
  const step = { j: 1, k: -1 }[key];
  if (step) return focusOn(card ? cards[cards.indexOf(card) + step] : cards.find(isOnScreen));
  if (event.repeat) return; // a key that stays down must not decide what nobody has read

  const control = [...document.querySelectorAll("[aria-keyshortcuts]")].find(
    (each) =>
      each.getAttribute("aria-keyshortcuts") === key &&
      [null, card].includes(each.closest(".proposal")) &&
      each.getClientRects().length,
  );
  if (!control) return;
  event.preventDefault();
  if (control.matches("[type=search]")) return control.select();
  control.click();
  if (control.matches("summary") && control.parentElement.open) {
    focusOn(card);
    card.querySelector("textarea").focus();
  }
});
document.addEventListener("scroll", () => isTyping(document.activeElement) || cardInView());

// Drafts and ticks stay in this tab until their form has been sent and has succeeded.
function keepDrafts() {
  const drafts = JSON.parse(sessionStorage.drafts ?? "{}");
  const save = () => (sessionStorage.drafts = JSON.stringify(drafts));
  if (document.querySelector(".toast")) {
    for (const name of JSON.parse(sessionStorage.sent ?? "[]")) delete drafts[name];
  }
  sessionStorage.sent = "[]";
  save();
  const kept = [...document.querySelectorAll("[data-keep]")];
  const property = (field) => (field.type === "checkbox" ? "checked" : "value");
  for (const field of kept.filter((each) => each.dataset.keep in drafts)) {
    field[property(field)] = drafts[field.dataset.keep];
    if (field.matches("details textarea")) field.closest("details").open = true;
  }
  const remember = (field) => (drafts[field.dataset.keep] = field[property(field)]);
  document.addEventListener("input", (event) => {
    if (event.target === all) for (const box of boxes) box.checked = all.checked;
    (event.target === all ? boxes : kept.filter((each) => each === event.target)).forEach(remember);
    save();
  });
  for (const field of kept.filter((each) => each.matches("details textarea"))) {
    field.closest("details").addEventListener("toggle", (event) => {
      if (!event.target.open) delete drafts[field.dataset.keep];
      save();
    });
  }
  document.addEventListener("submit", (event) => {
    const sent = kept.filter((each) => each.form === event.target);
    sessionStorage.sent = JSON.stringify(sent.map((each) => each.dataset.keep));
    if (event.target.matches("[data-forget]")) sessionStorage.clear();
  });
}

document.addEventListener("submit", (event) => {
  if (event.target.method !== "post") return;
  if (sending) event.preventDefault();
  sending = true;
});
window.addEventListener("pageshow", () => (sending = false));

// A list never shows one workarea's name above another's contents.
document.addEventListener("change", (event) => {
  if (event.target.matches("select[name=workarea]")) event.target.form.requestSubmit();
  else if (all) countChosen();
});

// A selection is approved where each of its cards says.
document.getElementById("bulk")?.addEventListener("formdata", (event) => {
  for (const box of document.querySelectorAll("[name=everywhere][aria-keyshortcuts]:checked")) {
    event.formData.append("everywhere", box.value);
  }
});

document.documentElement.classList.add("with-script");
keepDrafts();
if (all) {
  countChosen();
  const named = cards.find((card) => `#${card.id}` === location.hash);
  focusOn(named ?? cards.find((card) => card.autofocus));
}
