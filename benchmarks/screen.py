"""Clocks for what happens in a viewer. A hold is the longest that the window is frozen."""

from time import perf_counter, sleep

import numpy as np
from qtpy.QtWidgets import QApplication

from benchmarks.harness import Row, clock
from tests.driving import mouse, settle


def watched(widget, action, until=None):
    """Run a widget's action to its end, or `until` that is true. Returns its ms and its hold."""
    start = perf_counter()
    holds = [clock(action), clock(QApplication.processEvents)]
    while not until() if until else widget.busy:
        sleep(0.001)
        holds.append(clock(QApplication.processEvents))
    return 1000 * (perf_counter() - start), max(holds)


def until_drawn(widget, action):
    """The same, without the checks that wait for a pause."""
    times = watched(widget, action, lambda: not (widget.activity.busy or widget.board.busy))
    return times[0] + clock(QApplication.processEvents), times[1]


def bare_repaint(layer):
    """What napari takes to show one layer's data again, with the others as they are."""
    return clock(lambda: (layer.refresh(), QApplication.processEvents()))


def against_a_repaint(feature, size, widget, shown, moves):
    """From each of the `moves` to the repainted layer `shown`."""
    changes, ours, alone = [], [], []
    shown.events.set_data.connect(changes.append)
    for move in moves:
        sleep(0.02)  # napari drops moves that come faster
        changes.clear()
        ours.append(watched(widget, move, lambda: changes)[0] + clock(QApplication.processEvents))
        alone.append(bare_repaint(shown))
    return Row(f"{feature}, against a bare repaint", "napari", size, *np.median([ours, alone], 1))


def drag(feature, size, widget, points, shown, count=16):
    """A corner of the mouth, with real mouse events."""
    start, step = points.data[54].copy(), np.ptp(points.data[:, 1]) / 150
    mouse(widget, "hover", points, start)
    mouse(widget, "press", points, start)
    mouse(widget, "drag", points, start + step)
    moves = (
        lambda to=start + move * step: mouse(widget, "drag", points, to, wait=False)
        for move in range(2, count)
    )
    row = against_a_repaint(feature, size, widget, shown, moves)
    mouse(widget, "release", points, start + count * step)
    settle(widget)
    return row
