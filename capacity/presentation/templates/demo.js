const { N, counts } = data;
const LAST_M = counts.length - 1;
const MOST_DOTS = 2 ** N / 100;
const [ALIVE, KILLED, DEAD] = [[255, 233, 138, 255], [138, 58, 42, 255], [14, 22, 32, 255]];
const $ = (selector) => document.querySelector(selector);
const slider = $("#slider");
const canvas = $("canvas");
const bytes = Uint8Array.from(atob(data.lifetimes), (letter) => letter.charCodeAt(0));
const lifetimes = new Uint16Array(bytes.buffer);

// Gray codes along both axes, so that neighbouring cells differ in one spin.
canvas.width = 2 ** Math.ceil(N / 2);
canvas.height = 2 ** Math.floor(N / 2);
$("#dots").setAttribute("viewBox", `0 0 ${canvas.width} ${canvas.width}`);
const gray = (n) => n ^ (n >> 1);
const configurationAt = (x, y) => gray(y) * canvas.width + gray(x);

const amount = (value) =>
  value.toLocaleString("en", value < 100 ? { maximumSignificantDigits: 3 } : { maximumFractionDigits: 0 });
const signed = (value) => String(+value.toFixed(2)).replace("-", "−");
const steps = (from, to, step) =>
  Array.from({ length: Math.floor((to - from) / step) + 1 }, (_, i) => from + i * step);
const roundStep = (least) => [0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 20, 50].find((step) => step >= least) ?? 100;

/** Draws axes in `svg`, with the marks that `draw` makes in data coordinates. */
function chart(svg, { x: [x0, x1], y: [y0, y1], xTicks, yTicks, yText = signed, xLabel, left = 2.4 }, draw) {
  const rem = parseFloat(getComputedStyle(document.documentElement).fontSize);
  const { width, height } = svg.getBoundingClientRect();
  const X = (x) => left * rem + ((x - x0) / (x1 - x0)) * (width - (left + 0.6) * rem);
  const Y = (y) => 0.7 * rem + ((y1 - y) / (y1 - y0)) * (height - 3.1 * rem);
  const text = (x, y, words, anchor = "middle") =>
    `<text x="${x}" y="${y}" text-anchor="${anchor}">${words}</text>`;
  const line = (points, kind) =>
    `<polyline class="${kind}" points="${points.map(([x, y]) => [X(x), Y(y)]).join(" ")}"/>`;
  const marks = {
    line,
    rule: (x, kind) => line([[x, y0], [x, y1]], kind),
    dot: ([x, y], size) => `<circle cx="${X(x)}" cy="${Y(y)}" r="${size * rem}"/>`,
    bar: (x, span, y) => `<rect x="${X(x - 0.42 * span)}" width="${0.84 * (X(span) - X(0))}"
      y="${Y(Math.max(y, 0))}" height="${Math.abs(Y(y) - Y(0))}"/>`,
    label: ([x, y], words, kind) => `<g class="${kind}">${text(X(x) - 2.6 * rem, Y(y) - 0.6 * rem, words, "end")}</g>`,
    remark: (words) => text(X((x0 + x1) / 2), Y(y0 + 0.62 * (y1 - y0)), words),
  };
  svg.innerHTML = [
    yTicks.map((y) => line([[x0, y], [x1, y]], "grid") + text(X(x0) - 0.4 * rem, Y(y), yText(y), "end")),
    xTicks.map((x) => text(X(x), Y(y0) + 0.8 * rem, signed(x))),
    text(X((x0 + x1) / 2), height - 0.5 * rem, xLabel),
    draw(marks),
  ].flat(2).join("");
}

/** The vertical axis of a histogram whose tallest bar is `share`. */
function shareAxis(share) {
  const step = roundStep(share / 3);
  const top = step * Math.ceil(share / step);
  return { y: [0, top], yTicks: steps(0, top * 1.01, step), yText: (y) => `${Math.round(100 * y)}%`, left: 2.8 };
}

function drawCube(M) {
  const { width, height } = canvas;
  const image = new ImageData(width, height);
  // A lone pixel cannot be seen from the back of a room, so the last survivors grow into dots.
  const dots = { killed: [], alive: [] };
  const enlarge = (kind, x, y, Z) => Z <= MOST_DOTS && dots[kind].push(
    `<circle class="${kind}" cx="${x + 0.5}" cy="${((y + 0.5) * width) / height}" r="${width / 70 / Z ** 0.2}"/>`);
  for (let y = 0; y < height; y++) {
    for (let x = 0; x < width; x++) {
      const lifetime = lifetimes[configurationAt(x, y)];
      image.data.set(lifetime >= M ? ALIVE : lifetime === M - 1 ? KILLED : DEAD, 4 * (y * width + x));
      if (lifetime >= M) enlarge("alive", x, y, counts[M]);
      if (lifetime === M - 1) enlarge("killed", x, y, counts[M - 1]);
    }
  }
  canvas.getContext("2d").putImageData(image, 0, 0);
  // Sharp cells, unless the screen has fewer pixels than the cube and would drop some.
  canvas.style.imageRendering = width <= canvas.clientWidth * devicePixelRatio ? "pixelated" : "auto";
  $("#dots").innerHTML = [...dots.killed, ...dots.alive].join("");
}

