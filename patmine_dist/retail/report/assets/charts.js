// The heat map and the network, drawn by Plotly.

const [MORE, LESS, CHANCE] = ["#1f66b0", "#c8620f", "#e3e7eb"];
const [MAP_PRODUCTS, PARTNERS, RIVALS, CROSS_LINKS] = [20, 7, 3, 8];
const CHART_SETTINGS = { displayModeBar: false, responsive: true };
const CHART_FONT = { family: getComputedStyle(document.body).fontFamily, size: 13, color: "#1c2733" };

// Plotly reads its own subset of HTML in every label.
const literal = (text) => text.replace(/&/g, "&amp;").replace(/</g, "&lt;").replace(/>/g, "&gt;");

// The end is kept, because similar products differ in their size or code.
function shortened(text, length) {
  const letters = [...text];
  return letters.length > length ? `${letters.slice(0, length - 11).join("")}…${letters.slice(-10).join("")}` : text;
}

function wrapped(text, width) {
  const lines = text.match(new RegExp(`\\S.{0,${width - 1}}(?=\\s|$)|\\S{${width}}`, "gu")) ?? [];
  return lines.map(literal).join("<br>");
}

const hoverText = (rule) =>
  wrapped(`${ruleSentence(rule)} ${times(rule.adjusted_lift)} expected${rule.significant ? "" : ", could be chance"}.`, 44);

function linkCounts(links) {
  const counts = new Map();
  for (const rule of links) for (const product of rule.products) counts.set(product, (counts.get(product) ?? 0) + rule.clear);
  return counts;
}

// Take the products with the most clear links, and make neighbours of those that go together.
function clustered(pairs) {
  const counts = linkCounts(pairs);
  const first = [...counts.keys()].sort((a, b) => counts.get(b) - counts.get(a)).slice(0, MAP_PRODUCTS);
  const links = pairs.filter((rule) => attracts(rule) && rule.products.every((product) => first.includes(product)));
  const ordered = new Set();
  const visit = (product) => {
    if (ordered.has(product)) return;
    ordered.add(product);
    for (const rule of links) if (rule.products.includes(product)) rule.products.forEach(visit);
  };
  first.forEach(visit);
  return [...ordered];
}

// Show the products of the `leading` pairs, with all that `pairs` says about them.
function drawHeatMap(node, leading, pairs) {
  const shown = clustered(leading);
  const grid = (blank) => shown.map(() => shown.map(() => blank));
  const [z, text, hovertext] = [grid(null), grid(""), grid("")];
  for (const rule of pairs) {
    const [a, b] = rule.products.map((product) => shown.indexOf(product));
    if (a < 0 || b < 0 || z[a][b] !== null) continue;
    const strength = rule.significant ? Math.log2(Math.max(rule.adjusted_lift, 1 / 8)) : 0;
    for (const [x, y] of [[a, b], [b, a]]) {
      z[y][x] = strength;
      text[y][x] = rule.clear ? ratio(rule.adjusted_lift) : "";
      hovertext[y][x] = hoverText(rule);
    }
  }
  const axis = {
    tickvals: shown.map((_, place) => place),
    ticktext: shown.map((product) => literal(shortened(product.name, 36))),
    ticks: "", automargin: true, fixedrange: true, showgrid: false, zeroline: false,
  };
  const cells = {
    type: "heatmap", z, text, texttemplate: "%{text}", textfont: { size: 11 },
    hovertext, hoverinfo: "text", hoverongaps: false, xgap: 2, ygap: 2, zmin: -3, zmax: 3,
    colorscale: [[0, LESS], [0.5, CHANCE], [1, MORE]],
    colorbar: {
      tickvals: [-3, -1, 0, 1, 3], ticktext: ["⅛ or less", "half", "as expected", "twice", "8× or more"],
      thickness: 12, outlinewidth: 0, len: 220, lenmode: "pixels",
    },
  };
  const layout = {
    plot_bgcolor: "#fafbfc", font: CHART_FONT, height: 260 + 24 * shown.length, width: Math.max(node.clientWidth, 900),
    margin: { t: 10, r: 170, b: 10, l: 10 },
    xaxis: { ...axis, side: "top", tickangle: -50, ticklabeloverflow: "allow" }, yaxis: { ...axis, autorange: "reversed" },
  };
  Plotly.react(node, [cells], layout, CHART_SETTINGS);
}

// Put `focus` in the middle and its partners on a ring. Give the number of partners shown and known.
function drawNetwork(node, focus, links, onChoose) {
  const own = links.filter((rule) => rule.products.includes(focus));
  const spokes = [...own.filter(attracts).slice(0, PARTNERS), ...own.filter((rule) => !attracts(rule)).slice(0, RIVALS)];
  const places = new Map([[focus, { x: 0, y: 0, color: "#1c2733", hover: wrapped(focus.name, 44) }]]);
  spokes.forEach((rule, turn) => {
    const angle = (2 * Math.PI * (turn - (spokes.length - 1) / 2)) / Math.max(spokes.length, 3);
    const place = { x: Math.sin(angle), y: Math.cos(angle), color: attracts(rule) ? MORE : LESS, hover: hoverText(rule), rule };
    places.set(rule.products.find((product) => product !== focus), place);
  });
  const line = (rule, style) => {
    const [x, y] = ["x", "y"].map((axis) => rule.products.map((product) => places.get(product)[axis]));
    return { x, y, mode: "lines", hoverinfo: "skip", line: style };
  };
  const between = links.filter((rule) => attracts(rule) && rule.products.every((end) => end !== focus && places.has(end)));
  const width = (rule) => Math.min(7, 1 + 1.3 * Math.log2(rule.adjusted_lift));
  const nodes = [...places].map(([product, place]) => ({ product, ...place }));
  const column = (key) => nodes.map((place) => place[key]);
  const traces = [
    ...between.slice(0, CROSS_LINKS).map((rule) => line(rule, { color: "#cfd7df", width: 1 })),
    ...spokes.map((rule) => line(rule, attracts(rule) ? { color: "#8db4dc", width: width(rule) } : { color: LESS, width: 2, dash: "dot" })),
    {
      x: column("x"), y: column("y"), mode: "markers+text", hoverinfo: "text", hovertext: column("hover"),
      text: nodes.map(({ rule }) => (rule ? ratio(rule.adjusted_lift) : "")), textfont: { color: "white", size: 11 },
      marker: { size: 32, color: column("color"), opacity: 1 },
    },
  ];
  const crowded = spokes.length > 6;
  const annotations = nodes.map(({ product, x, y, rule }) => {
    const below = !rule || y < 0.01;
    return {
      x, y, text: wrapped(shortened(product.name, 44), 15), font: { size: crowded ? 10 : 13 },
      yanchor: below ? "top" : "bottom", yshift: below ? -16 : 16, xshift: crowded ? 14 * x : 0,
      showarrow: false, bgcolor: "rgba(255,255,255,0.8)", borderpad: 0,
    };
  });
  const axis = { visible: false, fixedrange: true, range: [-1.6, 1.6] };
  const layout = {
    font: CHART_FONT, annotations, height: 410, showlegend: false, hovermode: "closest",
    margin: { t: 0, r: 0, b: 0, l: 0 }, xaxis: axis, yaxis: { ...axis },
  };
  Plotly.react(node, traces, layout, CHART_SETTINGS);
  node.removeAllListeners("plotly_click");
  node.on("plotly_click", ({ points }) => onChoose(nodes[points[0].pointNumber].product));
  return [spokes.length, own.length];
}
