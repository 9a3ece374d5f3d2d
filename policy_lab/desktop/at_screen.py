"""Records a region of the real screen, and plays in a person's place there."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from policy_lab.desktop.desk import open_desk
from policy_lab.desktop.dragging import drag_region
from policy_lab.desktop.region import Region
from policy_lab.desktop.screen import Grab
from policy_lab.desktop.screen_model import ScreenModel
from policy_lab.desktop.take import TakeInfo
from policy_lab.desktop.takeover import Takeover, takeover_help
from policy_lab.desktop.writer import TakeWriter, extend
from policy_lab.outputs import say

if TYPE_CHECKING:
    from policy_lab.desktop.keyboard import Watcher
    from policy_lab.desktop.pilot import Pilot

_ANSWER_SECONDS = 0.001  # the least time from a frame to the keys that answer it


def play_screen(model: ScreenModel, seconds: float, countdown: float, *, may_pause: bool) -> dict[str, Any]:
    with open_desk() as desk:
        desk.screen.check(model.region)
        watcher = desk.watch(())
        pilot = desk.pilot(model, watcher, may_pause=may_pause)
        say(f"{model.name} will press {', '.join(model.keys)} at {model.region}. Click on the game; Esc stops it.")
        desk.count_down(countdown)
        frames = dropped = 0
        for grab in desk.grabs(model.region, model.zoom, model.rate, seconds):
            pilot.step(grab)
            watcher.check()
            frames += 1
            dropped += grab.missed
    return {"seconds": (frames + dropped) / model.rate, "frames": frames, "dropped_frames": dropped, **pilot.report()}


def _write_take(grabs: Iterable[Grab], watcher: "Watcher", pilot: "Pilot | None", writer: TakeWriter) -> None:
    info = writer.info
    takeover = Takeover()
    held: frozenset[str] = frozenset()
    first = last = None
    for grab in grabs:
        first = first or grab
        last = last or grab
        seconds = grab.time - first.time
        last_seconds = info.seconds
        changes = watcher.changes()
        held = changes[-1].held if changes else held
        # What is typed into another window is no play, and may be private.
        is_elsewhere = grab.is_unfocused or last.is_unfocused
        # A release alone is of a key that the model was holding too, unless the guard made it during a stall.
        acts = bool(held) or any(change.held or not grab.missed for change in changes)
        is_persons = not is_elsewhere and (not pilot or takeover.is_on(seconds, person_acts=acts))
        if pilot:
            pilot.step(grab, only_watches=is_persons)
        for change in changes if is_persons else ():
            writer.hold(change.time - first.time, change.held)
        writer.add_frame(seconds, grab.picture)
        writer.hold(info.seconds + _ANSWER_SECONDS, held if is_persons else pilot.held if pilot else ())
        info.dropped_frames += grab.missed
        if is_elsewhere:
            extend(info.unlabelled, last_seconds, info.seconds + _ANSWER_SECONDS)
        elif is_persons and info.person is not None:
            extend(info.person, last_seconds, info.seconds)
        if grab.is_unfocused and not pilot and (grab is first or not last.is_unfocused):
            say("Another window has the keyboard, so no key is kept. Click on the game.")
        last = grab


def _length(stretches: Iterable[tuple[float, float]]) -> float:
    return round(sum(end - start for start, end in stretches), 3)


def record_screen(
    recording: Path,
    info: TakeInfo,
    seconds: float,
    countdown: float,
    model: ScreenModel | None = None,
    takeover_key: str | None = None,
    *,
    may_pause: bool = True,
) -> dict[str, Any]:
    """If `info` has no region, the user drags one out."""
    with open_desk() as desk:
        watcher = desk.watch([*info.keys, *filter(None, [takeover_key])])
        if info.region is None:
            say("Drag a box around the game.")
            info.region = drag_region(desk.screen, desk.stop)
        region = Region(*info.region)
        desk.screen.check(region)
        pilot = desk.pilot(model, watcher, may_pause=may_pause) if model else None
        say(f"The take will hold the region {region} and the keys {', '.join(info.keys)}. Click on the game; Esc ends.")
        if model:
            say(takeover_help(takeover_key))
        desk.count_down(countdown)
        watcher.forget()
        with TakeWriter(recording, info) as writer:
            say("Recording.")
            _write_take(desk.grabs(region, model.zoom if model else 1, info.rate, seconds), watcher, pilot, writer)
    return {
        "take": str(writer.folder) if writer.is_usable else None,
        "region": list(region),
        "seconds": info.seconds,
        "frames": info.frames,
        "dropped_frames": info.dropped_frames,
        "presses": {key: writer.presses[key] for key in info.keys},
        "unfocused_seconds": _length(info.unlabelled),
        **({"taken_over_seconds": _length(info.person or ()), **pilot.report()} if pilot else {}),
    }
