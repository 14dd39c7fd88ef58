"""Blocks that are valid or not depending on the rest of the request: server tools, citations and images."""

from dataclasses import replace

from contextkeeper.manager.meter import Meter
from contextkeeper.manager.window import Entry, Window
from contextlab.images import acceptable_image
from contextlab.messages import Block, blocks, nested_blocks, rewrite_blocks
from contextlab.rules import CITED, MANY_IMAGES, MANY_IMAGES_PIXELS, MAX_IMAGE_PIXELS, server_faults


def repaired(window: Window, meter: Meter, *, before: Window) -> Window:
    """The window as the API takes it. Its citations were numbered for the window `before`."""
    if not window.needs_repair:
        return window
    unpaired = {fault.call_id for fault in server_faults(window.history.messages)}
    many = sum(len(entry.image_edges) for entry in window.entries) > MANY_IMAGES
    most_pixels = MANY_IMAGES_PIXELS if many else MAX_IMAGE_PIXELS
    old_sources, sources = _sources(before.entries), list[Block]()

    def still_points_right(citation: Block) -> bool:
        """A citation names its source by position. Pruning an earlier source moves every later one."""
        for kind, title in CITED.items():
            if (place := citation.get(f"{kind}_index")) is not None:
                then, now = ([s for s in found if s["type"] == kind] for found in (old_sources, sources))
                is_there = 0 <= place < min(len(now), len(then)) and now[place] == then[place]
                return is_there and title in citation
        return any(source.get("url") == citation.get("url") for source in sources)

    entries = []
    for entry in window.entries:
        if not entry.fragile:
            entries.append(entry)
            continue
        sources += _sources([entry])
        content = [b for b in blocks(entry.message) if b.get("id", b.get("tool_use_id")) not in unpaired]
        for place, block in enumerate(content):
            if block["type"] == "text" and not all(map(still_points_right, block.get("citations") or [])):
                content[place] = {name: value for name, value in block.items() if name != "citations"}
        if max(entry.image_edges, default=0) > most_pixels:
            content = rewrite_blocks(content, lambda block: acceptable_image(block, most_pixels))
        if any(block["type"] != "text" or block["text"].strip() for block in content):
            entries.append(meter.changed(entry, entry.message | {"content": content}))
    return window if entries == window.entries else replace(window, entries=entries)


def _sources(entries: list[Entry]) -> list[Block]:
    inside = nested_blocks([entry.message for entry in entries if entry.fragile])
    return [block for block in inside if block["type"] in ("document", "search_result", "web_search_result")]
