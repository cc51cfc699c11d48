"""The chart: a panel a measure, a bar a system, and shorter is always better."""

from . import report
from .systems import TITLES

_PANELS = {
    "recall.semantic": "Evidence missed in the top 10, LoCoMo",
    "search_ms.semantic": "Warm search",
    "large_ms": "Warm search of 100,000 items",
    "turns_per_s": "Ingesting 1,000 turns",
    "add_embedded_ms": "One durable add, embedded",
    "cold_ms": "Cold process to first result",
    "memory_mb": "Memory while searching",
    "installed_mb": "Installed size",
}
_WIDTH, _HEIGHT, _MARGIN = 420, 136, 24  # of a panel
_NAMES, _LONGEST_BAR, _LINE = 82, 230, 22
# It brings its own background, since a page's theme need not be the system's.
_STYLE = """
svg { font: 13px system-ui, -apple-system, "Segoe UI", Helvetica, Arial, sans-serif;
      --page: #fff; --ink: #1f2328; --soft: #59636e; --peer: #b7bfc8; --troth: #0b7a6b }
@media (prefers-color-scheme: dark) {
  svg { --page: #0d1117; --ink: #f0f6fc; --soft: #9198a1; --peer: #4a535e; --troth: #3cc9b0 } }
.page { fill: var(--page) } text { fill: var(--soft) } rect { fill: var(--peer) }
.title { fill: var(--ink); font-size: 14px; font-weight: 600 }
.troth { fill: var(--troth); font-weight: 600 }
"""


def draw(results):
    rows = {row.figure: row for row in report.ROWS if not row.without}
    panels = [
        _panel(title, rows[figure], found)
        for figure, title in _PANELS.items()
        if (found := report.figures(results, rows[figure]))
    ]
    width, height = 2 * _WIDTH + _MARGIN, -(-len(panels) // 2) * _HEIGHT + 2 * _MARGIN + 8
    placed = "\n".join(
        f'<g transform="translate({_MARGIN + i % 2 * _WIDTH} {_MARGIN + i // 2 * _HEIGHT})">\n'
        f"{panel}\n</g>"
        for i, panel in enumerate(panels)
    )
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
        f'viewBox="0 0 {width} {height}" role="img">\n'
        f"<title>Troth beside other memory systems</title>\n<style>{_STYLE}</style>\n"
        f'<rect class="page" width="{width}" height="{height}" rx="8"/>\n{placed}\n'
        f'<text x="{_MARGIN}" y="{height - 20}">Shorter is better. Troth is at its defaults, and '
        "each peer at its best setting for that panel. No language model is used.</text>\n</svg>\n"
    )


def _panel(title, row, found):
    costs = {driver: report.cost(row, value) for driver, value in found.items()}
    parts = [f'<text class="title" y="12">{title}</text>']
    for line, (driver, name) in enumerate(TITLES.items()):
        y, kind = 24 + line * _LINE, ' class="troth"' * (driver == "troth")
        parts.append(f'<text{kind} y="{y + 12}">{name}</text>')
        end, label = _NAMES, "not measured"
        if driver in costs:
            length = max(_LONGEST_BAR * costs[driver] / (max(costs.values()) or 1), 1.5)
            bar = f'x="{_NAMES}" y="{y}" width="{length:.1f}" height="15" rx="2"'
            parts.append(f"<rect{kind} {bar}/>")
            end, label = _NAMES + length + 7, _label(row, costs[driver])
        parts.append(f'<text{kind} x="{end:.1f}" y="{y + 12}">{label}</text>')
    return "\n".join(parts)


def _label(row, cost):
    if row.unit == "/s":
        return report.spelled(1000 * cost, "s")
    return report.spelled(cost, "%" if row.unit == "recall" else row.unit)
