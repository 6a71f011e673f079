"""A virtual screen, and a program's window on it, worked with real key and mouse events."""

import contextlib
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

SKIPPED = 77
PROGRAMS = Path(os.environ["PIXFUSE"]).parent


def skip(reason):
    print(f"skipped: {reason}")
    sys.exit(SKIPPED)


try:
    import numpy as np
    from PIL import Image
    from Xlib import X, display, error
    from Xlib.protocol import event
except ImportError as missing:
    skip(missing)
if not (shutil.which("Xvfb") and shutil.which("xdotool") and (PROGRAMS / "pixfuse-view").exists()):
    skip("it needs Xvfb, xdotool and the viewer")

__all__ = ["Image", "np"]


def start_screen():
    server = subprocess.Popen(
        ["Xvfb", "-displayfd", "1", "-screen", "0", "1280x800x24", "-nolisten", "tcp", "-noreset"],
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        text=True,
    )
    os.environ["DISPLAY"] = ":" + server.stdout.readline().strip()
    os.environ.pop("WAYLAND_DISPLAY", None)
    return server


def until(condition, seconds=60):
    """Waits until `condition` returns a true value, and returns that value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"it didn't happen in {seconds} s"
        time.sleep(0.03)
    return value


def xdotool(*words):
    subprocess.run(["xdotool", *map(str, words)], check=True, timeout=60)


class Window:
    def __init__(self, *command, env=None):
        self.screen = display.Display()
        xdotool("mousemove", 1279, 799)
        self.process = subprocess.Popen(
            command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, env=env
        )
        self.window = until(self._find)
        xdotool("windowfocus", "--sync", self.window.id)

    def _find(self):
        assert self.process.poll() is None, self.process.stderr.read()
        return self._visible()

    def _visible(self):
        for child in self.screen.screen().root.query_tree().children:
            with contextlib.suppress(error.BadWindow):
                if child.get_attributes().map_state == X.IsViewable:
                    return child
        return None

    def close(self):
        self.process.kill()
        self.process.communicate()
        until(lambda: not self._visible())
        self.screen.close()

    def quit(self):
        """Presses Esc, and returns the exit status and what was printed."""
        xdotool("key", "Escape")
        out, err = self.process.communicate(timeout=60)
        return self.process.returncode, out + err

    def title(self):
        return self.window.get_wm_name()

    def pixels(self):
        size = self.window.get_geometry()
        data = self.window.get_image(0, 0, size.width, size.height, X.ZPixmap, 0xFFFFFFFF).data
        return np.frombuffer(data, np.uint8).reshape(size.height, size.width, 4)[..., 2::-1]

    def cpu_seconds(self):
        fields = Path(f"/proc/{self.process.pid}/stat").read_text().rsplit(")", 1)[1].split()
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")

    def drop(self, path):
        """Plays a file manager's part in the XDND protocol."""
        atom = self.screen.intern_atom
        source = self.screen.screen().root.create_window(0, 0, 1, 1, 0, X.CopyFromParent)
        source.set_selection_owner(atom("XdndSelection"), X.CurrentTime)
        for name, words in (
            ("XdndEnter", [5 << 24, atom("text/uri-list"), 0, 0]),
            ("XdndPosition", [0, 300 << 16 | 300, 0, atom("XdndActionCopy")]),
            ("XdndDrop", [0, 0, 0, 0]),
        ):
            data = (32, [source.id, *words])
            self.window.send_event(
                event.ClientMessage(window=self.window, client_type=atom(name), data=data)
            )
        self.screen.flush()

        def next_request():
            asked = self.screen.pending_events() and self.screen.next_event()
            return asked if asked and asked.type == X.SelectionRequest else None

        asked = until(next_request)
        self.window.change_property(
            asked.property, asked.target, 8, f"{path.as_uri()}\r\n".encode()
        )
        fields = ("time", "requestor", "selection", "target", "property")
        self.window.send_event(event.SelectionNotify(**{f: getattr(asked, f) for f in fields}))
        self.screen.flush()
