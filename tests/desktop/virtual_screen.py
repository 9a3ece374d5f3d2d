"""An X server of the tests' own, with a keyboard, a mouse and windows that they control."""

import os
import shutil
import subprocess
import sys
import threading
import time

import numpy as np
from Xlib import XK, X
from Xlib.display import Display
from Xlib.ext import xtest

_PATIENCE_SECONDS = 120  # a first run compiles
_ROWS_A_REQUEST = 32


def wait_until(condition, seconds=_PATIENCE_SECONDS):
    end = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < end, "it never happened"
        time.sleep(0.005)


class Command:
    """The product, running."""

    def __init__(self, arguments, environment):
        command = [sys.executable, "-m", "policy_lab", *map(str, arguments)]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        self.process = subprocess.Popen(command, env=environment, text=True, start_new_session=True, **pipes)
        self.err = ""
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()

    def _read(self):
        for line in self.process.stderr:
            self.err += line

    def wait_for(self, words, times=1):
        wait_until(lambda: self.err.count(words) >= times or not self._reader.is_alive())
        assert self.err.count(words) >= times, self.err
        return self

    def output(self, seconds=_PATIENCE_SECONDS):
        """Of a run that ends well."""
        status = self.process.wait(seconds)
        self._reader.join()
        assert status == 0 and "Traceback" not in self.err, self.err
        return self.process.stdout.read()


class VirtualScreen:
    def __init__(self, width=1024, height=768):
        assert shutil.which("Xvfb"), "the desktop tests need Xvfb on PATH"
        command = ["Xvfb", "-displayfd", "1", "-screen", "0", f"{width}x{height}x24", "-nolisten", "tcp", "-noreset"]
        self.server = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True)
        self.name = f":{int(self.server.stdout.readline())}"
        self.display = Display(self.name)
        self.root = self.display.screen().root
        here = os.path.dirname(os.path.abspath(__file__))
        paths = os.pathsep.join([os.path.dirname(os.path.dirname(here)), here, os.environ.get("PYTHONPATH", "")])
        inherited = {
            key: value for key, value in os.environ.items() if key not in ("WAYLAND_DISPLAY", "XDG_SESSION_TYPE")
        }
        self.environment = inherited | {"DISPLAY": self.name, "PYTHONPATH": paths}
        self._commands = []

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for each in self._commands:
            each.process.kill()
            each.process.wait()
        self.server.terminate()
        self.server.communicate()

    def run(self, *arguments):
        self._commands.append(Command(arguments, self.environment))
        return self._commands[-1]

    def _keycode(self, symbol):
        return self.display.keysym_to_keycode(XK.string_to_keysym(symbol))

    def key(self, symbol, pressed):
        xtest.fake_input(self.display, X.KeyPress if pressed else X.KeyRelease, self._keycode(symbol))
        self.display.sync()

    def tap(self, *symbols, seconds=0.01):
        for symbol in symbols:
            self.key(symbol, True)
            time.sleep(seconds)
            self.key(symbol, False)

    def keys_down(self):
        bits = np.unpackbits(np.array(self.display.query_keymap(), np.uint8), bitorder="little")
        return set(np.flatnonzero(bits).tolist())

    def holds(self, *symbols):
        """Whether these keys are down, and no others."""
        return self.keys_down() == set(map(self._keycode, symbols))

    def drag(self, start, end):
        for (x, y), button in ((start, X.ButtonPress), (end, X.ButtonRelease)):
            xtest.fake_input(self.display, X.MotionNotify, x=x, y=y)
            xtest.fake_input(self.display, button, 1)
            self.display.sync()

    def windows(self):
        return [each for each in self.root.query_tree().children if each.get_attributes().map_state == X.IsViewable]

    def focus(self, window):
        window.set_input_focus(X.RevertToParent, X.CurrentTime)
        self.display.sync()

    def new_window(self, left, top, picture):
        height, width, _ = picture.shape
        window = self.root.create_window(left, top, width, height, 0, X.CopyFromParent)
        window.map()
        self.paint(window, picture)
        return window

    def paint(self, window, picture):
        """The picture becomes the window's background, so it comes whole, and again after it was covered."""
        height, width, _ = picture.shape
        pixels = np.dstack([picture[..., ::-1], picture[..., :1]])
        pixmap = window.create_pixmap(width, height, 24)
        pen = pixmap.create_gc()
        for top in range(0, height, _ROWS_A_REQUEST):
            rows = pixels[top : top + _ROWS_A_REQUEST]
            pixmap.put_image(pen, 0, top, width, len(rows), X.ZPixmap, 24, 0, rows.tobytes())
        window.change_attributes(background_pixmap=pixmap)
        window.clear_area()
        pen.free()
        pixmap.free()
        self.display.sync()
