// Shows HTML that Python drew, and tells Python of clicks on its buttons.

const groupOf = (root, action) => [...root.querySelectorAll(`[data-action="${action}"]`)];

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
  const group = groupOf(root, button.dataset.action);
  const ahead = getComputedStyle(button).direction === "rtl" ? -1 : 1;
  switch (key) {
    case "ArrowLeft": return group[group.indexOf(button) - ahead];
    case "ArrowRight": return group[group.indexOf(button) + ahead];
    case "ArrowUp": return nearestOnNextLine(group, button, -1);
    case "ArrowDown": return nearestOnNextLine(group, button, 1);
  }
}

// Changes only what differs, which is quicker, and leaves scrolled and unfolded parts so.
function patch(parent, wanted) {
  const old = [...parent.childNodes];
  const nodes = [...wanted.childNodes];
  for (const extra of old.slice(nodes.length)) extra.remove();
  nodes.forEach((node, i) => {
    const kept = old[i];
    if (!kept) parent.append(node);
    else if (kept.nodeName !== node.nodeName || node.nodeName === "svg") {
      if (!kept.isEqualNode(node)) kept.replaceWith(node);
    } else if (node.nodeType === Node.TEXT_NODE) {
      if (kept.data !== node.data) kept.data = node.data;
    } else {
      for (const name of kept.getAttributeNames()) {
        if (name !== "open" && !node.hasAttribute(name)) kept.removeAttribute(name);
      }
      for (const { name, value } of node.attributes) {
        if (kept.getAttribute(name) !== value) kept.setAttribute(name, value);
      }
      patch(kept, node);
    }
  });
}

// JupyterLab takes plain keys on anything but a text box as commands: the arrows would
// leave a dropdown, and X would cut the cell. It listens on the document, a step further.
function keepKeys() {
  const listener = (globalThis[Symbol.for("spacy_deepnl.keys")] ??= (event) => {
    const { key, target, ctrlKey, metaKey, altKey, shiftKey } = event;
    const isCommand = ctrlKey || metaKey || altKey || key === (shiftKey ? "Enter" : "Escape");
    if (!isCommand && target.closest(".dn-explorer, .dn-tabs")) event.stopPropagation();
  });
  document.documentElement.addEventListener("keydown", listener);
}

// In a tree that is wider than the page.
function revealChosen(root) {
  const chosen = root.querySelector(".dn-chosen .displacy-arrowhead");
  const frame = chosen?.closest(".dn-scroll");
  if (!frame) return;
  const { left, right } = frame.getBoundingClientRect();
  const { x } = chosen.getBoundingClientRect();
  if (x < left + 40 || x > right - 40) frame.scrollLeft += x - (left + right) / 2;
}

async function render({ model, el, host }) {
  const content = await host.getModel(model.get("content"));
  el.classList.add("deepnl");
  keepKeys();

  function draw() {
    const focused = el.querySelector(":focus");
    const { action, value } = focused?.dataset ?? {};
    const template = document.createElement("template");
    template.innerHTML = content.get("value");
    setTabStops(template.content);
    patch(el, template.content);
    revealChosen(el);
    if (action) {
      const group = groupOf(el, action);
      const same = group.find((other) => other.dataset.value === value);
      const next = same ?? (group.includes(focused) ? focused : group[0]);
      // Focusing lays the page out at once.
      if (next !== document.activeElement) next?.focus({ preventScroll: true });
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
  });
  content.on("change:value", draw);
  draw();
}

export default { render };
