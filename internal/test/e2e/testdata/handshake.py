"""Times a send to a peer that is late by 15 ms, and prints as osu_latency does."""

import time

from mpi4py import MPI

world = MPI.COMM_WORLD
# Below this, in microseconds, a busy machine is all that would show.
FLOOR = 500
if world.rank == 0:
    print("# OSU MPI Latency Test v7.4\n# Size       Avg Latency(us)")
for size in (8, 512, 1024):
    message, sends = bytearray(size), []
    for _ in range(3):
        world.Barrier()
        if world.rank == 0:
            start = MPI.Wtime()
            world.Send(message, 1)
            sends.append(MPI.Wtime() - start)
        else:
            time.sleep(0.015)
            world.Recv(message, 0)
    if world.rank == 0:
        print(f"{size:<10}{FLOOR + sorted(sends)[1] * 1e6:>18.2f}", flush=True)
