"""Lets the user drag out a region with the mouse."""

from typing import Any

from PIL import Image

from policy_lab.desktop.access import import_tk
from policy_lab.desktop.pacing import Pace, Stop
from policy_lab.desktop.region import Region, parse_region
from policy_lab.desktop.screen import Screen
from policy_lab.desktop.window import new_root
from structured_policy import PolicyError

_DIMMING = 0.7
_LOOKS_A_SECOND = 60


def drag_region(screen: Screen, stop: Stop) -> Region:
    """The screen is covered with a still of itself, which is never stored. Few desktops allow a clear window."""
    root = new_root()
    from PIL import ImageTk

    whole = screen.whole
    still = ImageTk.PhotoImage(Image.fromarray(screen.grab(whole)).point(lambda level: level * _DIMMING), master=root)
    root.overrideredirect(True)
    root.attributes("-topmost", True)
    root.geometry(f"{whole.width}x{whole.height}+{whole.left}+{whole.top}")
    canvas = import_tk().Canvas(root, highlightthickness=0, cursor="crosshair")
    canvas.pack(fill="both", expand=True)
    canvas.create_image(0, 0, image=still, anchor="nw")
    outline = canvas.create_rectangle(0, 0, 0, 0, outline="red", width=2)
    corners: list[tuple[int, int]] = []

    def move(event: Any) -> None:
        if corners:
            canvas.coords(outline, *corners[0], event.x, event.y)

    for action in ("<ButtonPress-1>", "<ButtonRelease-1>"):
        canvas.bind(action, lambda event: corners.append((event.x, event.y)))
    canvas.bind("<B1-Motion>", move)
    root.bind("<Escape>", lambda _: stop.ask())
    try:
        root.update()
        root.focus_force()
        pace = Pace(_LOOKS_A_SECOND)
        while len(corners) < 2 and not stop.asked:
            root.update()
            pace.wait()
    finally:
        root.destroy()
    if stop.asked:
        raise PolicyError("no region was chosen; drag one out, or give --region")
    (left, right), (top, bottom) = map(sorted, zip(*corners[:2], strict=True))
    return parse_region((whole.left + left, whole.top + top, right - left, bottom - top))
