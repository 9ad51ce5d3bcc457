// Shows HTML that Python drew, and tells Python of clicks on its buttons.

const groupOf = (root, button) => [
  ...root.querySelectorAll(`[data-action="${button.dataset.action}"]`),
];

// Tab stops once in each group of buttons, and the arrow keys move within it.
function setTabStops(root) {
  const stops = new Map();
  for (const button of root.querySelectorAll("[data-action]")) {
    const { action } = button.dataset;
    button.tabIndex = action.startsWith("page") ? 0 : -1;
    if (!stops.has(action) || button.ariaPressed === "true") stops.set(action, button);
  }
  for (const button of stops.values()) button.tabIndex = 0;
}

function nearestOnNextLine(group, button, sign) {
  const from = button.getBoundingClientRect();
  let best, least = Infinity;
  for (const other of group) {
    const to = other.getBoundingClientRect();
    const down = sign * (to.top - from.top);
    const distance = 20 * down + Math.abs(to.left + to.right - from.left - from.right);
    if (down > from.height / 2 && distance < least) [best, least] = [other, distance];
  }
  return best;
}

function neighbour(root, button, key) {
  const group = groupOf(root, button);
  const ahead = getComputedStyle(button).direction === "rtl" ? -1 : 1;
  switch (key) {
    case "ArrowLeft": return group[group.indexOf(button) - ahead];
    case "ArrowRight": return group[group.indexOf(button) + ahead];
    case "ArrowUp": return nearestOnNextLine(group, button, -1);
    case "ArrowDown": return nearestOnNextLine(group, button, 1);
  }
}

function render({ model, el }) {
  el.classList.add("deepnl");
  el.dataset.lmSuppressShortcuts = "true"; // or JupyterLab takes Enter and the arrows

  function draw() {
    const focused = el.contains(document.activeElement) && document.activeElement;
    el.innerHTML = model.get("html");
    setTabStops(el);
    if (focused?.dataset?.action) {
      const group = groupOf(el, focused);
      const same = group.find((other) => other.dataset.value === focused.dataset.value);
      (same ?? group[0])?.focus({ preventScroll: true });
    }
  }

  el.addEventListener("click", ({ target }) => {
    const button = target.closest("[data-action]");
    if (button && !button.ariaDisabled) model.send({ ...button.dataset });
  });
  el.addEventListener("keydown", (event) => {
    const { target, key } = event;
    if (!target.dataset.action || event.shiftKey) return;
    if (key === "Enter" || key === " ") target.click();
    else if (key.startsWith("Arrow")) neighbour(el, target, key)?.focus();
    else return;
    event.preventDefault();
    event.stopPropagation();
  });
  model.on("change:html", draw);
  draw();
}

export default { render };