function drawDecay(M) {
  const right = Math.max(LAST_M, Math.ceil(N * data.annealed));
  const decade = Math.log2(10);
  const axes = {
    x: [0, right], xTicks: steps(0, right, roundStep(Math.max(1, right / 9))), xLabel: "constraints M",
    y: [0, N], yTicks: steps(0, N, decade), yText: (bits) => amount(2 ** bits),
    left: 1 + 0.45 * amount(2 ** N).length,
  };
  const seen = counts.slice(0, Math.min(M + 1, LAST_M)).map((Z, m) => [m, Math.log2(Z)]);
  chart($("#decay svg"), axes, ({ line, rule, dot, label }) => [
    rule(M, "grid"),
    line([[0, N], [N * data.annealed, 0]], "annealed"),
    line(data.replica, "replica"),
    label(data.replica.at(-1), `α⋆ = ${data.alphaStar.toFixed(3)}`, "replica"),
    line(seen, "count"),
    seen.map((point, m) => dot(point, m === M ? 0.4 : 0.22)),
  ]);
}

function drawBarycentre(M) {
  const axes = {
    x: [0.5, N + 0.5], xTicks: steps(1, N, Math.ceil(N / 7)), xLabel: "spin",
    y: [-1, 1], yTicks: [-1, 0, 1], left: 1.6,
  };
  chart($("#barycentre svg"), axes, ({ bar, remark }) =>
    data.barycentres[M]?.map((mean, i) => bar(i + 1, 1, mean)) ?? remark("no survivors"));
}

function drawOverlaps(M) {
  const shares = counts[M] > 1 ? data.pairs[M].map((pairs) => (2 * pairs) / counts[M] / (counts[M] - 1)) : [];
  const axes = {
    x: [-1 - 1 / N, 1 + 1 / N], xTicks: steps(-1, 1, 0.5), xLabel: "overlap ⟨x,x′⟩/N",
    ...shareAxis(Math.max(0.29, ...shares)),
  };
  chart($("#overlaps svg"), axes, ({ bar, rule, remark }) => [
    shares.map((share, distance) => bar(1 - (2 * distance) / N, 2 / N, share)),
    !shares.length ? remark("no pairs") : M in data.replicaOverlaps ? rule(data.replicaOverlaps[M], "replica") : "",
  ]);
}

function drawEnsembles() {
  const span = data.edges[1];
  const right = data.edges.at(-1) + span;
  const axes = {
    x: [-span / 2, right], xTicks: steps(0, right, roundStep(right / 5)), xLabel: "capacity",
    ...shareAxis(Math.max(...data.shares.flat())),
  };
  document.querySelectorAll("#ensembles svg").forEach((svg, size) =>
    chart(svg, axes, ({ bar, rule }) => [
      data.shares[size].map((share, bin) => bar(data.centres[size][bin], span, share)),
      rule(data.annealed, "annealed"),
      rule(data.alphaStar, "replica"),
    ]));
}

function show(wanted = slider.valueAsNumber) {
  slider.value = wanted;
  const M = slider.valueAsNumber;
  $("#M").textContent = M;
  $("#noun").textContent = M === 1 ? "row" : "rows";
  $("#alpha").textContent = (M / N).toFixed(2);
  $("#count").textContent = amount(counts[M]);
  $("#expected").textContent = amount(data.expected[M]);
  $("#verdict").hidden = M < LAST_M;
  for (const draw of [drawCube, drawDecay, drawBarycentre, drawOverlaps]) draw(M);
}

let timer = null;
function play(on) {
  clearInterval(timer);
  timer = on ? setInterval(advance, Math.min(900, 20000 / LAST_M)) : null;
  $("#play").textContent = on ? "Pause" : "Play";
  if (on && slider.valueAsNumber === LAST_M) show(0);
}
function advance() {
  show(slider.valueAsNumber + 1);
  if (slider.valueAsNumber === LAST_M) play(false);
}

$("#play").onclick = () => play(!timer);
slider.oninput = () => { play(false); show(); };
document.onkeydown = (event) => {
  const step = { ArrowRight: 1, ArrowLeft: -1 }[event.key];
  if (!step || event.altKey || event.metaKey) return;
  event.preventDefault();
  play(false);
  show(slider.valueAsNumber + step);
};

const hint = $("#pointed").textContent;
canvas.onpointerleave = () => { $("#pointed").textContent = hint; };
canvas.onpointermove = ({ offsetX, offsetY }) => {
  const cell = (offset, cells) =>
    Math.min(cells - 1, Math.max(0, Math.floor((cells * offset) / canvas.clientWidth)));
  const configuration = configurationAt(cell(offsetX, canvas.width), cell(offsetY, canvas.height));
  const spins = steps(0, N - 1, 1).map((i) => ((configuration >> i) & 1 ? "+" : "−"));
  $("#pointed").textContent = `${spins.join("")} dies at row ${lifetimes[configuration] + 1}`;
};

window.onresize = () => { show(); drawEnsembles(); };
window.onresize();
