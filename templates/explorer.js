(() => {
  const box = document.currentScript.previousElementSibling;
  const fit = JSON.parse(box.dataset.fit);
  const svg = box.querySelector("svg");
  const [height, slope] = box.querySelectorAll("input");
  const scale = (values, from, to) => {
    const low = Math.min(...values), span = Math.max(...values) - low || 1;
    return { low, span, at: (value) => from + ((value - low) / span) * (to - from) };
  };
  const x = scale(fit.points.map((point) => point[0]), 70, 600);
  const y = scale(fit.points.map((point) => point[1]), 280, 40);
  const add = (tag, attributes, text) => {
    const node = svg.appendChild(document.createElementNS(svg.namespaceURI, tag));
    for (const name in attributes) node.setAttribute(name, attributes[name]);
    node.textContent = text ?? "";
  };
  const round = (value) => value.toLocaleString("en", { maximumSignificantDigits: 5 });
  function draw() {
    const lift = (height.value * y.span) / 2, tilt = (slope.value * y.span) / x.span;
    const line = (value) => y.at(fit.y + lift + (fit.slope + tilt) * (value - fit.x));
    svg.replaceChildren();
    for (const [px, py] of fit.points) {
      const side = Math.abs(y.at(py) - line(px));
      const left = x.at(px) - (x.at(px) > 330 ? side : 0);
      add("rect", { x: left, y: Math.min(y.at(py), line(px)), width: side, height: side, fill: "#e69f00", opacity: 0.22 });
      add("circle", { cx: x.at(px), cy: y.at(py), r: 3, fill: "#222b33" });
    }
    add("line", { x1: 70, y1: line(x.low), x2: 600, y2: line(x.low + x.span), stroke: "#0072b2", "stroke-width": 2 });
    for (const end of [0, 1]) {
      const [px, py] = [x.low + end * x.span, y.low + end * y.span];
      add("text", { x: x.at(px), y: 328, "text-anchor": "middle", "font-size": 12, fill: "#59646e" }, round(px));
      add("text", { x: 6, y: y.at(py) + 4, "font-size": 12, fill: "#59646e" }, round(py));
    }
    add("text", { x: 335, y: 328, "text-anchor": "middle", "font-size": 13 }, fit.xLabel);
    add("text", { transform: "translate(20 160) rotate(-90)", "text-anchor": "middle", "font-size": 13 }, fit.yLabel);
    // Exact for all rows, drawn or not: the fit's residuals are orthogonal to both moves.
    const sum = fit.rss + fit.n * lift ** 2 + fit.sxx * tilt ** 2;
    box.querySelector("output").value = `Sum of squares: ${round(sum)}. The fitted line has ${round(fit.rss)}.`;
  }
  // The middle of the line lifts it, and an end tilts it about the mean.
  let grip = null;
  const place = (event) => new DOMPoint(event.clientX, event.clientY).matrixTransform(svg.getScreenCTM().inverse());
  svg.addEventListener("pointerdown", (event) => {
    const point = place(event), arm = (point.x - x.at(fit.x)) / 530;
    const input = Math.abs(arm) < 0.15 ? height : slope;
    grip = { input, from: point.y, value: Number(input.value), lever: input === height ? 0.5 : arm };
    svg.setPointerCapture(event.pointerId);
  });
  svg.addEventListener("pointermove", (event) => {
    if (!grip) return;
    grip.input.value = grip.value + (grip.from - place(event).y) / 240 / grip.lever;
    draw();
  });
  svg.addEventListener("lostpointercapture", () => (grip = null));
  box.addEventListener("input", draw);
  box.querySelector("button").addEventListener("click", () => {
    height.value = slope.value = 0;
    draw();
  });
  box.hidden = false;
  draw();
})();
