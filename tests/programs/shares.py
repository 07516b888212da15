"""Spends its time 6:3:1 in three functions. Usage: shares.py shares|forks|threads SECONDS"""

import os
import sys
import threading
import time


def spin(rounds):
    total = 0
    for number in range(rounds):
        total ^= number & 7
    return total


def six():
    return spin(60000)


def three():
    return spin(30000)


def one():
    return spin(10000)


def shares(seconds):
    end = time.thread_time() + seconds
    while time.thread_time() < end:
        six()
        three()
        one()


def in_child(seconds):
    shares(seconds)


def forks(seconds):
    if os.fork() == 0:
        in_child(seconds)
        print(os.getpid(), flush=True)
        os.kill(os.getpid(), 9)
    os.wait()


def threads(seconds):
    thread = threading.Thread(target=shares, args=[seconds])
    thread.start()
    thread.join()


if __name__ == "__main__":
    globals()[sys.argv[1]](float(sys.argv[2]))
    print(os.getpid())
