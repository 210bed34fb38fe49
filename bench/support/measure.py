"""Runs commands in turn, round after round, and prints each one's median time and peak memory as JSON."""
import json
import os
import statistics
import subprocess
import sys
import time


def run(command, case, round_number):
    words = [word.replace("{round}", str(round_number)) for word in command]
    started = time.perf_counter()
    child = subprocess.Popen(words, cwd=case["folder"], env=case["env"], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    child.stdin.write(case["input"].encode())
    child.stdin.close()
    child.stdout.read()
    _, status, usage = os.wait4(child.pid, 0)
    if os.waitstatus_to_exitcode(status) not in case["exits"]:
        sys.exit(f"failed: {words}")
    return (time.perf_counter() - started) * 1000, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)


plan = json.loads(sys.argv[1])
samples = [[] for _ in plan["cases"]]
for round_number in range(plan["rounds"] + 1):
    for case, taken in zip(plan["cases"], samples):
        for command in case["before"]:
            run(command, case, round_number)
        taken.append(run(case["command"], case, round_number))
# The first round only warms the caches.
print(json.dumps([{"ms": statistics.median(ms for ms, _ in taken[1:]), "mb": max(mb for _, mb in taken[1:])} for taken in samples]))
