// Keyboard control. Each key presses the control that names it in aria-keyshortcuts, so every
// page works the same without this file.
"use strict";

const cards = [...document.querySelectorAll(".proposal")];
const boxes = cards.map((card) => card.querySelector("input[type=checkbox]"));
const all = document.getElementById("all");
let sending = false;

function focusOn(card) {
  card?.focus({ preventScroll: true });
  card?.scrollIntoView({ block: "nearest" });
}

function countChosen() {
  const chosen = boxes.filter((box) => box.checked).length;
  all.checked = chosen === boxes.length;
  all.indeterminate = chosen > 0 && !all.checked;
  document.getElementById("chosen").textContent = chosen ? `${chosen} selected` : "Select all";
  for (const button of document.querySelectorAll("#bulk button")) button.disabled = !chosen;
}

function whileTyping(event, card) {
  if (!card || event.isComposing) return;
  if (event.key === "Escape") {
    card.querySelector("details").open = false;
    focusOn(card);
  } else if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) {
    event.target.form.querySelector("button").click();
  }
}

document.addEventListener("keydown", (event) => {
  const card = event.target.closest(".proposal");
  if (event.target.matches("textarea, select, input:not([type=checkbox])")) {
    return whileTyping(event, card);
  }
  if (event.ctrlKey || event.metaKey || event.altKey || sending) return;
  const letter = event.key.toLowerCase();
  const key = event.shiftKey && letter !== "/" ? `Shift+${letter.toUpperCase()}` : letter;
  const step = { j: 1, k: -1 }[key];
  if (step) return focusOn(cards[card ? cards.indexOf(card) + step : 0]);
  if (event.repeat) return; // a held key must not decide what nobody has read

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

document.addEventListener("submit", (event) => {
  if (event.target.method !== "post") return;
  if (sending) event.preventDefault();
  sending = true;
});
window.addEventListener("pageshow", () => (sending = false));

document.documentElement.classList.add("with-script");
if (all) {
  document.addEventListener("change", (event) => {
    if (event.target === all) for (const box of boxes) box.checked = all.checked;
    countChosen();
  });
  countChosen();
  const named = cards.find((card) => `#${card.id}` === location.hash);
  focusOn(named ?? cards.find((card) => card.autofocus));
}
