const WIDTH = 720;
const LEFT = 230;
const ROW = 24;
const TOP = 44;

/** One bar for each ratio, as SVG. */
export function chartOf(bars: { label: string; ratio: number }[]): string {
  const unit = (WIDTH - LEFT - 50) / Math.max(...bars.map(({ ratio }) => ratio));
  const bottom = TOP + bars.length * ROW;
  const rows = bars.map(({ label, ratio }, index) => {
    const y = TOP + index * ROW;
    const width = Math.round(ratio * unit);
    return `<text x="${LEFT - 8}" y="${y + 13}" text-anchor="end">${label}</text><rect x="${LEFT}" y="${y}" width="${width}" height="17" fill="#3b78c4"/><text x="${LEFT + width + 6}" y="${y + 13}">${ratio.toFixed(1)}×</text>`;
  });
  const par = Math.round(LEFT + unit);
  return `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${WIDTH} ${bottom + 28}" font-family="sans-serif" font-size="12" fill="#1b1f24">
<title>Coracle beside upstream</title><rect width="100%" height="100%" fill="#fff"/>
<text x="12" y="24" font-size="15" font-weight="bold">How many times better than etcd and kube-apiserver</text>
${rows.join('\n')}
<path d="M${par} ${TOP - 4}V${bottom}" stroke="#1b1f24" stroke-dasharray="3"/><text x="${par}" y="${bottom + 15}" text-anchor="middle">upstream</text>
</svg>
`;
}
