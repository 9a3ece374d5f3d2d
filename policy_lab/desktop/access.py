"""Says, in one line, why this program cannot reach the screen or the keyboard."""

import os
import sys
from importlib import import_module
from types import ModuleType

from structured_policy import PolicyError


def uses_x11() -> bool:
    return sys.platform not in ("darwin", "win32")


def no_display(reason: object) -> PolicyError:
    return PolicyError(f"there is no display ({reason}); run this in a desktop session, or under xvfb-run")


def check_display() -> None:
    if uses_x11() and not os.environ.get("DISPLAY"):
        raise no_display("DISPLAY is not set")


def _check_mac_permissions() -> None:
    """Without them macOS gives a picture of the wallpaper and no keys, and reports nothing."""
    quartz = import_module("Quartz")
    granted = {
        "Screen Recording": quartz.CGPreflightScreenCaptureAccess(),
        "Input Monitoring": quartz.CGPreflightListenEventAccess(),
        "Accessibility": import_module("HIServices").AXIsProcessTrusted(),
    }
    if missing := [name for name, is_granted in granted.items() if not is_granted]:
        fix = "allow your terminal there, in System Settings > Privacy & Security, and start the terminal again"
        raise PolicyError(f"macOS has not given the permission for {' and '.join(missing)}; {fix}")


def check_desktop() -> None:
    """That other programs' windows and keys are within reach."""
    if sys.platform == "darwin":
        _check_mac_permissions()
    elif uses_x11() and (os.environ.get("WAYLAND_DISPLAY") or os.environ.get("XDG_SESSION_TYPE") == "wayland"):
        fix = "log out, and choose an X11 (Xorg) session on the login screen"
        raise PolicyError(f"Wayland hides other programs' windows and keys; {fix}")
    check_display()


def import_tk() -> ModuleType:
    """Some builds of Python leave it out, and pip cannot add it."""
    try:
        return import_module("tkinter")
    except ImportError:
        fix = "install your system's package for it, such as python3-tk, or python-tk in Homebrew"
        raise PolicyError(f"a window needs Python's tkinter; {fix}") from None
