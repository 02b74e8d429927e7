// Lays a DAG out in layers, from top to bottom. It knows nothing of plans.

const NODE_GAP = 14, LANE_GAP = 10, LAYER_GAP = 24, MARGIN = 14, SWEEPS = 12;

// Each node goes just above its first consumer, which keeps most edges one layer long.
function assignLayers(nodes, edges) {
  const consumers = new Map(nodes.map((node) => [node, []]));
  for (const edge of edges) consumers.get(edge.from).push(edge.to);
  const depthOf = (node) => {
    if (node.depth === undefined) {
      node.depth = 0; // ends the walk should there be a cycle
      node.depth = largest(consumers.get(node).map((consumer) => depthOf(consumer) + 1));
    }
    return node.depth;
  };
  const deepest = largest(nodes.map(depthOf));
  const layers = Array.from({length: deepest + 1}, () => []);
  for (const node of nodes) {
    Object.assign(node, {layer: deepest - node.depth, above: [], below: [], lanes: []});
    layers[node.layer].push(node);
  }
  return layers;
}

// A longer edge gets a lane in each layer that it crosses. Edges from one node share their lanes.
function addLanes(layers, edges) {
  for (const edge of edges) {
    edge.route = [edge.from];
    for (let layer = edge.from.layer + 1; layer < edge.to.layer; layer++) {
      if (!edge.from.lanes[layer]) {
        edge.from.lanes[layer] = {isLane: true, width: 0, height: 0, layer, above: [], below: []};
        layers[layer].push(edge.from.lanes[layer]);
      }
      edge.route.push(edge.from.lanes[layer]);
    }
    edge.route.push(edge.to);
    edge.route.slice(1).forEach((lower, index) => {
      const upper = edge.route[index];
      if (upper.below.includes(lower)) return;
      upper.below.push(lower);
      lower.above.push(upper);
    });
  }
}

const mean = (nodes, key, otherwise) =>
  nodes.length ? nodes.reduce((sum, node) => sum + node[key], 0) / nodes.length : otherwise;

function countCrossings(layers) {
  let crossings = 0;
  for (const layer of layers) {
    const ends = layer.flatMap((node) => node.below.map((lower) => lower.place).sort((a, b) => a - b));
    ends.forEach((end, index) => {
      for (let later = index + 1; later < ends.length; later++) crossings += ends[later] < end;
    });
  }
  return crossings;
}

// Sorts each layer by where its neighbours are, up and down in turn, and keeps the order that crossed least.
function orderLayers(layers) {
  const number = (layer) => layer.forEach((node, index) => (node.place = (index + 0.5) / layer.length));
  layers.forEach(number);
  let best = {crossings: Infinity};
  for (let sweep = 0; sweep < SWEEPS; sweep++) {
    const upward = sweep % 2 === 0;
    for (const layer of upward ? [...layers].reverse() : layers) {
      for (const node of layer) node.pull = mean(upward ? node.below : node.above, "place", node.place);
      number(layer.sort((a, b) => a.pull - b.pull));
    }
    const crossings = countCrossings(layers);
    if (crossings < best.crossings) best = {crossings, layers: layers.map((layer) => [...layer])};
  }
  return best.layers;
}

// Puts each node as near to its neighbours as order and spacing allow: nodes that would overlap move as a block.
function packLayer(layer, limit) {
  const blocks = [];
  let offset = 0;
  layer.forEach((node, index) => {
    const left = layer[index - 1];
    if (left) offset += left.isLane || node.isLane ? LANE_GAP : NODE_GAP;
    node.offset = offset + node.width / 2;
    offset += node.width;
    let block = {nodes: [node], shift: mean([...node.above, ...node.below], "x", node.x) - node.offset};
    while (blocks.length && blocks.at(-1).shift > block.shift) {
      const earlier = blocks.pop();
      const nodes = [...earlier.nodes, ...block.nodes];
      block = {nodes, shift: (earlier.shift * earlier.nodes.length + block.shift * block.nodes.length) / nodes.length};
    }
    blocks.push(block);
  });
  for (const {nodes, shift} of blocks) {
    for (const node of nodes) node.x = node.offset + Math.max(0, Math.min(shift, limit - offset));
  }
  return offset;
}

function placeLayers(layers) {
  for (const node of layers.flat()) node.x = 0;
  const width = largest(layers.map((layer) => packLayer(layer, 0)));
  for (const node of layers.flat()) node.x = width / 2;
  for (let sweep = 0; sweep < 4 * SWEEPS; sweep++) {
    for (const layer of sweep % 2 ? [...layers].reverse() : layers) packLayer(layer, width);
  }
  let top = MARGIN, gap = 0;
  for (const layer of layers) {
    const bottom = top + largest(layer.map((node) => node.height));
    for (const node of layer) Object.assign(node, {top, bottom, y: (top + bottom - node.height) / 2});
    // Edges that run far sideways need more height to stay apart.
    const run = largest(layer.flatMap((node) => node.below.map((lower) => Math.abs(lower.x - node.x))));
    gap = LAYER_GAP + Math.min(run / 14, 2 * LAYER_GAP);
    top = bottom + gap;
  }
  for (const node of layers.flat()) node.x += MARGIN;
  return {width: Math.ceil(width + 2 * MARGIN), height: Math.ceil(top - gap + MARGIN)};
}

// Edges that meet at a node arrive side by side, in the order of where they come from.
function edgePath({from, to, route}) {
  const arrivals = [...to.above].sort((a, b) => a.x - b.x);
  const spacing = Math.min(16, to.width / (arrivals.length + 1));
  const arrival = to.x + (arrivals.indexOf(route.at(-2)) - (arrivals.length - 1) / 2) * spacing;
  let path = `M${from.x},${from.y + from.height}`;
  route.slice(1).forEach((lower, index) => {
    const upper = route[index];
    const x = lower === to ? arrival : lower.x;
    const end = lower.top - (lower === to ? 6 : 0);
    const middle = (upper.bottom + end) / 2;
    path += `V${upper.bottom}C${upper.x},${middle} ${x},${middle} ${x},${end}`;
  });
  return `${path}V${to.y - 1}`;
}

// Nodes have a width and a height, and get `x` (the centre) and `y` (the top). Edges {from, to} get a `path`.
function layOut(nodes, edges) {
  const layers = assignLayers(nodes, edges);
  addLanes(layers, edges);
  const size = placeLayers(orderLayers(layers));
  for (const edge of edges) edge.path = edgePath(edge);
  return size;
}
