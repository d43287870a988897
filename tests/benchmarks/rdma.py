"""One cm_loopback beside one round of rping, on soft-RoCE in the emulated guest, where only ratios mean anything."""
import statistics

from harness.program import PROGRAM
from harness.rdma import LOOP
from harness.vm import boot

ROUNDS = 21
# Each prints a start and an end. The server's debug output tells when it listens, so that no time goes to polling.
RPING = """start=$EPOCHREALTIME
           coproc server { exec stdbuf -oL rping -s -d -a 192.0.2.1 -p $((7000 + round)) -C 1 -S 8192 2>&1; }
           pid=$server_PID
           while read -r -t 60 -u ${server[0]} line && [[ $line != rdma_listen ]]; do :; done
           listening=$EPOCHREALTIME
           rping -c -a 192.0.2.1 -p $((7000 + round)) -C 1 -S 8192 >/dev/null 2>&1
           answered=$EPOCHREALTIME
           wait $pid || true
           echo $start $EPOCHREALTIME $listening $answered"""
TIMED = "start=$EPOCHREALTIME; {} >/dev/null; echo $start $EPOCHREALTIME"
ROWS = ["rping, server and client", "rping, client alone", "cm_loopback, in a process of its own",
        "accelvitals check --probe rdma"]


def main():
    with boot() as vm:
        vm.add_soft_roce()
        one_round = "\n".join([RPING, TIMED.format(f"{LOOP} rxe0 cm"),
                               TIMED.format(f"{PROGRAM} check --probe rdma --config /dev/null")])
        moments = [*map(float, vm.run(f"for round in {{0..{ROUNDS}}}; do\n{one_round}\ndone").split())]
    times = [end - start for start, end in zip(moments[::2], moments[1::2])][len(ROWS):]  # the first round fills caches
    medians = [statistics.median(times[row::len(ROWS)]) for row in range(len(ROWS))]
    for name, median in zip(ROWS, medians):
        print(f"{name:40}{1000 * median:8.0f} ms{median / medians[0]:7.2f}x")


if __name__ == "__main__":
    main()
