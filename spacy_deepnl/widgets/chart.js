// Draws a Vega chart, and redraws only its rows.

const STEP = 1.5;
const PANS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };

// Adds zooming, panning and clicks to a map. Returns the function that resets it.
function navigate(el, view, model) {
  const look = (zoom, centre) => {
    const reach = 1 - 1 / zoom;
    const inside = centre.map((value) => Math.max(-reach, Math.min(reach, value)));
    view.signal("zoom", zoom).signal("centre", inside).runAsync();
  };
  // Positions are from -1 to 1 across the picture; `at` stays where it is.
  const zoomBy = (factor, at = [0, 0]) => {
    const old = view.signal("zoom");
    const zoom = Math.max(1, Math.min(200, old * factor));
    look(zoom, view.signal("centre").map((value, i) => value + at[i] * (1 / old - 1 / zoom)));
  };
  const panBy = (by) => {
    const zoom = view.signal("zoom");
    look(zoom, view.signal("centre").map((value, i) => value + by[i] / zoom));
  };
  const positionOf = ({ clientX, clientY }) => {
    const { left, top, width, height } = el.getBoundingClientRect();
    return [(2 * (clientX - left)) / width - 1, 1 - (2 * (clientY - top)) / height];
  };

  const commands = [
    ["+", "Zoom in", () => zoomBy(STEP)],
    ["-", "Zoom out", () => zoomBy(1 / STEP)],
    ["0", "Show all", () => look(1, [0, 0])],
  ];
  const buttons = Object.assign(document.createElement("div"), { className: "dn-zoom" });
  for (const [key, ariaLabel, onclick] of commands) {
    const textContent = { "-": "\u2212", 0: "All" }[key] ?? key;
    const fields = { className: "dn-button", textContent, ariaLabel, onclick };
    buttons.append(Object.assign(document.createElement("button"), fields));
  }
  el.append(buttons);

  el.tabIndex = 0;
  el.addEventListener("keydown", (event) => {
    const command = commands.find(([key]) => key === event.key.replace("=", "+"));
    if (event.ctrlKey || event.metaKey || !(command || event.key in PANS)) return;
    if (command) command[2]();
    else panBy(PANS[event.key].map((sign) => sign / 4));
    event.preventDefault();
  });
  el.addEventListener("wheel", (event) => {
    // Otherwise the map would trap whoever scrolls past it. A pinch sets ctrlKey.
    if (!event.ctrlKey && !el.contains(document.activeElement)) return;
    event.preventDefault();
    zoomBy(Math.exp(-event.deltaY / 300), positionOf(event));
  }, { passive: false });

  let last, dragged;
  el.addEventListener("pointerdown", (event) => ([last, dragged] = [positionOf(event), 0]));
  el.addEventListener("pointermove", (event) => {
    if (!event.buttons || !last) return void (last = null);
    const now = positionOf(event);
    const by = now.map((value, i) => last[i] - value);
    [last, dragged] = [now, dragged + Math.hypot(...by)];
    panBy(by);
  });
  view.addEventListener("click", (_, item) => {
    if (item?.datum && !(dragged > 0.02)) model.send({ action: "word", value: item.datum.word });
  });
  return () => view.signal("zoom", 1).signal("centre", [0, 0]);
}

// Once for the page, however many charts it has.
function loadVega(source) {
  const url = () => URL.createObjectURL(new Blob([source], { type: "text/javascript" }));
  return (globalThis[Symbol.for("spacy_deepnl.vega")] ??= import(url()));
}

async function render({ model, el, host }) {
  const content = await host.getModel(model.get("content"));
  const { default: vegaEmbed } = await loadVega(model.get("_library"));
  const spec = model.get("spec");
  const frame = el.appendChild(document.createElement("div"));
  const options = { renderer: "svg", actions: false, tooltip: false, defaultStyle: false };
  const picture = frame.appendChild(document.createElement("div"));
  const { view, finalize } = await vegaEmbed(picture, spec, options);
  el.classList.add("deepnl");
  frame.className = `dn-chart ${model.get("css")}`;
  const reset = spec.signals ? navigate(frame, view, model) : null;

  let words;
  function draw() {
    const rows = JSON.parse(content.get("value") || "[]");
    const before = words;
    words = rows.map((row) => row.word).join();
    if (words !== before) reset?.();
    frame.hidden = !rows.length;
    view.data("rows", rows).runAsync();
  }
  const sizer = new ResizeObserver(() => {
    if (frame.clientWidth) view.width(frame.clientWidth).runAsync();
  });
  sizer.observe(frame);
  content.on("change:value", draw);
  draw();
  return () => {
    sizer.disconnect();
    finalize();
  };
}

export default { render };
