// Where each thing on the timeline goes. It knows nothing of the canvas.

export const gutter = 132;
export const axisHeight = 26;
const margin = 18;
const rowHeight = 24;
const mostRows = 40;
const crowdHeight = 420;

// pack gives each item a lane that is free when it starts, and returns the number of lanes. Items are in order of start.
function pack(items) {
  const byEnd = items.toSorted((a, b) => a.until - b.until);
  const free = [];
  let lanes = 0, ended = 0;
  for (const item of items) {
    while (ended < byEnd.length && byEnd[ended].until < item.since) free.push(byEnd[ended++].lane);
    item.lane = free.pop() ?? lanes++;
  }
  return lanes;
}

// arrange sets left, right, top and height on what the period shows. A few containers get a row each, and a crowd shares lanes.
export function arrange({ waits, attempts, bars }, period, width) {
  const x = (time) => gutter + ((time - period.since) / (period.until - period.since)) * (width - gutter - margin);
  const visible = (item) => item.since <= period.until && item.until >= period.since;
  const labels = [];
  let y = axisHeight + 6;

  const place = (item, top, height) => {
    item.left = Math.max(gutter, x(item.since));
    item.right = Math.max(item.left + (height > 8 ? 3 : 1), Math.min(width - margin, x(item.until)));
    item.top = top;
    item.height = height;
  };
  const row = (label, items) => {
    labels.push({ ...label, y: y + rowHeight / 2 });
    for (const item of items) place(item, y + 4, rowHeight - 8);
    y += rowHeight;
  };

  const phases = [];
  for (const [text, items] of [["Waits", waits], ["Attempts", attempts]]) {
    if (items.length) row({ text, strong: true }, items);
    phases.push(...items.filter(visible));
  }
  if (labels.length) y += 8;

  const shown = bars.filter(visible);
  const crowded = shown.length > mostRows;
  if (!crowded) {
    for (const bar of shown) row({ text: bar.shortID + (bar.am ? "  AM" : ""), strong: bar.am }, [bar]);
  } else {
    const masters = attempts.length ? shown.filter((bar) => bar.am) : [];
    const workers = masters.length ? shown.filter((bar) => !bar.am) : shown;
    if (masters.length) row({ text: "AM", strong: true }, masters);
    const lanes = pack(workers);
    const lane = Math.min(rowHeight - 4, crowdHeight / Math.max(lanes, 1));
    labels.push({ text: "Containers", strong: true, y: y + rowHeight / 2 });
    for (const bar of workers) {
      place(bar, y + 6 + bar.lane * lane, Math.max(1, lane > 3 ? lane * 0.78 : lane));
      // Lanes thinner than a pixel overlap, and must stay pale enough for trouble to stand out.
      bar.thickness = Math.min(1, Math.max(lane, 0.04));
    }
    y += lanes * lane + 10;
  }
  return { x, labels, phases, bars: shown, crowded, width, height: y + 4 };
}

// timeAt is the inverse of a layout's x.
export function timeAt(left, period, width) {
  return period.since + ((left - gutter) / (width - gutter - margin)) * (period.until - period.since);
}

const second = 1000, minute = 60 * second, hour = 60 * minute, day = 24 * hour;
const steps = [1, 5, 20, 100, 200, 500, ...[1, 2, 5, 10, 15, 30].flatMap((n) => [n * second, n * minute]), hour, 2 * hour, 6 * hour, 12 * hour].sort((a, b) => a - b);

export function ticks(period, width) {
  const least = (period.until - period.since) / Math.max(1, (width - gutter) / 105);
  const step = steps.find((length) => length >= least) ?? Math.ceil(least / day) * day;
  const times = [];
  for (let time = Math.ceil(period.since / step) * step; time <= period.until; time += step) times.push(time);
  return { step, times };
}
