"""A monitor's process that answers, and then reads nothing. On port 1 it dies instead."""

import os
import pickle
import sys
import time


def main():
    port = pickle.load(sys.stdin.buffer)
    pickle.dump("nowhere", sys.stdout.buffer)
    sys.stdout.flush()
    if port == 1:
        os._exit(1)
    time.sleep(120)
