"""Poisson arrivals: a stream for each group and spell of activity, merged in time order."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from msrlab.agents.streams import bits_at, uniform_at
from msrlab.exchange.arrays import Indices, Matrix, Record, Records, Vector
from msrlab.exchange.compiled.elementary import log
from msrlab.exchange.compiled.kernel import entry, kernel

STREAM = np.dtype(
    [
        ("key", "u8"),
        ("first", "i8"),  # Its first account; -1 - n for the meetings numbered n.
        ("members", "i8"),
        ("rate", "f8"),  # Of the whole group.
        ("uneven", "i8"),  # Whether its members' rates differ.
        ("next", "f8"),  # When it starts; once it has, the time of its next arrival.
        ("ends", "f8"),
        ("drawn", "i8"),
    ]
)
GAP, WHO, DRAWS = 0, 1, 2  # Each arrival uses two draws of its stream.
BLOCK = 32  # So many waits are drawn at once, which lets their logarithms run abreast.


class Arrivals(NamedTuple):
    streams: Records
    heap: Indices  # The streams, the soonest first.
    cumulative_rate: Vector  # By account, within each uneven group.
    waits: Matrix  # By stream: the block in use.


class Queue(NamedTuple):
    """Arrivals in time order. Those from `span[0]` up to `span[1]` are waiting."""

    span: Indices
    time: Vector
    account: Indices
    draw: NDArray[np.uint64]  # Starts a stream for whatever the arrival leaves to chance.


def empty_queue(length: int) -> Queue:
    return Queue(
        np.zeros(2, np.int64),
        np.empty(length),
        np.empty(length, np.int64),
        np.empty(length, np.uint64),
    )


@entry
def draw_ahead(arrivals: Arrivals, queue: Queue) -> int:
    """Fill the queue with the next arrivals, and return how many there are."""
    streams, heap = arrivals.streams, arrivals.heap
    if len(streams) and streams[0].drawn == 0:
        for index in range(len(streams) - 1, -1, -1):
            heap[index] = index
            _advance(streams[index], arrivals.waits[index])
            _sink(arrivals, index)
    count = 0
    while count < len(queue.time) and len(streams) and streams[heap[0]].next < math.inf:
        source, waits, rival = streams[heap[0]], arrivals.waits[heap[0]], math.inf
        for child in range(1, min(3, len(heap))):
            rival = min(rival, streams[heap[child]].next)
        while count < len(queue.time) and source.next <= rival and source.next < math.inf:
            queue.time[count], queue.account[count] = source.next, _who(arrivals, source)
            queue.draw[count] = bits_at(source.key, DRAWS * source.drawn + WHO)
            count += 1
            _advance(source, waits)
        _sink(arrivals, 0)
    queue.span[0], queue.span[1] = 0, count
    return count


@kernel
def _advance(source: Record, waits: Vector) -> None:
    drawn, place = source.drawn, source.drawn % BLOCK
    if place == 0:
        key, mean = source.key, 1 / source.rate
        for ahead in range(BLOCK):
            waits[ahead] = -log(1 - uniform_at(key, DRAWS * (drawn + ahead) + GAP)) * mean
    following = source.next + waits[place]
    source.next, source.drawn = following if following <= source.ends else math.inf, drawn + 1


@kernel
def _who(arrivals: Arrivals, source: Record) -> int:
    draw = uniform_at(source.key, DRAWS * source.drawn + WHO)
    first: int = source.first
    if not source.uneven:
        return first + int(draw * source.members)
    last = first + source.members - 1
    reach = draw * arrivals.cumulative_rate[last]
    while first < last:
        middle = (first + last) // 2
        if arrivals.cumulative_rate[middle] > reach:
            last = middle
        else:
            first = middle + 1
    return first


@kernel
def _sink(arrivals: Arrivals, parent: int) -> None:
    streams, heap = arrivals.streams, arrivals.heap
    while 2 * parent + 1 < len(heap):
        child = 2 * parent + 1
        if child + 1 < len(heap) and streams[heap[child + 1]].next < streams[heap[child]].next:
            child += 1
        if streams[heap[parent]].next <= streams[heap[child]].next:
            return
        heap[parent], heap[child] = heap[child], heap[parent]
        parent = child
