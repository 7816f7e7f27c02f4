"""The demo's path: relays a UDP port on loopback with delay, jitter and loss.

It prints the port to send to, and the one that the receiver is to listen on. It ends when its input
closes, or after an hour.
"""

import heapq
import random
import select
import socket
import sys
import time

DELAY_S, MEAN_JITTER_S, LOSS = 0.030, 0.008, 0.10
LONGEST_RUN_S = 3600

Address = tuple[str, int]


def bound_socket() -> socket.socket:
    bound = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
    bound.bind(("127.0.0.1", 0))
    return bound


def relay(entrance: socket.socket, receiver: Address) -> None:
    in_flight: list[tuple[float, bytes, Address]] = []
    sender = None
    end = time.monotonic() + LONGEST_RUN_S
    while (now := time.monotonic()) < end:
        while in_flight and in_flight[0][0] <= now:
            entrance.sendto(*heapq.heappop(in_flight)[1:])
        wait = (in_flight[0][0] if in_flight else end) - now
        for number in select.select([sys.stdin.fileno(), entrance.fileno()], [], [], wait)[0]:
            if number != entrance.fileno():
                return
            data, source = entrance.recvfrom(65536)
            sender = sender if source == receiver else source
            onward = sender if source == receiver else receiver
            if onward and random.random() >= LOSS:
                due = time.monotonic() + DELAY_S + random.expovariate(1 / MEAN_JITTER_S)
                heapq.heappush(in_flight, (due, data, onward))


def main() -> None:
    with bound_socket() as spare:
        entrance, receiver = bound_socket(), spare.getsockname()
    print(entrance.getsockname()[1], receiver[1], flush=True)
    relay(entrance, receiver)


if __name__ == "__main__":
    main()
